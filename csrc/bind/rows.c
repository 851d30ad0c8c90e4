/* The scanner of rows of numbers. */
#include "scan/rows.h"
#include "bind/bind.h"

#define ROWS "profkit.core.Rows"

static pk_prefix check_prefix(lua_State *L, int index) {
  pk_prefix prefix = {0};
  if (!lua_isnil(L, index)) {
    pk_text text = pk_check_text(L, index, "a prefix");
    if (text.size > PK_MAX_PREFIX) {
      luaL_error(L, "a prefix may have %d bytes at most", PK_MAX_PREFIX);
    }
    prefix.size = text.size;
    memcpy(prefix.bytes, text.bytes, prefix.size);
  }
  return prefix;
}

/* (input, builder, call prefix, skipped prefixes...) */
static int new_rows(lua_State *L) {
  luaL_argcheck(L, lua_gettop(L) <= 3 + PK_MAX_PREFIXES, 4 + PK_MAX_PREFIXES, "too many prefixes");
  lua_settop(L, 3 + PK_MAX_PREFIXES);
  pk_rows *scanner = pk_new_object(L, ROWS, sizeof *scanner, 2);
  scanner->layout.call = check_prefix(L, 3);
  for (int i = 0; i < PK_MAX_PREFIXES; i++) {
    scanner->layout.skipped[i] = check_prefix(L, 4 + i);
  }
  return 1;
}

static int rows_run(lua_State *L) {
  pk_rows *scanner = luaL_checkudata(L, 1, ROWS);
  pk_stop stop = {0};
  pk_status status =
      pk_rows_run(scanner, pk_scanner_input(L), &pk_scanner_builder(L)->profile, &stop);
  return pk_push_stop(L, status, stop);
}

/* (positions, the line's position, least count, estimated, metrics, factors) */
static int rows_lay_out(lua_State *L) {
  pk_rows *scanner = luaL_checkudata(L, 1, ROWS);
  size_t metric_count = pk_scanner_builder(L)->profile.metric_count;
  pk_row_layout layout = scanner->layout;
  layout.position_count = pk_optional_id(L, 2, PK_MAX_POSITIONS, "the number of positions");
  layout.line_position = pk_optional_id(L, 3, layout.position_count, "the position of the line");
  layout.least_count = luaL_checkinteger(L, 4);
  layout.estimated = lua_toboolean(L, 5);
  luaL_checktype(L, 6, LUA_TTABLE);
  luaL_checktype(L, 7, LUA_TTABLE);
  layout.cost_count = lua_rawlen(L, 6);
  if (layout.cost_count > PK_MAX_METRICS) {
    return luaL_error(L, "over the limit of %d metrics", PK_MAX_METRICS);
  }
  for (size_t i = 0; i < layout.cost_count; i++, lua_pop(L, 2)) {
    lua_rawgeti(L, 6, (lua_Integer)i + 1);
    layout.costs[i].metric = pk_check_id(L, -1, metric_count, "a metric") - 1;
    layout.costs[i].factor = lua_rawgeti(L, 7, (lua_Integer)i + 1) == LUA_TNIL
                                 ? pk_integer(1)
                                 : pk_check_number(L, -1, "a factor");
  }
  scanner->layout = layout;
  return 0;
}

/* (line, register, text, line of definition, column) */
static int rows_answer(lua_State *L) {
  static const char *const registers[] = {"nothing",     "module",   "file",
                                          "source",      "function", "callee_module",
                                          "callee_file", "callee",   NULL};
  pk_rows *scanner = luaL_checkudata(L, 1, ROWS);
  pk_setting setting = {.target = (pk_register)luaL_checkoption(L, 3, NULL, registers)};
  setting.value.name = pk_check_string_id(L, pk_scanner_builder(L), 4, "a name");
  setting.value.line = pk_optional_id(L, 5, UINT32_MAX, "a line");
  setting.value.column = pk_optional_id(L, 6, UINT32_MAX, "a column");
  pk_check_status(L, pk_rows_answer(scanner, pk_check_text(L, 2, "the line"), setting));
  return 0;
}

static int rows_forget(lua_State *L) {
  pk_rows *scanner = luaL_checkudata(L, 1, ROWS);
  pk_memo_clear(&scanner->settings);
  return 0;
}

/* Gives the current function, and whether a row is due. */
static int rows_state(lua_State *L) {
  const pk_rows *scanner = luaL_checkudata(L, 1, ROWS);
  lua_pushinteger(L, scanner->function);
  lua_pushboolean(L, scanner->awaits_row);
  return 2;
}

static int rows_release(lua_State *L) {
  pk_rows_free(luaL_checkudata(L, 1, ROWS));
  return 0;
}

void pk_open_rows(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"run", rows_run},       {"lay_out", rows_lay_out}, {"answer", rows_answer},
      {"forget", rows_forget}, {"state", rows_state},     {NULL, NULL},
  };
  pk_define_type(L, ROWS, methods, rows_release);
  lua_pushcfunction(L, new_rows);
  lua_setfield(L, -2, "rows");
}
