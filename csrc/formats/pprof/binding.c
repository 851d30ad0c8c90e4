/* pprof's scanner: reading the input, and resolving its stacks. */
#include "formats/pprof/binding.h"

const char PK_PPROF[] = "profkit.core.Protobuf";

/* Inlining is never this deep, and each use of an id costs a step for each of its frames. */
enum { MAX_FRAMES_PER_ID = 1000 };

static uint32_t optional_field(lua_State *L, int index) {
  return pk_optional_id(L, index, PK_MAX_FIELD_NUMBER, "a field's number");
}

/* (input, fail, byte limit, samples, ids, values, labels, leaf first, strings), then a field and
 * the field of its id for each table. */
static int new_protobuf(lua_State *L) {
  enum { FIRST_TABLE = 10 };
  pk_check_input(L, 1);
  luaL_checktype(L, 2, LUA_TFUNCTION);
  size_t limit = pk_check_limit(L, 3);
  pk_pprof_layout layout = {.samples = optional_field(L, 4),
                            .ids = optional_field(L, 5),
                            .values = optional_field(L, 6),
                            .labels = optional_field(L, 7),
                            .leaf_first = lua_toboolean(L, 8),
                            .strings = optional_field(L, 9)};
  for (int at = FIRST_TABLE; at < lua_gettop(L); at += 2) {
    if (layout.table_count == PK_MAX_TABLES) {
      return pk_raise(L, "over the limit of %d tables", PK_MAX_TABLES);
    }
    layout.tables[layout.table_count].field = optional_field(L, at);
    layout.tables[layout.table_count++].id = optional_field(L, at + 1);
  }
  pk_pprof *scanner = pk_new_object(L, PK_PPROF, sizeof *scanner, 2);
  scanner->layout = layout;
  scanner->is_open = true;
  scanner->byte_limit = limit;
  return 1;
}

pk_pprof *pk_check_scanned(lua_State *L, pk_pprof *scanner) {
  if (!scanner->ended) {
    pk_raise(L, "the message is closed");
  }
  return scanner;
}

static pk_pprof *check_scanned(lua_State *L) {
  return pk_check_scanned(L, pk_check_object(L, 1, PK_PPROF));
}

/* Gives nothing at a pause. At the end, gives why, the place of the last field, and the last id
 * and its table. A scanner that raises is closed. */
static int protobuf_run(lua_State *L) {
  static const char *const endings[] = {"ended", "cut", "damaged", "repeated", "values"};
  pk_pprof *scanner = pk_check_object(L, 1, PK_PPROF);
  luaL_argcheck(L, scanner->is_open, 1, "is closed");
  pk_input *input = pk_scanner_input(L);
  pk_status status = pk_pprof_run(scanner, input);
  if (status != PK_OK) {
    pk_pprof_free(scanner);
    pk_check_read(L, input, status);
  }
  if (!scanner->ended) {
    return 0;
  }
  lua_pushstring(L, endings[scanner->fault]);
  lua_pushinteger(L, (lua_Integer)scanner->offset);
  lua_pushinteger(L, (lua_Integer)scanner->last_id);
  lua_pushinteger(L, (lua_Integer)scanner->last_table + 1);
  return 4;
}

/* Gives the numbers of samples, of values in the shortest and in the longest, of ids in the
 * deepest, and of label sets. */
static int protobuf_sizes(lua_State *L) {
  const pk_pprof *scanner = check_scanned(L);
  lua_pushinteger(L, (lua_Integer)scanner->sample_count);
  lua_pushinteger(L, (lua_Integer)scanner->fewest_values);
  lua_pushinteger(L, (lua_Integer)scanner->most_values);
  lua_pushinteger(L, (lua_Integer)scanner->deepest);
  lua_pushinteger(L, (lua_Integer)scanner->stacks.labels.count);
  return 5;
}

/* The distinct ids in the stacks. */
static int protobuf_ids(lua_State *L) {
  const pk_pprof_stacks *stacks = &check_scanned(L)->stacks;
  lua_createtable(L, (int)stacks->frames.count, 0);
  for (size_t row = 1; row <= stacks->frames.count; row++) {
    lua_pushinteger(L, (lua_Integer)pk_pprof_stacks_id(stacks, row));
    lua_rawseti(L, -2, (lua_Integer)row);
  }
  return 1;
}

static int protobuf_labels_at(lua_State *L) {
  const pk_strings *labels = &check_scanned(L)->stacks.labels;
  pk_text text = pk_strings_get(labels, pk_check_id(L, 2, labels->count, "a label set"));
  lua_pushlstring(L, text.bytes, text.size);
  return 1;
}

/* The arguments of `resolve`. The first three lists are indexed as `ids` is. */
enum { BUILDER = 2, FRAMES, LINES, FILES, LABELS, METRICS, FACTORS, CALLS, NO_STACK, FLAT };

