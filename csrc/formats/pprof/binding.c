/* pprof's scanner, and the parts of a file that Lua judges: its header, labels and mappings. The
 * numbers of fields are those of profile.proto. */
#include "formats/pprof/binding.h"

#include <stdarg.h>

static const char PPROF[] = "profkit.core.Pprof";
static const char *const TABLE_NAMES[] = {"mapping", "location", "function"};

/* The user value that holds the driver's function fail(problem, byte, is_missing), which raises. */
enum { FAIL = 3 };

static _Noreturn void fail(lua_State *L, const pk_excerpt *at, bool is_missing, const char *format,
                           ...) {
  lua_getiuservalue(L, 1, FAIL);
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  at != NULL ? lua_pushinteger(L, (lua_Integer)at->offset) : lua_pushnil(L);
  lua_pushboolean(L, is_missing);
  lua_call(L, 3, 0);
  pk_raise(L, "the file is damaged");
}

static _Noreturn void fail_type(const pk_message *message, uint32_t field) {
  int number = field >= PK_FIELD_100 ? 100 + (int)field - PK_FIELD_100 : (int)field;
  fail(message->L, message->record, false, "protobuf field %d has the wrong type", number);
}

/* Many references to one large thing would take time out of all proportion to the file. */
static void spend(const pk_message *message, size_t bytes) {
  enum { ALLOWANCE = 1 << 30, TIMES_OVER = 16 };
  pk_pprof *s = message->scanner;
  s->decoded += bytes;
  if (s->decoded > ALLOWANCE + (uint64_t)TIMES_OVER * (s->kept.size + s->rest.size)) {
    fail(message->L, message->record, false,
         "the records and strings are used so often that they expand beyond the limit");
  }
}

pk_message pk_check_pprof(lua_State *L) {
  pk_pprof *scanner = pk_check_object(L, 1, PPROF);
  luaL_argcheck(L, scanner->ended, 1, "is closed, or has more to read");
  return (pk_message){.L = L, .scanner = scanner};
}

static inline pk_field take_field(const pk_message *message, pk_text *left) {
  pk_field field;
  if (!pk_take_field(left, &field)) {
    fail(message->L, message->record, false, "expected a protobuf field");
  }
  return field;
}

/* Of a field that is there twice, the last counts. */
static void decode_message(const pk_message *outer, pk_text bytes, pk_message *message) {
  message->L = outer->L;
  message->scanner = outer->scanner;
  message->record = outer->record;
  message->bytes = bytes;
  message->present = message->sized = 0; /* clearing `values` would take as long as all the rest */
  spend(message, bytes.size);
  while (bytes.size > 0) {
    pk_field field = take_field(message, &bytes);
    bool is_ours = field.number == 100 || field.number == 101;
    if (field.number < PK_FIELD_100 || is_ours) {
      uint32_t slot = is_ours ? field.number - 100 + PK_FIELD_100 : field.number;
      message->values[slot] = field.value;
      message->present |= 1U << slot;
      message->sized |= (uint32_t)(field.type == PK_SIZED) << slot;
    }
  }
}

void pk_decode_record(const pk_message *from, pk_pprof_table table, uint64_t id,
                      pk_message *record) {
  pk_excerpt *found = pk_pprof_find(from->scanner, table, id);
  if (found == NULL && table != PK_MAPPINGS) {
    fail(from->L, NULL, true, "%s %I is used but not defined", TABLE_NAMES[table], (lua_Integer)id);
  }
  pk_message outer = {.L = from->L, .scanner = from->scanner, .record = found};
  decode_message(&outer, found != NULL ? pk_excerpt_text(from->scanner, found) : (pk_text){0},
                 record);
}

uint64_t pk_message_integer(const pk_message *message, uint32_t field) {
  if (message->sized >> field & 1) {
    fail_type(message, field);
  }
  return message->present >> field & 1 ? message->values[field] : 0;
}

static pk_excerpt *find_string(const pk_message *message, uint64_t place) {
  if (place >= message->scanner->strings.count) {
    fail(message->L, message->record, true, "there is no string %I", (lua_Integer)place);
  }
  return &message->scanner->strings.items[place];
}

pk_excerpt *pk_message_string(const pk_message *message, uint32_t field) {
  bool is_present = message->present >> field & 1;
  return is_present ? find_string(message, pk_message_integer(message, field)) : NULL;
}

bool pk_message_next(const pk_message *outer, pk_text *left, uint32_t field, pk_message *message) {
  while (left->size > 0) {
    pk_field next = take_field(outer, left);
    if (next.number == field) {
      if (next.type != PK_SIZED) {
        fail_type(outer, field);
      }
      decode_message(outer, next.bytes, message);
      return true;
    }
  }
  return false;
}

static void push_string(const pk_message *message, const pk_excerpt *string) {
  if (string == NULL) {
    lua_pushnil(message->L);
    return;
  }
  spend(message, string->size);
  lua_pushlstring(message->L, pk_excerpt_text(message->scanner, string).bytes, string->size);
}

void pk_push_message_string(const pk_message *message, uint32_t field) {
  push_string(message, pk_message_string(message, field));
}

/* How a message becomes a Lua table. A list of these ends with one that has no key. */
typedef struct {
  const char *key;
  uint32_t field;
  bool is_string;
} member;

static void push_table(const pk_message *message, const member *members) {
  lua_newtable(message->L);
  for (const member *m = members; m->key != NULL; m++) {
    if (m->is_string) {
      pk_push_message_string(message, m->field);
    } else {
      lua_pushinteger(message->L, (lua_Integer)pk_message_integer(message, m->field));
    }
    lua_setfield(message->L, -2, m->key);
  }
}

