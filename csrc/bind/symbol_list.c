/* The symbols of the kernel and of JIT compilers, and those of a profile that may be mangled. */
#include "symbols/symbol_list.h"

#include <sys/stat.h>
#include <unistd.h>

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

/* (open file) gives whether it belongs to this user or to root. */
static int is_own_file(lua_State *L) {
  struct stat status;
  bool is_known = fstat(fileno(pk_check_file(L, 1)), &status) == 0;
  lua_pushboolean(L, is_known && (status.st_uid == 0 || status.st_uid == geteuid()));
  return 1;
}

/* Whether it starts with _Z or _R, perhaps after DTrace's "module`" or Apple's extra "_". */
static bool may_be_mangled(pk_text name) {
  const char *end = name.bytes + name.size, *mark = memchr(name.bytes, '`', name.size);
  const char *at = mark != NULL ? mark + 1 : name.bytes;
  at += end - at > 2 && at[0] == '_' && at[1] == '_';
  return end - at > 2 && at[0] == '_' && (at[1] == 'Z' || at[1] == 'R');
}

/* (store) gives a list of the names of its functions that may be mangled. */
static int mangled_names(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  lua_Integer count = 0;
  lua_newtable(L);
  for (pk_id id = 1; id <= profile->functions.count; id++) {
    pk_text name = pk_strings_get(&profile->strings, pk_function_at(profile, id).name);
    if (may_be_mangled(name)) {
      lua_pushlstring(L, name.bytes, name.size);
      lua_rawseti(L, -2, ++count);
    }
  }
  return 1;
}

void pk_open_symbol_list(lua_State *L) {
  static const luaL_Reg methods[] = {{"name", list_name}, {"address", list_address}, {NULL, NULL}};
  pk_define_type(L, SYMBOL_LIST, methods, list_release);
  static const luaL_Reg functions[] = {{"symbol_list", new_symbol_list},
                                       {"is_own_file", is_own_file},
                                       {"mangled_names", mangled_names},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
