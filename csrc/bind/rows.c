/* The scanner of rows of numbers. */
#include "scan/rows.h"
#include "bind/bind.h"

#define ROWS "profkit.core.Rows"

/* (input, builder, call prefix, skipped prefixes...) */
static int new_rows(lua_State *L) {
  luaL_argcheck(L, lua_gettop(L) <= 3 + PK_MAX_PREFIXES, 4 + PK_MAX_PREFIXES, "too many prefixes");
  lua_settop(L, 3 + PK_MAX_PREFIXES);
  pk_rows *scanner = pk_new_object(L, ROWS, sizeof *scanner, 2);
  scanner->layout.call = pk_check_prefix(L, 3);
  for (int i = 0; i < PK_MAX_PREFIXES; i++) {
    scanner->layout.skipped[i] = pk_check_prefix(L, 4 + i);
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
    return pk_raise(L, "over the limit of %d metrics", PK_MAX_METRICS);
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

/* (text, line of definition, column, then lines and their registers in turn) */
static int rows_answer(lua_State *L) {
  static const char *const registers[] = {"function",      "callee",  "file",
                                          "callee_file",   "source",  "module",
                                          "callee_module", "nothing", NULL};
  pk_rows *scanner = luaL_checkudata(L, 1, ROWS);
  pk_setting setting = {0};
  setting.value.name = pk_check_string_id(L, pk_scanner_builder(L), 2, "a name");
  setting.value.line = pk_optional_id(L, 3, UINT32_MAX, "a line");
  setting.value.column = pk_optional_id(L, 4, UINT32_MAX, "a column");
  for (int i = 5; i < lua_gettop(L); i += 2) {
    setting.target = (pk_register)luaL_checkoption(L, i + 1, NULL, registers);
    pk_check_status(L, pk_rows_answer(scanner, pk_check_text(L, i, "the line"), setting));
  }
  return 0;
}

static int rows_forget(lua_State *L) {
  pk_rows *scanner = luaL_checkudata(L, 1, ROWS);
  pk_memo_clear(&scanner->settings);
  return 0;
}

/* Gives the current function, whether a row is due, and whether there has been a callee. */
static int rows_state(lua_State *L) {
  const pk_rows *scanner = luaL_checkudata(L, 1, ROWS);
  lua_pushinteger(L, scanner->function);
  lua_pushboolean(L, scanner->awaits_row);
  lua_pushboolean(L, scanner->callee != 0);
  return 3;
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
