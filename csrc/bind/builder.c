/* A store while it is being built. */
#include "bind/column.h"
#include "core/column_writer.h"
#include "core/instruction.h"

const char PK_STORE[] = "profkit.core.Store";

/* One per metric; those from `count` on are 0. */
typedef struct {
  pk_number values[PK_MAX_METRICS];
  size_t count;
} cost_list;

pk_store *pk_check_builder(lua_State *L, int index) {
  pk_store *store = pk_check_object(L, index, PK_STORE);
  if (store->state != PK_BUILDING) {
    pk_raise(L, "the builder is finished");
  }
  return store;
}

void pk_note_status(lua_State *L, pk_store *store, pk_status status) {
  if (status != PK_OK) {
    store->failure = store->failure != PK_OK ? store->failure : status;
    pk_check_status(L, status == PK_OVERFLOW ? PK_OK : status);
  }
}

/* False for nil. */
static bool check_costs(lua_State *L, int index, const pk_profile *profile, cost_list *costs) {
  int type = lua_type(L, index);
  costs->count = 0;
  if (type == LUA_TTABLE) {
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
      pk_id metric = pk_check_id(L, -2, profile->metric_count, "the place of a cost in its list");
      while (costs->count < metric) {
        costs->values[costs->count++] = pk_integer(0);
      }
      costs->values[metric - 1] = pk_check_number(L, -1, "a cost");
    }
  } else if (type != LUA_TNIL) {
    if (profile->metric_count == 0) {
      pk_raise(L, "the builder has no metric");
    }
    costs->values[costs->count++] = pk_check_number(L, index, "a cost");
  }
  return type != LUA_TNIL;
}

/* False, and 0, for nil. */
static bool check_count(lua_State *L, int index, pk_number *count) {
  bool is_given = !lua_isnil(L, index);
  *count = is_given ? pk_check_number(L, index, "a count of calls") : pk_integer(0);
  if (count->is_real || count->value.integer < 0) {
    pk_raise(L, "a count of calls must be a whole number, 0 or more");
  }
  return is_given;
}

static pk_status add_costs(pk_row row, const cost_list *costs, bool are_totals) {
  for (size_t metric = 0; metric < costs->count; metric++) {
    PK_TRY(pk_write_amount(row, are_totals ? PK_TOTAL(metric) : PK_SELF(metric),
                           costs->values[metric]));
  }
  return PK_OK;
}

/* Whether a set of needs, which is nil for all, lacks one. */
static bool lacks(lua_State *L, int index, const char *need) {
  if (!lua_istable(L, index)) {
    return false;
  }
  bool is_needed = lua_getfield(L, index, need) != LUA_TNIL;
  lua_pop(L, 1);
  return !is_needed;
}

static size_t get_limit(lua_State *L, const char *name) {
  lua_getfield(L, 1, name);
  size_t limit = pk_check_limit(L, -1);
  lua_pop(L, 1);
  return limit;
}

/* (limits, set of needs or nil) */
static int new_builder(lua_State *L) {
  lua_settop(L, 2);
  luaL_checktype(L, 1, LUA_TTABLE);
  pk_store *store = pk_new_object(L, PK_STORE, sizeof *store, 0);
  pk_profile *profile = &store->profile;
  profile->byte_limit = get_limit(L, "memory");
  profile->log.byte_limit = get_limit(L, "time_log");
  profile->spans.byte_limit = get_limit(L, "spans");
  profile->skips_lines = lacks(L, 2, "lines");
  profile->skips_call_lines = lacks(L, 2, "call_lines");
  profile->skips_time = lacks(L, 2, "time");
  profile->skips_spans = lacks(L, 2, "spans");
  profile->skips_instructions = lacks(L, 2, "instructions");
  store->state = PK_BUILDING;
  return 1;
}

static int builder_add_metric(lua_State *L) {
  pk_profile *profile = &pk_check_builder(L, 1)->profile;
  if (profile->metric_count == PK_MAX_METRICS) {
    return pk_raise(L, "over the limit of %d metrics", PK_MAX_METRICS);
  }
  lua_pushinteger(L, (lua_Integer)++profile->metric_count);
  return 1;
}

