/* The symbols of the kernel and of JIT compilers. */
#include "symbols/symbol_list.h"
#include "bind/bind.h"

static const char SYMBOL_LIST[] = "profkit.core.SymbolList";

/* (input, "kallsyms" or "jit") */
static int new_symbol_list(lua_State *L) {
  int format = luaL_checkoption(L, 2, NULL, (const char *const[]){"kallsyms", "jit", NULL});
  pk_symbol_list *list = pk_new_object(L, SYMBOL_LIST, sizeof *list, 0);
  pk_input *input = pk_check_input(L, 1);
  pk_check_read(L, input, pk_symbol_list_read(list, input, (pk_list_format)format));
  return 1;
}

static int list_name(lua_State *L) {
  const pk_symbol_list *list = pk_check_object(L, 1, SYMBOL_LIST);
  lua_pushstring(L, pk_symbol_list_name(list, (uint64_t)luaL_checkinteger(L, 2)));
  return 1;
}

static int list_address(lua_State *L) {
  const pk_symbol_list *list = pk_check_object(L, 1, SYMBOL_LIST);
  uint64_t address = pk_symbol_list_address(list, luaL_checkstring(L, 2));
  lua_pushinteger(L, (lua_Integer)address);
  return address != 0;
}

static int list_release(lua_State *L) {
  pk_symbol_list_free(pk_check_object(L, 1, SYMBOL_LIST));
  return 0;
}

void pk_open_symbol_list(lua_State *L) {
  static const luaL_Reg methods[] = {{"name", list_name}, {"address", list_address}, {NULL, NULL}};
  pk_define_type(L, SYMBOL_LIST, methods, list_release);
  lua_pushcfunction(L, new_symbol_list);
  lua_setfield(L, -2, "symbol_list");
}
