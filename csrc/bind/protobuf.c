/* pk.protobuf: Lua values as the fields of a protocol buffer. */
#include "bind/bind.h"
#include "scan/wire.h"

static void add_varint(luaL_Buffer *buffer, uint64_t value) {
  luaL_addsize(buffer, pk_encode_varint(luaL_prepbuffsize(buffer, PK_LONGEST_VARINT), value).size);
}

static uint64_t check_integer(lua_State *L, int index) {
  if (!lua_isinteger(L, index)) {
    pk_raise(L, "a protobuf value must be an integer, a string or a list of those");
  }
  return (uint64_t)lua_tointeger(L, index);
}

/* The size of a list's items, which are also added to the buffer if there is one. */
static size_t add_items(lua_State *L, int list, luaL_Buffer *buffer) {
  size_t size = 0;
  for (lua_Integer i = 1; lua_rawgeti(L, list, i) != LUA_TNIL; i++) {
    char room[PK_LONGEST_VARINT];
    pk_text item = lua_type(L, -1) == LUA_TSTRING ? pk_check_text(L, -1, "an item")
                                                  : pk_encode_varint(room, check_integer(L, -1));
    size += item.size;
    if (buffer != NULL && item.bytes != room) {
      luaL_addvalue(buffer);
      continue;
    }
    lua_pop(L, 1);
    if (buffer != NULL) {
      luaL_addlstring(buffer, item.bytes, item.size);
    }
  }
  lua_pop(L, 1);
  return size;
}

/* (field, value, field, value...): see profkit.protobuf in lua/profkit/init.lua. */
static int pack_fields(lua_State *L) {
  int count = lua_gettop(L);
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  for (int at = 2; at <= count; at += 2) {
    uint64_t tag = (uint64_t)pk_check_id(L, at - 1, PK_MAX_FIELD_NUMBER, "a field's number") << 3;
    if (lua_istable(L, at)) {
      add_varint(&buffer, tag | PK_SIZED);
      add_varint(&buffer, add_items(L, at, NULL));
      add_items(L, at, &buffer);
    } else if (lua_type(L, at) == LUA_TSTRING) {
      pk_text text = pk_check_text(L, at, "a value");
      add_varint(&buffer, tag | PK_SIZED);
      add_varint(&buffer, text.size);
      luaL_addlstring(&buffer, text.bytes, text.size);
    } else if (lua_toboolean(L, at)) {
      add_varint(&buffer, tag | PK_VARINT);
      add_varint(&buffer, check_integer(L, at));
    }
  }
  luaL_pushresult(&buffer);
  return 1;
}

void pk_open_protobuf(lua_State *L) {
  lua_pushcfunction(L, pack_fields);
  lua_setfield(L, -2, "pack_fields");
}