static int builder_add_string(lua_State *L) {
  lua_pushinteger(L, pk_check_string_id(L, pk_check_builder(L, 1), 2, "the text"));
  return 1;
}

/* (prefix, address) */
static int builder_add_instruction(lua_State *L) {
  pk_store *store = pk_check_builder(L, 1);
  pk_id id, prefix = pk_check_id(L, 2, store->profile.strings.count, "a prefix");
  uint64_t address = (uint64_t)luaL_checkinteger(L, 3);
  pk_note_status(L, store, pk_add_instruction(&store->profile, prefix, address, &id));
  pk_push_optional(L, id);
  return 1;
}

/* (name, file, module, line, column, enclosing) */
static int builder_add_function(lua_State *L) {
  pk_store *store = pk_check_builder(L, 1);
  pk_function key;
  pk_check_text(L, 2, "a function's name");
  key.name = pk_check_string_id(L, store, 2, "a function's name");
  key.file = pk_check_string_id(L, store, 3, "a file");
  key.module = pk_check_string_id(L, store, 4, "a module");
  key.line = pk_optional_id(L, 5, UINT32_MAX, "a line");
  key.column = pk_optional_id(L, 6, UINT32_MAX, "a column");
  pk_id id, enclosing = pk_optional_id(L, 7, store->profile.functions.count, "a parent's handle");
  pk_note_status(L, store, pk_profile_add_function(&store->profile, key, &id));
  if (enclosing != 0 && enclosing != id) {
    pk_note_status(L, store, pk_id_map_set(&store->profile.enclosing, id, enclosing));
  }
  lua_pushinteger(L, id);
  return 1;
}

pk_id pk_check_frame(lua_State *L, int index, const pk_profile *profile) {
  lua_Integer location = lua_isinteger(L, index) ? lua_tointeger(L, index) : 0;
  if (location > PK_LOCATED && (size_t)(location - PK_LOCATED) <= profile->locations.count) {
    return (pk_id)location;
  }
  return pk_check_id(L, index, profile->functions.count, "a frame that is not a name");
}

/* Gives a handle, or 0 for a name. */
static pk_id check_frame(lua_State *L, const pk_store *store, int index) {
  return lua_type(L, index) == LUA_TSTRING ? 0 : pk_check_frame(L, index, &store->profile);
}

/* The function for a name or a handle. */
static pk_id to_function(lua_State *L, pk_store *store, int index) {
  pk_id id = check_frame(L, store, index);
  if (id != 0) {
    return id;
  }
  pk_function key = {.name = pk_check_string_id(L, store, index, "a frame")};
  pk_note_status(L, store, pk_profile_add_function(&store->profile, key, &id));
  return id;
}

/* (frame, line, file) */
static int builder_add_location(lua_State *L) {
  pk_store *store = pk_check_builder(L, 1);
  lua_settop(L, 4);
  pk_location at = {.line = pk_optional_id(L, 3, UINT32_MAX, "a line")};
  at.function = pk_frame_function(&store->profile, to_function(L, store, 2));
  at.file = pk_check_string_id(L, store, 4, "a file");
  pk_id frame;
  pk_note_status(L, store, pk_profile_add_location(&store->profile, at, &frame));
  lua_pushinteger(L, frame);
  return 1;
}

/* A sample's figures, from (costs, calls, line, file, labels, time, duration, instruction) at
 * `first`. */
typedef struct {
  cost_list costs;
  pk_number calls;
  pk_sample sample;
  pk_when when;
  bool has_time;
} charge;

