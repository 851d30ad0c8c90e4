/* The life cycle of the module's objects. */
#include "bind/bind.h"

static const char POOL[] = "profkit.core.Pool";
#define CREATED_DURING_CLOSE "profkit.core.created_during_close"

void pk_define_type(lua_State *L, const char *type, const luaL_Reg *methods,
                    lua_CFunction release) {
  luaL_newmetatable(L, type);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, type);
  luaL_getsubtable(L, -1, "__index");
  luaL_setfuncs(L, methods, 0);
  lua_pop(L, 1);
  if (release != NULL) {
    const luaL_Reg events[] = {
        {"__gc", release}, {"__close", release}, {"__metatable", NULL}, {NULL, NULL}};
    luaL_setfuncs(L, events, 0);
  }
  lua_pop(L, 1);
}

void *pk_new_object(lua_State *L, const char *type, size_t size, int pinned) {
  /* The first user value is kept for pk_add_gc_pressure. */
  void *object = memset(lua_newuserdatauv(L, size, 1 + pinned), 0, size);
  luaL_setmetatable(L, type);
  for (int i = 1; i <= pinned; i++) {
    lua_pushvalue(L, i);
    lua_setiuservalue(L, -2, 1 + i);
  }
  if (lua_getfield(L, LUA_REGISTRYINDEX, CREATED_DURING_CLOSE) == LUA_TTABLE) {
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  }
  lua_pop(L, 1);
  return object;
}

void *pk_check_object(lua_State *L, int index, const char *type) {
  void *object = lua_touserdata(L, index);
  if (object != NULL && lua_getmetatable(L, index)) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, type);
    bool is_one = lua_topointer(L, -1) == lua_topointer(L, -2);
    lua_pop(L, 2);
    if (is_one) {
      return object;
    }
  }
  return luaL_checkudata(L, index, type); /* which words the error */
}

void pk_call_while_closing(lua_State *L) {
  int list = lua_gettop(L);
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setfield(L, LUA_REGISTRYINDEX, CREATED_DURING_CLOSE);
  lua_insert(L, list);
  lua_pcall(L, 0, 0, 0);
  lua_pushnil(L);
  lua_setfield(L, LUA_REGISTRYINDEX, CREATED_DURING_CLOSE);
  for (lua_Integer i = (lua_Integer)lua_rawlen(L, list); i > 0; i--, lua_settop(L, list)) {
    lua_rawgeti(L, list, i);
    luaL_callmeta(L, -1, "__gc");
  }
  lua_settop(L, list - 1);
}

/* Lua counts only its own memory. A userdata of the same size is counted, and as it is never
 * touched, takes addresses but no pages. */
void pk_add_gc_pressure(lua_State *L, size_t bytes) {
  lua_newuserdatauv(L, bytes, 0);
  lua_setiuservalue(L, -2, 1);
#if LUA_VERSION_NUM >= 505
  /* This Lua takes what awaits a finalizer for alive, so each of its pauses would be longer. */
  if (bytes > 0 && lua_gc(L, LUA_GCISRUNNING) == 1) {
    lua_gc(L, LUA_GCSTEP, 2 * bytes);
  }
#endif
}

void pk_remove_gc_pressure(lua_State *L) {
  lua_pushnil(L);
  lua_setiuservalue(L, 1, 1);
}

static int pool_release(lua_State *L) {
  pk_pool_free(pk_check_object(L, 1, POOL));
  return 0;
}

pk_pool *pk_new_pool(lua_State *L) {
  pk_pool *pool = pk_new_object(L, POOL, sizeof *pool, 0);
  lua_toclose(L, -1);
  return pool;
}

void pk_open_objects(lua_State *L) {
  pk_define_type(L, POOL, (const luaL_Reg[]){{NULL, NULL}}, pool_release);
}