/* Adds the value on top to the list below it. */
static void append(const pk_message *message) {
  enum { LONGEST = 100000 };
  lua_Unsigned count = lua_rawlen(message->L, -2);
  if (count == LONGEST) {
    fail(message->L, NULL, false, "a repeated field is over the limit of %d values", LONGEST);
  }
  lua_rawseti(message->L, -2, (lua_Integer)count + 1);
}

static void push_tables(const pk_message *outer, uint32_t field, const member *members) {
  lua_newtable(outer->L);
  pk_message item;
  for (pk_text left = outer->bytes; pk_message_next(outer, &left, field, &item); append(outer)) {
    push_table(&item, members);
  }
}

static void push_comments(const pk_message *profile) {
  enum { COMMENT = 13 };
  lua_newtable(profile->L);
  for (pk_text left = profile->bytes; left.size > 0;) {
    pk_field field = take_field(profile, &left);
    for (uint64_t place; field.number == COMMENT && field.bytes.size > 0; append(profile)) {
      if (!pk_is_list(&field) || !pk_take_varint(&field.bytes, &place)) {
        fail_type(profile, COMMENT);
      }
      push_string(profile, find_string(profile, place));
    }
  }
}

/* Gives a profkit.core.PprofHeader. */
static int pprof_header(lua_State *L) {
  static const member value_type[] = {{"name", 1, true}, {"unit", 2, true}, {0}};
  static const member members[] = {{"drop_frames", 7, true},
                                   {"keep_frames", 8, true},
                                   {"duration", 10, false},
                                   {"period", 12, false},
                                   {"default", 14, true},
                                   {"time", 9, false},
                                   {0}};
  pk_message file = pk_check_pprof(L), profile;
  const pk_pprof *s = file.scanner;
  decode_message(&file, pk_buffer_text(&s->rest, 0, s->rest.size), &profile);
  push_table(&profile, members);
  push_tables(&profile, 1, value_type);
  lua_setfield(L, -2, "types");
  push_tables(&profile, 11, value_type);
  lua_setfield(L, -2, "period_types");
  push_comments(&profile);
  lua_setfield(L, -2, "comments");
  pk_set_integer(L, "samples", s->sample_count);
  pk_set_integer(L, "fewest_values", s->fewest_values);
  pk_set_integer(L, "most_values", s->most_values);
  pk_set_integer(L, "deepest", s->deepest);
  pk_set_integer(L, "label_sets", s->stacks.labels.count);
  return 1;
}

/* (set) gives a list of profkit.core.PprofLabel. */
static int pprof_labels(lua_State *L) {
  static const member label[] = {
      {"key", 1, true}, {"text", 2, true}, {"number", 3, false}, {"unit", 4, true}, {0}};
  pk_message sample = pk_check_pprof(L);
  const pk_strings *sets = &sample.scanner->stacks.labels;
  sample.bytes = pk_strings_get(sets, pk_check_id(L, 2, sets->count, "a set of labels"));
  push_tables(&sample, 3, label);
  return 1;
}

/* (id) gives a profkit.core.PprofMapping, which is empty if the file has none with that id. */
static int pprof_mapping(lua_State *L) {
  static const member members[] = {{"start", 2, false}, {"limit", 3, false},   {"offset", 4, false},
                                   {"path", 5, true},   {"build_id", 6, true}, {0}};
  pk_message file = pk_check_pprof(L), mapping;
  pk_decode_record(&file, PK_MAPPINGS, (uint64_t)luaL_checkinteger(L, 2), &mapping);
  push_table(&mapping, members);
  return 1;
}

/* (input, fail, byte limit) */
static int new_pprof(lua_State *L) {
  pk_check_input(L, 1);
  luaL_checktype(L, 2, LUA_TFUNCTION);
  size_t limit = pk_check_limit(L, 3);
  pk_pprof *scanner = pk_new_object(L, PPROF, sizeof *scanner, 2);
  scanner->is_open = true;
  scanner->byte_limit = limit;
  return 1;
}

/* Gives nothing at a pause. At the end, gives the offset of the last field, and whether that is
 * cut off. */
static int pprof_run(lua_State *L) {
  pk_pprof *s = pk_check_object(L, 1, PPROF);
  luaL_argcheck(L, s->is_open, 1, "is closed");
  pk_input *input = pk_scanner_input(L);
  pk_status status = pk_pprof_run(s, input);
  if (status != PK_OK) {
    pk_pprof_free(s);
    pk_check_read(L, input, status);
  }
  pk_excerpt last = {.offset = s->offset};
  if (s->fault == PK_DAMAGED_FIELD) {
    fail(L, &last, false, "expected a protobuf field");
  } else if (s->fault == PK_TOO_MANY_VALUES) {
    fail(L, &last, false, "a sample is over the limit of %d metrics", PK_MAX_METRICS);
  } else if (s->fault == PK_REPEATED_ID) {
    fail(L, &last, false,
         "%s %I is defined twice (two files joined? name both, and they are merged)",
         TABLE_NAMES[s->last_table], (lua_Integer)s->last_id);
  }
  lua_pushinteger(L, (lua_Integer)s->offset);
  lua_pushboolean(L, s->fault == PK_CUT_FIELD);
  return s->ended ? 2 : 0;
}

static int pprof_release(lua_State *L) {
  pk_pprof_free(pk_check_object(L, 1, PPROF));
  return 0;
}

void pk_open_pprof(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"run", pprof_run},         {"header", pprof_header},      {"labels", pprof_labels},
      {"mapping", pprof_mapping}, {"resolve", pk_pprof_resolve}, {NULL, NULL},
  };
  pk_define_type(L, PPROF, methods, pprof_release);
  lua_pushcfunction(L, new_pprof);
  lua_setfield(L, -2, "pprof");
}