static void check_charge(lua_State *L, pk_store *store, int first, charge *c) {
  check_costs(L, first, &store->profile, &c->costs);
  check_count(L, first + 1, &c->calls);
  c->sample.instruction =
      pk_optional_id(L, first + 7, store->profile.strings.count, "a handle of an instruction");
  c->sample.line = pk_optional_id(L, first + 2, UINT32_MAX, "a line");
  c->sample.file = pk_check_string_id(L, store, first + 3, "a file");
  c->sample.labels =
      pk_optional_id(L, first + 4, store->profile.strings.count, "a handle of labels");
  c->has_time = !lua_isnil(L, first + 5);
  c->when.time = c->has_time ? pk_check_time(L, first + 5, "a time") : 0;
  c->when.duration = lua_isnil(L, first + 6) ? 0 : pk_check_time(L, first + 6, "a duration");
  if (c->when.duration < 0 || c->when.time + c->when.duration >= PK_MAX_TIME) {
    pk_raise(L, "a duration must be 0 or more, and end within 2^62 ns of 0");
  }
}

static pk_status add_charge(pk_profile *profile, const charge *c) {
  pk_row row;
  PK_TRY(pk_write_sample(profile, c->sample, &row));
  pk_when start = {c->when.time, 0};
  PK_TRY(pk_write_event(profile, row, PK_CALLS, c->calls, c->has_time ? &start : NULL));
  for (size_t metric = 0; metric < c->costs.count; metric++) {
    PK_TRY(pk_write_event(profile, row, PK_SELF(metric), c->costs.values[metric],
                          c->has_time ? &c->when : NULL));
  }
  return PK_OK;
}

/* (frames or one frame, costs, ...: see `charge`). All is checked before any is added. */
static int builder_add_stack(lua_State *L) {
  pk_store *store = pk_check_builder(L, 1);
  lua_settop(L, 10);
  charge c;
  check_charge(L, store, 3, &c);
  c.sample.node = 0;
  lua_Integer depth = lua_istable(L, 2) ? (lua_Integer)lua_rawlen(L, 2) : 0;
  pk_note_status(L, store, depth > PK_MAX_DEPTH ? PK_TOO_DEEP : PK_OK);
  for (lua_Integer level = 1; level <= depth; level++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, level);
    check_frame(L, store, -1);
  }
  for (lua_Integer level = 1; level <= depth; level++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, level);
    pk_note_status(L, store,
                   pk_profile_add_node(&store->profile, c.sample.node, to_function(L, store, -1),
                                       &c.sample.node));
  }
  if (depth == 0) {
    pk_note_status(
        L, store,
        pk_profile_add_node(&store->profile, 0, to_function(L, store, 2), &c.sample.node));
  }
  pk_note_status(L, store, add_charge(&store->profile, &c));
  return 0;
}

/* (parent node, frame) */
static int builder_add_node(lua_State *L) {
  pk_store *store = pk_check_builder(L, 1);
  pk_id node = pk_optional_id(L, 2, store->profile.nodes.count, "a node");
  pk_note_status(L, store,
                 pk_profile_add_node(&store->profile, node, to_function(L, store, 3), &node));
  lua_pushinteger(L, node);
  return 1;
}

/* (frames, parents, places wanted) gives their nodes, or nil and an entry that is its own ancestor.
 */
static int builder_add_tree(lua_State *L) {
  lua_settop(L, 4);
  pk_pool *scratch = pk_new_pool(L);
  pk_column *nodes = pk_new_column(L);
  const pk_column *frames = pk_check_column(L, 2, "the frames");
  pk_tree_columns tree = {.frames = pk_operand_of(frames), .count = frames->count};
  tree.parents = pk_check_operand(L, 3, &tree.count, "the column of parents");
  const pk_column *wanted = pk_check_column(L, 4, "the places");
  pk_store *store = pk_check_builder(L, 1);
  pk_check_status(L, pk_write_tree(&store->profile, &tree, wanted, nodes, scratch));
  if (tree.looping != 0) {
    luaL_pushfail(L);
    lua_pushinteger(L, tree.looping);
    return 2;
  }
  pk_keep_column(L, -1, PK_OK);
  return 1;
}

