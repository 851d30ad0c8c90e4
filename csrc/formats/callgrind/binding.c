/* Callgrind's scanner, which Lua knows as input:scan_rows. */
#include "bind/bind.h"
#include "formats/callgrind/reader.h"

static const char ROWS[] = "profkit.core.Rows";

/* (input, builder, call prefix, skipped prefixes...) */
static int new_rows(lua_State *L) {
  luaL_argcheck(L, lua_gettop(L) <= 3 + PK_MAX_PREFIXES, 4 + PK_MAX_PREFIXES, "too many prefixes");
  lua_settop(L, 3 + PK_MAX_PREFIXES);
  pk_callgrind *scanner = pk_new_object(L, ROWS, sizeof *scanner, 2);
  scanner->layout.call = pk_check_prefix(L, 3);
  for (int i = 0; i < PK_MAX_PREFIXES; i++) {
    scanner->layout.skipped[i] = pk_check_prefix(L, 4 + i);
  }
  return 1;
}

static int rows_run(lua_State *L) {
  pk_callgrind *scanner = pk_check_object(L, 1, ROWS);
  pk_stop stop = {0};
  pk_status status =
      pk_callgrind_run(scanner, pk_scanner_input(L), &pk_scanner_builder(L)->profile, &stop);
  return pk_push_stop(L, status, stop);
}

/* (positions, the line's position, least count, estimated, metrics, factors, copies, labels) */
static int rows_lay_out(lua_State *L) {
  pk_callgrind *scanner = pk_check_object(L, 1, ROWS);
  size_t metric_count = pk_scanner_builder(L)->profile.metric_count;
  pk_row_layout layout = scanner->layout;
  layout.position_count = pk_optional_id(L, 2, PK_MAX_POSITIONS, "the number of positions");
  layout.line_position = pk_optional_id(L, 3, layout.position_count, "the position of the line");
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
    layout.costs[i].factor = lua_rawgeti(L, 7, (lua_Integer)i + 1) == LUA_TNIL
                                 ? pk_integer(1)
                                 : pk_check_number(L, -1, "a factor");
    layout.is_scaled |= pk_number_compare(layout.costs[i].factor, pk_integer(1)) != 0;
  }
  if (layout.labels != scanner->layout.labels) {
    scanner->writer.first_row = 0; /* its cached rows have the old labels */
  }
  scanner->layout = layout;
  return 0;
}

static pk_register check_register(lua_State *L, int index) {
  static const char *const registers[] = {"function",      "callee",  "file",
                                          "callee_file",   "source",  "module",
                                          "callee_module", "nothing", NULL};
  return (pk_register)luaL_checkoption(L, index, NULL, registers);
}

/* (text, line of definition, column) at `first`. */
static pk_name check_name(lua_State *L, int first) {
  pk_name name = {0};
  name.value.name = pk_check_string_id(L, pk_scanner_builder(L), first, "a name");
  name.value.line = pk_optional_id(L, first + 1, UINT32_MAX, "a line");
  name.value.column = pk_optional_id(L, first + 2, UINT32_MAX, "a column");
  return name;
}

/* (line, register, name...) */
static int rows_answer(lua_State *L) {
  pk_callgrind *scanner = pk_check_object(L, 1, ROWS);
  pk_name name = check_name(L, 4);
  name.target = (uint8_t)check_register(L, 3);
  pk_text line = pk_check_text(L, 2, "the line");
  pk_check_status(L, pk_memo_add(&scanner->names.by_text, line, &name, sizeof name));
  return 0;
}

/* (start, end, register, list) */
static int rows_add_form(lua_State *L) {
  pk_callgrind *scanner = pk_check_object(L, 1, ROWS);
  pk_text start = pk_check_text(L, 2, "a form's start"), end = pk_check_text(L, 3, "its end");
  if (start.size < 1 || start.size > PK_MAX_FORM_START || end.size != 1) {
    return pk_raise(L, "a form has 1 to %d bytes before its number, and 1 after",
                    PK_MAX_FORM_START);
  }
  if (scanner->names.form_count == PK_MAX_FORMS) {
    return pk_raise(L, "over the limit of %d forms", PK_MAX_FORMS);
  }
  pk_name_table_add_form(&scanner->names, start, end.bytes[0], check_register(L, 4),
                         pk_check_id(L, 5, PK_MAX_FORMS, "a list") - 1);
  return 0;
}

/* (list, number, name...) */
static int rows_define(lua_State *L) {
  pk_callgrind *scanner = pk_check_object(L, 1, ROWS);
  pk_name_list *list = &scanner->names.lists[pk_check_id(L, 2, PK_MAX_FORMS, "a list") - 1];
  uint64_t number = (uint64_t)luaL_checkinteger(L, 3);
  pk_check_status(L, pk_name_table_define(list, number, check_name(L, 4)));
  return 0;
}

static int rows_forget(lua_State *L) {
  pk_callgrind *scanner = pk_check_object(L, 1, ROWS);
  pk_memo_clear(&scanner->names.by_text);
  return 0;
}

/* Gives the current function, whether a row is due, and whether there has been a callee. */
static int rows_state(lua_State *L) {
  const pk_callgrind *scanner = pk_check_object(L, 1, ROWS);
  lua_pushinteger(L, scanner->function);
  lua_pushboolean(L, scanner->awaits_row);
  lua_pushboolean(L, scanner->callee != 0);
  return 3;
}

static int rows_release(lua_State *L) {
  pk_callgrind_free(pk_check_object(L, 1, ROWS));
  return 0;
}

void pk_open_callgrind(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"run", rows_run},       {"lay_out", rows_lay_out},
      {"answer", rows_answer}, {"add_form", rows_add_form},
      {"define", rows_define}, {"forget", rows_forget},
      {"state", rows_state},   {NULL, NULL},
  };
  pk_define_type(L, ROWS, methods, rows_release);
  lua_pushcfunction(L, new_rows);
  lua_setfield(L, -2, "rows");
}
