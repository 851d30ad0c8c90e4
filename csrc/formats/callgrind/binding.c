/* Callgrind's scanner, which parsers/callgrind/read.lua drives. */
#include "bind/bind.h"
#include "formats/callgrind/reader.h"

static const char CALLGRIND[] = "profkit.core.Callgrind";

/* (input, builder) */
static int new_callgrind(lua_State *L) {
  lua_settop(L, 2);
  pk_new_object(L, CALLGRIND, sizeof(pk_callgrind), 2);
  return 1;
}

static int callgrind_run(lua_State *L) {
  pk_callgrind *scanner = pk_check_object(L, 1, CALLGRIND);
  pk_stop stop = {0};
  pk_status status =
      pk_callgrind_run(scanner, pk_scanner_input(L), &pk_scanner_builder(L)->profile, &stop);
  return pk_push_stop(L, status, stop);
}

/* (positions, the line's position, least count, estimated, metrics, factors, copies, labels, the
 * address's position) */
static int callgrind_lay_out(lua_State *L) {
  pk_callgrind *scanner = pk_check_object(L, 1, CALLGRIND);
  size_t metric_count = pk_scanner_builder(L)->profile.metric_count;
  pk_row_layout layout = scanner->layout;
  layout.position_count = pk_optional_id(L, 2, PK_MAX_POSITIONS, "the number of positions");
  layout.line_position = pk_optional_id(L, 3, layout.position_count, "the position of the line");
  layout.address_position =
      pk_optional_id(L, 10, layout.position_count, "the position of the address");
  layout.least_count = luaL_checkinteger(L, 4);
  layout.estimated = lua_toboolean(L, 5);
  luaL_checktype(L, 6, LUA_TTABLE);
  luaL_checktype(L, 7, LUA_TTABLE);
  luaL_checktype(L, 8, LUA_TTABLE);
  layout.labels =
      pk_optional_id(L, 9, pk_scanner_builder(L)->profile.strings.count, "a handle of labels");
  size_t count = lua_rawlen(L, 6);
  if (count > PK_MAX_METRICS) {
    return pk_raise(L, "over the limit of %d metrics", PK_MAX_METRICS);
  }
  layout.copy_count = lua_rawlen(L, 8);
  luaL_argcheck(L, layout.copy_count <= count, 8, "more copies than metrics");
  layout.cost_count = count - layout.copy_count;
  for (size_t i = 0; i < layout.copy_count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 8, (lua_Integer)i + 1);
    layout.costs[layout.cost_count + i].original =
        pk_check_id(L, -1, layout.cost_count, "a cost to copy") - 1;
  }
  layout.is_scaled = layout.copy_count > 0;
  for (size_t i = 0; i < count; i++, lua_pop(L, 2)) {
    lua_rawgeti(L, 6, (lua_Integer)i + 1);
    layout.costs[i].metric = pk_check_id(L, -1, metric_count, "a metric") - 1;
    lua_rawgeti(L, 7, (lua_Integer)i + 1);
    layout.costs[i].factor = pk_check_number(L, -1, "a factor");
    layout.is_scaled |= pk_number_compare(layout.costs[i].factor, pk_integer(1)) != 0;
  }
  if (layout.labels != scanner->layout.labels) {
    scanner->writer.first_row = 0; /* its cached rows have the old labels */
  }
  scanner->layout = layout;
  return 0;
}

/* (line, id or nil, name, the line and column where a function is defined) */
static int callgrind_answer(lua_State *L) {
  pk_callgrind *scanner = pk_check_object(L, 1, CALLGRIND);
  pk_name name = {.value.name = pk_check_string_id(L, pk_scanner_builder(L), 4, "a name")};
  name.value.line = pk_optional_id(L, 5, UINT32_MAX, "a line");
  name.value.column = pk_optional_id(L, 6, UINT32_MAX, "a column");
  int64_t id = luaL_optinteger(L, 3, -1);
  pk_check_status(L, pk_callgrind_answer(scanner, pk_check_text(L, 2, "the line"), id, name));
  return 0;
}

/* (object or nil, the prefix of its instructions) */
static int callgrind_set_prefix(lua_State *L) {
  pk_callgrind *scanner = pk_check_object(L, 1, CALLGRIND);
  pk_store *store = pk_scanner_builder(L);
  pk_id prefix = pk_check_id(L, 3, store->profile.strings.count, "a prefix");
  pk_id object = pk_check_string_id(L, store, 2, "an object");
  pk_check_status(L, pk_id_map_set(&scanner->prefixes, object + 1, prefix));
  return 0;
}

/* Forgets the lines that it knows by their text, for when an id has been given another name. */
static int callgrind_forget(lua_State *L) {
  pk_callgrind *scanner = pk_check_object(L, 1, CALLGRIND);
  pk_memo_clear(&scanner->names_by_text);
  return 0;
}

/* Gives the current function, whether a row is due, and whether there has been a callee. */
static int callgrind_state(lua_State *L) {
  const pk_callgrind *scanner = pk_check_object(L, 1, CALLGRIND);
  pk_push_optional(L, scanner->function);
  lua_pushboolean(L, scanner->awaits_row);
  lua_pushboolean(L, scanner->callee != 0);
  return 3;
}

static int callgrind_release(lua_State *L) {
  pk_callgrind_free(pk_check_object(L, 1, CALLGRIND));
  return 0;
}

void pk_open_callgrind(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"run", callgrind_run},
      {"lay_out", callgrind_lay_out},
      {"answer", callgrind_answer},
      {"forget", callgrind_forget},
      {"state", callgrind_state},
      {"set_prefix", callgrind_set_prefix},
      {NULL, NULL},
  };
  pk_define_type(L, CALLGRIND, methods, callgrind_release);
  lua_pushcfunction(L, new_callgrind);
  lua_setfield(L, -2, "callgrind");
}
