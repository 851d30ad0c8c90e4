#include "bind/json_texts.h"

static const char TEXTS[] = "profkit.core.Texts";

/* Lua does not see their bytes, so the collector is told of them. */
void pk_push_texts(lua_State *L, pk_strings *from) {
  pk_strings *texts = pk_new_object(L, TEXTS, sizeof *texts, 0);
  *texts = *from;
  *from = (pk_strings){0};
  pk_index_free(&texts->index);
  size_t kilobytes = pk_strings_bytes(texts) / 1024;
  if (kilobytes > 0 && lua_gc(L, LUA_GCISRUNNING) == 1) {
    lua_gc(L, LUA_GCSTEP, (int)(kilobytes < INT32_MAX ? kilobytes : INT32_MAX));
  }
}

const pk_strings *pk_test_texts(lua_State *L, int index) {
  return luaL_testudata(L, index, TEXTS);
}

static int texts_index(lua_State *L) {
  const pk_strings *texts = pk_check_object(L, 1, TEXTS);
  pk_text text = pk_strings_get(texts, pk_check_id(L, 2, texts->count, "the place of a text"));
  lua_pushlstring(L, text.bytes, text.size);
  return 1;
}

static int texts_release(lua_State *L) {
  pk_strings_free(pk_check_object(L, 1, TEXTS));
  return 0;
}

void pk_open_texts(lua_State *L) {
  pk_define_type(L, TEXTS, (const luaL_Reg[]){{NULL, NULL}}, texts_release);
  luaL_getmetatable(L, TEXTS);
  lua_pushcfunction(L, texts_index);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
}
