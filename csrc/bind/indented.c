/* The scanner behind input:scan_indented. */
#include "scan/indented.h"
#include "bind/column.h"

static const char INDENTED[] = "profkit.core.Indented";

/* (input, the bytes of an indent, start, byte limit) */
static int new_indented(lua_State *L) {
  pk_check_input(L, 1);
  pk_text indent = pk_check_text(L, 2, "the indent"), start = pk_check_text(L, 3, "the start");
  pk_indented tree = {.byte_limit = pk_check_limit(L, 4)};
  for (size_t i = 0; i < indent.size; i++) {
    tree.is_indent[(unsigned char)indent.bytes[i]] = true;
  }
  for (size_t i = 0; i < start.size && i + 1 < sizeof tree.start; i++) {
    tree.start[i] = start.bytes[i];
    tree.number_count += start.bytes[i] == '#';
  }
  if (strlen(tree.start) != start.size || tree.number_count - 1 >= PK_INDENTED_NUMBERS) {
    return pk_raise(L, "start must have up to 31 bytes, of which one to three are #");
  }
  *(pk_indented *)pk_new_object(L, INDENTED, sizeof tree, 1) = tree;
  return 1;
}

/* Gives whether there may be more to read. */
static int indented_run(lua_State *L) {
  pk_indented *tree = pk_check_object(L, 1, INDENTED);
  luaL_argcheck(L, tree->number_count > 0, 1, "is closed");
  pk_input *input = pk_scanner_input(L);
  pk_stop stop = {0};
  pk_check_read(L, input, pk_indented_run(tree, input, &stop));
  lua_pushboolean(L, stop.reason == PK_PAUSED);
  return 1;
}

/* Gives the list of texts, the line of the first excess, and then the columns. */
static int indented_results(lua_State *L) {
  pk_indented *tree = pk_check_object(L, 1, INDENTED);
  lua_newtable(L);
  for (pk_id id = 0; id <= tree->texts.count; id++) {
    pk_text text = pk_strings_get(&tree->texts, id);
    lua_pushlstring(L, text.bytes, text.size);
    lua_rawseti(L, -2, (lua_Integer)id + 1);
  }
  tree->excess_line != 0 ? lua_pushinteger(L, (lua_Integer)tree->excess_line) : lua_pushnil(L);
  return 2 + pk_push_results(L, tree->columns, PK_INDENTED_FIRST_NUMBER + (int)tree->number_count);
}

static int indented_release(lua_State *L) {
  pk_indented_free(pk_check_object(L, 1, INDENTED));
  return 0;
}

void pk_open_indented(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"run", indented_run}, {"results", indented_results}, {NULL, NULL}};
  pk_define_type(L, INDENTED, methods, indented_release);
  lua_pushcfunction(L, new_indented);
  lua_setfield(L, -2, "indented");
}
