/* Turns pprof's locations into a builder's frames, and then adds the samples to it. */
#include "core/instruction.h"
#include "formats/pprof/binding.h"

/* The arguments of `resolve`: lua/meta/core.lua describes them. */
enum {
  BUILDER = 2,
  LABELS,
  FACTORS,
  CALLS,
  NO_STACK,
  IS_FLAT,
  IS_EXPORT,
  ADDRESS_OF,
  IS_DROPPED,
  PREFIX_OF
};

/* The numbers of fields in profile.proto. Those from 100 on count only in profkit's own export. */
enum { MAPPING_START = 2, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_PATH };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINES };
enum { LOCATION_FILE = PK_FIELD_100, LOCATION_FILE_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_LINE };
enum { FUNCTION_COLUMN = PK_FIELD_100, FUNCTION_PARENT };

/* Inlining is never this deep, and each use of a location costs a step for each of its frames. */
enum { MAX_INLINED = 1000 };

typedef struct {
  lua_State *L;
  pk_store *store;
  bool is_export;
  pk_message location; /* the one at hand */
  pk_message mapping;  /* its mapping, which is seldom another than the last one's */
  uint64_t mapping_id;
  pk_id prefixes[2]; /* of its instructions by address, and by offset; 0 until asked for */
} resolver;

static pk_id add_string(const resolver *r, const pk_message *message, uint32_t field) {
  pk_excerpt *string = pk_message_string(message, field);
  if (string != NULL && string->handle == 0) {
    pk_text text = pk_excerpt_text(message->scanner, string);
    pk_note_status(r->L, r->store,
                   pk_profile_add_string(&r->store->profile, text, &string->handle));
  }
  return string != NULL ? string->handle : 0;
}

static uint32_t line_in(const pk_message *message, uint32_t field) {
  uint64_t line = pk_message_integer(message, field);
  return line <= UINT32_MAX ? (uint32_t)line : 0;
}

/* Calls one of the parser's functions for one result. It must leave our objects open. */
static void call_parser(const resolver *r, int arguments) {
  lua_call(r->L, arguments, 1);
  pk_check_pprof(r->L);
  pk_check_builder(r->L, BUILDER);
}

static pk_id add_function(const resolver *r, const pk_message *function, pk_id name) {
  pk_function key = {.name = name, .file = add_string(r, function, FUNCTION_FILE)};
  key.module = add_string(r, &r->mapping, MAPPING_PATH);
  key.line = line_in(function, FUNCTION_LINE);
  key.column = r->is_export ? line_in(function, FUNCTION_COLUMN) : 0;
  pk_id handle;
  pk_note_status(r->L, r->store, pk_profile_add_function(&r->store->profile, key, &handle));
  return handle;
}

/* A function with no name is named after the address of the location at hand. */
static pk_id define_function(const resolver *r, uint64_t id) {
  pk_profile *profile = &r->store->profile;
  pk_message function, parent;
  pk_decode_record(&r->location, PK_FUNCTIONS, id, &function);
  pk_id name = add_string(r, &function, FUNCTION_NAME), outer = 0;
  bool is_named =
      name != 0 || (r->is_export && pk_message_string(&function, FUNCTION_NAME) != NULL);
  if (!is_named) {
    name = add_string(r, &function, FUNCTION_SYSTEM_NAME);
    is_named = name != 0;
  }
  if (!is_named) {
    char text[sizeof "0x" + 16];
    unsigned long long address = pk_message_integer(&r->location, LOCATION_ADDRESS);
    size_t size = (size_t)snprintf(text, sizeof text, "0x%llx", address);
    pk_note_status(r->L, r->store, pk_profile_add_string(profile, (pk_text){text, size}, &name));
  }
  if (r->is_export && pk_message_integer(&function, FUNCTION_PARENT) != 0) {
    pk_decode_record(&function, PK_FUNCTIONS, function.values[FUNCTION_PARENT], &parent);
    outer = add_function(r, &parent, add_string(r, &parent, FUNCTION_NAME));
  }
  pk_id handle = add_function(r, &function, name);
  if (outer != 0 && outer != handle) {
    pk_note_status(r->L, r->store, pk_id_map_set(&profile->enclosing, handle, outer));
  }
  function.record->handle = is_named ? handle : 0;
  return handle;
}