static pk_id id_at(lua_State *L, int list, size_t place, size_t count, const char *what) {
  lua_rawgeti(L, list, (lua_Integer)place);
  pk_id id = lua_toboolean(L, -1) ? pk_optional_id(L, -1, count, what) : 0;
  lua_pop(L, 1);
  return id;
}

/* An id's frames are a handle, a list of handles, or none. */
static pk_pprof_location read_meaning(lua_State *L, pk_store *store, size_t row, pk_pool *pool) {
  pk_pprof_location meaning = {0};
  if (lua_rawgeti(L, FRAMES, (lua_Integer)row) == LUA_TTABLE) {
    pk_id *functions;
    if (lua_rawlen(L, -1) > MAX_FRAMES_PER_ID) {
      pk_raise(L, "one id is over the limit of %d inlined frames", MAX_FRAMES_PER_ID);
    }
    meaning.count = (pk_id)lua_rawlen(L, -1);
    pk_check_status(L, PK_TAKE(pool, functions, meaning.count));
    for (size_t i = 0; i < meaning.count; i++, lua_pop(L, 1)) {
      lua_rawgeti(L, -1, (lua_Integer)i + 1);
      meaning.only = functions[i] = pk_check_frame(L, -1, &store->profile);
    }
    meaning.functions = functions;
  } else if (lua_toboolean(L, -1)) {
    meaning.only = pk_check_frame(L, -1, &store->profile);
    meaning.count = 1;
  }
  meaning.line = meaning.count > 0 ? id_at(L, LINES, row, UINT32_MAX, "a line") : 0;
  lua_rawgeti(L, FILES, (lua_Integer)row);
  meaning.file = pk_check_string_id(L, store, -1, "a file");
  lua_pop(L, 2);
  return meaning;
}

static pk_destination read_destination(lua_State *L, const pk_profile *profile, size_t value) {
  if (value == pk_optional_id(L, CALLS, UINT32_MAX, "the place of calls")) {
    return (pk_destination){PK_CALLS, pk_integer(1)};
  }
  pk_id metric = id_at(L, METRICS, value, profile->metric_count, "a metric");
  pk_number factor = lua_rawgeti(L, FACTORS, (lua_Integer)value) == LUA_TNIL
                         ? pk_integer(1)
                         : pk_check_number(L, -1, "a factor");
  lua_pop(L, 1);
  return metric != 0 ? (pk_destination){PK_SELF(metric - 1), factor} : (pk_destination){0};
}

static bool has_negative_calls(const pk_profile *profile) {
  for (pk_id sample = 1; sample <= profile->samples.count; sample++) {
    if (pk_table_get(&profile->samples, sample, PK_CALLS).value.integer < 0) {
      return true;
    }
  }
  return false;
}

static int protobuf_resolve(lua_State *L) {
  lua_settop(L, FLAT);
  pk_pool *pool = pk_new_pool(L); /* first: it may run a finalizer, and nothing later does */
  const pk_pprof_stacks *stacks = &check_scanned(L)->stacks;
  pk_store *store = pk_check_builder(L, BUILDER);
  pk_profile *profile = &store->profile;
  for (int list = FRAMES; list <= FACTORS; list++) {
    luaL_checktype(L, list, LUA_TTABLE);
  }
  pk_resolution r = {.no_stack = pk_check_id(L, NO_STACK, profile->functions.count, "a function"),
                     .flat = lua_toboolean(L, FLAT)};
  pk_check_status(L, PK_TAKE(pool, r.meanings, stacks->frames.count + 1));
  pk_check_status(L, PK_TAKE(pool, r.labels, stacks->labels.count + 1));
  pk_check_status(L, PK_TAKE(pool, r.destinations, stacks->samples.column_count));
  for (size_t row = 1; row <= stacks->frames.count; row++) {
    r.meanings[row] = read_meaning(L, store, row, pool);
  }
  for (size_t set = 1; set <= stacks->labels.count; set++) {
    r.labels[set] = id_at(L, LABELS, set, profile->strings.count, "a handle of labels");
  }
  for (size_t column = 0; column < stacks->samples.column_count; column++) {
    r.destinations[column] = read_destination(L, profile, column + 1);
  }
  pk_note_status(L, store, pk_pprof_stacks_resolve(stacks, &r, profile, pool));
  if (!lua_isnil(L, CALLS) && has_negative_calls(profile)) {
    store->failure = PK_OVERFLOW;
    return pk_raise(L, "a count of calls is negative");
  }
  return 0;
}

static int protobuf_release(lua_State *L) {
  pk_pprof_free(pk_check_object(L, 1, PK_PPROF));
  return 0;
}

void pk_open_pprof(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"run", protobuf_run},         {"sizes", protobuf_sizes},         {"ids", protobuf_ids},
      {"resolve", protobuf_resolve}, {"labels_at", protobuf_labels_at}, {NULL, NULL},
  };
  pk_define_type(L, PK_PPROF, methods, protobuf_release);
  pk_open_pprof_fields(L);
  lua_pushcfunction(L, new_protobuf);
  lua_setfield(L, -2, "protobuf");
}