/* (frames, depths, is leaf first) gives their nodes. */
static int builder_add_stacks(lua_State *L) {
  lua_settop(L, 4);
  pk_pool *scratch = pk_new_pool(L);
  pk_column *nodes = pk_new_column(L);
  const pk_column *frames = pk_check_column(L, 2, "the frames"),
                  *depths = pk_check_column(L, 3, "the depths");
  pk_store *store = pk_check_builder(L, 1);
  pk_note_status(
      L, store,
      pk_write_stacks(&store->profile, frames, depths, lua_toboolean(L, 4), nodes, scratch));
  pk_keep_column(L, -1, PK_OK);
  return 1;
}

/* (plain table of columns with the costs by metric, ns in a unit of time, name for no stack) */
static int builder_add_samples(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  pk_sample_columns s = {.count = SIZE_MAX,
                         .nanoseconds = pk_check_id(L, 3, INT32_MAX, "a unit"),
                         .no_stack = pk_check_text(L, 4, "a name")};
  s.node = pk_check_operand_field(L, 2, "node", &s.count);
  s.labels = pk_check_operand_field(L, 2, "labels", &s.count);
  s.line = pk_check_operand_field(L, 2, "line", &s.count);
  s.instruction = pk_check_operand_field(L, 2, "instruction", &s.count);
  s.calls = pk_check_operand_field(L, 2, "calls", &s.count);
  s.time = pk_check_operand_field(L, 2, "time", &s.count);
  s.duration = pk_check_operand_field(L, 2, "duration", &s.count);
  pk_store *store = pk_check_builder(L, 1);
  for (size_t metric = 0; metric < store->profile.metric_count; metric++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, (lua_Integer)metric + 1);
    s.costs[metric] = pk_check_operand(L, lua_gettop(L), &s.count, "cost");
  }
  s.count = s.count != SIZE_MAX ? s.count : 1;
  pk_note_status(L, store, pk_write_samples(&store->profile, &s));
  return 0;
}

pk_text pk_check_arguments(lua_State *L, int texts, const pk_operand *places, size_t index) {
  pk_id place;
  pk_check_status(L, pk_operand_id(places, index, INT32_MAX, &place) ? PK_OK : PK_BAD_PLACE);
  if (place == 0) {
    return (pk_text){"", 0};
  }
  luaL_checktype(L, texts, LUA_TTABLE);
  lua_rawgeti(L, texts, place);
  pk_text text = pk_check_text(L, -1, "the arguments of a span");
  lua_pop(L, 1); /* the list keeps it */
  return text;
}

/* (plain table of columns, ns in a unit of time, list of the texts that `arguments` has places in)
 */
static int builder_add_spans(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  pk_sample_columns s = {.count = SIZE_MAX, .nanoseconds = pk_check_id(L, 3, INT32_MAX, "a unit")};
  s.node = pk_check_operand_field(L, 2, "node", &s.count);
  s.labels = pk_check_operand_field(L, 2, "labels", &s.count);
  s.time = pk_check_operand_field(L, 2, "time", &s.count);
  s.duration = pk_check_operand_field(L, 2, "duration", &s.count);
  pk_operand arguments = pk_check_operand_field(L, 2, "arguments", &s.count);
  pk_store *store = pk_check_builder(L, 1);
  for (size_t i = 0; i < (s.count != SIZE_MAX ? s.count : 1); i++) {
    pk_note_status(
        L, store,
        pk_write_span_at(&store->profile, &s, i, pk_check_arguments(L, 4, &arguments, i)));
  }
  return 0;
}

/* (node, costs, ...: see `charge`) */
static int builder_charge(lua_State *L) {
  pk_store *store = pk_check_builder(L, 1);
  lua_settop(L, 10);
  charge c;
  c.sample.node = pk_check_id(L, 2, store->profile.nodes.count, "a node");
  check_charge(L, store, 3, &c);
  pk_note_status(L, store, add_charge(&store->profile, &c));
  return 0;
}