/* The id 0 stands for no function, and then the parser makes one of the address. */
static pk_id find_function(const resolver *r, uint64_t id) {
  const pk_profile *profile = &r->store->profile;
  if (id == 0) {
    lua_pushvalue(r->L, ADDRESS_OF);
    lua_pushinteger(r->L, (lua_Integer)r->mapping_id);
    lua_pushinteger(r->L, (lua_Integer)pk_message_integer(&r->location, LOCATION_ADDRESS));
    call_parser(r, 2);
    pk_id handle = pk_check_id(r->L, -1, profile->functions.count, "a function");
    lua_pop(r->L, 1);
    return handle;
  }
  const pk_excerpt *known = pk_pprof_find(r->location.scanner, PK_FUNCTIONS, id);
  bool is_known =
      known != NULL && known->handle != 0 &&
      pk_function_at(profile, known->handle).module == add_string(r, &r->mapping, MAPPING_PATH);
  return is_known ? known->handle : define_function(r, id);
}

static bool is_dropped(const resolver *r, uint64_t id) {
  if (id == 0 || lua_isnil(r->L, IS_DROPPED)) {
    return false;
  }
  pk_message function;
  pk_decode_record(&r->location, PK_FUNCTIONS, id, &function);
  lua_pushvalue(r->L, IS_DROPPED);
  pk_push_message_string(&function, FUNCTION_NAME);
  call_parser(r, 1);
  bool answer = lua_toboolean(r->L, -1);
  lua_pop(r->L, 1);
  return answer;
}

typedef struct {
  uint64_t function;
  uint32_t number;
} line;

/* Reads the lines of a location, the innermost call first. One that has none gets an empty one. */
static pk_id read_lines(resolver *r, const pk_message *file, uint64_t id, line *lines) {
  pk_decode_record(file, PK_LOCATIONS, id, &r->location);
  uint64_t mapping_id = pk_message_integer(&r->location, LOCATION_MAPPING);
  if (mapping_id != r->mapping_id) {
    pk_decode_record(file, PK_MAPPINGS, r->mapping_id = mapping_id, &r->mapping);
    r->prefixes[0] = r->prefixes[1] = 0;
  }
  pk_id count = 0;
  pk_message next;
  lines[0] = (line){0};
  for (pk_text left = r->location.bytes;
       pk_message_next(&r->location, &left, LOCATION_LINES, &next);) {
    if (count == MAX_INLINED) {
      pk_raise(r->L, "one id is over the limit of %d inlined frames", MAX_INLINED);
    }
    lines[count++] = (line){pk_message_integer(&next, LINE_FUNCTION), line_in(&next, LINE_NUMBER)};
  }
  return count > 0 ? count : 1;
}

static void add_frames(const resolver *r, const line *lines, pk_pprof_location *location,
                       pk_pool *pool) {
  pk_id count = location->kept = location->count, *frames = &location->only;
  if (count > 1) {
    pk_check_status(r->L, PK_TAKE(pool, frames, count));
    location->frames = frames;
  }
  for (pk_id level = 0; level < count; level++) {
    line next = lines[count - 1 - level];
    pk_location at = {.function = find_function(r, next.function), .line = next.number};
    if (r->is_export && count == 1 && at.line == 0) {
      at.file = add_string(r, &r->location, LOCATION_FILE);
      at.line = line_in(&r->location, LOCATION_FILE_LINE);
    }
    pk_note_status(r->L, r->store, pk_profile_add_location(&r->store->profile, at, &frames[level]));
    location->kept =
        location->kept == count && is_dropped(r, next.function) ? level : location->kept;
  }
}

/* Of the location at hand. A mapping that starts at 0 was made up, and moves no address. */
static pk_id add_instruction(resolver *r) {
  uint64_t address = pk_message_integer(&r->location, LOCATION_ADDRESS);
  if (address == 0) {
    return 0;
  }
  uint64_t start = pk_message_integer(&r->mapping, MAPPING_START);
  bool is_mapped =
      start != 0 && address >= start && address < pk_message_integer(&r->mapping, MAPPING_LIMIT);
  pk_id id, *prefix = &r->prefixes[is_mapped];
  if (*prefix == 0) {
    lua_pushvalue(r->L, PREFIX_OF);
    lua_pushinteger(r->L, (lua_Integer)r->mapping_id);
    lua_pushstring(r->L, is_mapped ? "offset" : "virtual");
    call_parser(r, 2);
    *prefix = pk_check_id(r->L, -1, r->store->profile.strings.count, "a prefix");
    lua_pop(r->L, 1);
  }
  address += is_mapped ? pk_message_integer(&r->mapping, MAPPING_OFFSET) - start : 0;
  pk_note_status(r->L, r->store, pk_add_instruction(&r->store->profile, *prefix, address, &id));
  return id;
}

