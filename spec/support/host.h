/* For the test programs that embed Lua with the core linked in. They run from the project's root.
 */
#ifndef PK_HOST_H
#define PK_HOST_H

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

int luaopen_profkit_core(lua_State *L);

static inline lua_State *host_new_state(lua_Alloc allocate) {
#if LUA_VERSION_NUM >= 505
  return lua_newstate(allocate, NULL, 0);
#else
  return lua_newstate(allocate, NULL);
#endif
}

/* Runs a script with the checkout's profkit on its path, and leaves its result on the stack. */
static inline void host_run(lua_State *L, const char *script) {
  luaL_openlibs(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, luaopen_profkit_core);
  lua_setfield(L, -2, "profkit.core");
  if (luaL_dostring(L, "package.path = './?.lua;lua/?.lua;lua/?/init.lua;' .. package.path") ||
      luaL_dofile(L, script)) {
    (void)fprintf(stderr, "%s\n", lua_tostring(L, -1));
    exit(EXIT_FAILURE);
  }
}

#endif