/* (caller or nil, callee, total, self, calls, primitive calls, estimated, labels) */
static int builder_measure(lua_State *L) {
  pk_store *store = pk_check_builder(L, 1);
  lua_settop(L, 9);
  cost_list total, self;
  pk_number calls, primitive;
  pk_measurement key = {.flags = lua_toboolean(L, 8) ? PK_ESTIMATED : 0};
  key.flags |= check_costs(L, 4, &store->profile, &total) ? PK_HAS_TOTAL : 0;
  bool has_self = check_costs(L, 5, &store->profile, &self);
  key.flags |= check_count(L, 6, &calls) ? PK_HAS_CALLS : 0;
  key.flags |= check_count(L, 7, &primitive) ? PK_HAS_PRIMITIVE : 0;
  key.labels = pk_optional_id(L, 9, store->profile.strings.count, "a handle of labels");
  key.caller = lua_isnil(L, 2) ? 0 : to_function(L, store, 2);
  key.callee = pk_frame_function(&store->profile, to_function(L, store, 3));
  key.flags |= has_self && key.caller != 0 ? PK_HAS_SELF : 0;
  pk_row row;
  pk_note_status(L, store, pk_write_measurement(&store->profile, key, &row));
  pk_note_status(L, store, pk_write_amount(row, PK_CALLS, calls));
  pk_note_status(L, store, pk_write_amount(row, PK_PRIMITIVE, primitive));
  pk_note_status(L, store, add_costs(row, &total, true));
  if (key.caller != 0) {
    pk_note_status(L, store, add_costs(row, &self, false));
  }
  return 0;
}

/* (shape, counted) gives true, or nil and why not. */
static int builder_finish(lua_State *L) {
  static const char *const shapes[] = {"stacks", "graph", "flat", NULL};
  pk_shape shape = (pk_shape)luaL_checkoption(L, 2, NULL, shapes);
  pk_store *store = pk_check_builder(L, 1);
  store->profile.shape = shape;
  store->profile.counted = lua_toboolean(L, 3);
  store->state = PK_CLOSED;
  pk_status status = store->failure != PK_OK ? store->failure : pk_profile_finish(&store->profile);
  if (status != PK_OK) {
    pk_profile_free(&store->profile);
    luaL_pushfail(L);
    lua_pushstring(L, pk_status_message(status));
    return 2;
  }
  lua_settop(L, 1);
  pk_add_gc_pressure(L, pk_profile_bytes(&store->profile));
  store->state = PK_FINISHED;
  lua_pushboolean(L, true);
  return 1;
}

static int store_release(lua_State *L) {
  pk_store *store = pk_check_object(L, 1, PK_STORE);
  pk_profile_free(&store->profile);
  store->state = PK_CLOSED;
  pk_remove_gc_pressure(L);
  return 0;
}

/* Frees a builder that will not be finished. The collector does not know how large it is. */
static int builder_abandon(lua_State *L) {
  const pk_store *store = pk_check_object(L, 1, PK_STORE);
  return store->state == PK_FINISHED ? 0 : store_release(L);
}

/* (table, set of keys) gives a key of the table that is not in the set, or nothing. */
static int unknown_key(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checktype(L, 2, LUA_TTABLE);
  for (lua_pushnil(L); lua_next(L, 1); lua_pop(L, 1)) {
    lua_copy(L, -2, -1);
    if (lua_rawget(L, 2) == LUA_TNIL) {
      lua_pop(L, 1);
      return 1;
    }
  }
  return 0;
}

void pk_open_builder(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"add_metric", builder_add_metric},
      {"add_string", builder_add_string},
      {"add_instruction", builder_add_instruction},
      {"add_function", builder_add_function},
      {"add_location", builder_add_location},
      {"add_stack", builder_add_stack},
      {"add_node", builder_add_node},
      {"add_tree", builder_add_tree},
      {"charge", builder_charge},
      {"measure", builder_measure},
      {"finish", builder_finish},
      {"add_stacks", builder_add_stacks},
      {"add_spans", builder_add_spans},
      {"add_samples", builder_add_samples},
      {"abandon", builder_abandon},
      {NULL, NULL},
  };
  pk_define_type(L, PK_STORE, methods, store_release);
  lua_pushcfunction(L, new_builder);
  lua_setfield(L, -2, "builder");
  lua_pushcfunction(L, unknown_key);
  lua_setfield(L, -2, "unknown_key");
}