/* The values of a sample are the builder's metrics in order, with perhaps a count of calls among
 * them. */
static pk_destination read_destination(lua_State *L, const pk_profile *profile, size_t value,
                                       size_t calls) {
  if (value == calls) {
    return (pk_destination){PK_CALLS, pk_integer(1)};
  }
  size_t metric = value - 1 - (calls != 0 && value > calls);
  luaL_argcheck(L, metric < profile->metric_count, BUILDER, "has too few metrics");
  lua_rawgeti(L, FACTORS, (lua_Integer)value);
  pk_destination destination = {PK_SELF(metric), pk_check_number(L, -1, "a factor")};
  lua_pop(L, 1);
  return destination;
}

static bool has_negative_calls(const pk_profile *profile) {
  for (pk_id sample = 1; sample <= profile->samples.count; sample++) {
    if (pk_table_get(&profile->samples, sample, PK_CALLS).value.integer < 0) {
      return true;
    }
  }
  return false;
}

int pk_pprof_resolve(lua_State *L) {
  lua_settop(L, PREFIX_OF);
  pk_pool *pool = pk_new_pool(L);
  pk_message file = pk_check_pprof(L);
  resolver r = {
      .L = L, .store = pk_check_builder(L, BUILDER), .is_export = lua_toboolean(L, IS_EXPORT)};
  luaL_checktype(L, LABELS, LUA_TTABLE);
  luaL_checktype(L, FACTORS, LUA_TTABLE);
  luaL_argcheck(L, !file.scanner->is_resolved, 1, "has been resolved");
  file.scanner->is_resolved = true;
  const pk_pprof_stacks *stacks = &file.scanner->stacks;
  pk_profile *profile = &r.store->profile;
  size_t calls = pk_optional_id(L, CALLS, PK_MAX_VALUES, "the place of calls");
  pk_resolution to = {.no_stack = pk_check_id(L, NO_STACK, profile->functions.count, "a function"),
                      .flat = lua_toboolean(L, IS_FLAT)};
  pk_check_status(L, PK_TAKE(pool, to.locations, stacks->frames.count + 1));
  pk_check_status(L, PK_TAKE(pool, to.labels, stacks->labels.count + 1));
  pk_check_status(L, PK_TAKE(pool, to.destinations, stacks->samples.column_count));
  for (size_t set = 1; set <= stacks->labels.count; set++, lua_pop(L, 1)) {
    lua_rawgeti(L, LABELS, (lua_Integer)set);
    to.labels[set] = pk_optional_id(L, -1, profile->strings.count, "a handle of labels");
  }
  for (size_t column = 0; column < stacks->samples.column_count; column++) {
    to.destinations[column] = read_destination(L, profile, column + 1, calls);
  }
  bool *has_instruction;
  pk_check_status(L, PK_TAKE(pool, has_instruction, stacks->frames.count + 1));
  if (!profile->skips_instructions) {
    pk_pprof_stacks_find_leaves(stacks, has_instruction);
  }
  pk_decode_record(&file, PK_MAPPINGS, 0, &r.mapping);
  for (size_t row = 1; row <= stacks->frames.count; row++) {
    line lines[MAX_INLINED];
    to.locations[row].count = read_lines(&r, &file, pk_pprof_stacks_id(stacks, row), lines);
    add_frames(&r, lines, &to.locations[row], pool);
    to.locations[row].instruction = has_instruction[row] ? add_instruction(&r) : 0;
  }
  pk_note_status(L, r.store, pk_pprof_stacks_resolve(stacks, &to, profile, pool));
  if (calls != 0 && has_negative_calls(profile)) {
    r.store->failure = PK_OVERFLOW;
    return pk_raise(L, "a count of calls is negative");
  }
  return 0;
}
