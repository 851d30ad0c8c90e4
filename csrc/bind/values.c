/* Checked conversions between Lua values and the core's. */
#include <stdlib.h>

#include "bind/bind.h"

int pk_raise(lua_State *L, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  lua_error(L);
  abort();
}

static _Noreturn void refuse(lua_State *L, int index, const char *what, const char *expected) {
  const char *given =
      lua_type(L, index) == LUA_TNUMBER ? luaL_tolstring(L, index, NULL) : luaL_typename(L, index);
  pk_raise(L, "%s must be %s, not %s", what, expected, given);
}

void pk_check_status(lua_State *L, pk_status status) {
  if (status != PK_OK) {
    pk_raise(L, "%s", pk_status_message(status));
  }
}

void pk_check_room(lua_State *L, int count) {
  pk_check_status(L, lua_checkstack(L, count + LUA_MINSTACK) ? PK_OK : PK_NO_MEMORY);
}

pk_id pk_check_id(lua_State *L, int index, size_t count, const char *what) {
  lua_Integer id = lua_type(L, index) == LUA_TNUMBER ? lua_tointeger(L, index) : 0;
  if (id < 1 || (lua_Unsigned)id > count) {
    index = lua_absindex(L, index);
    lua_settop(L, index); /* an absent argument must not turn into what is pushed next */
    refuse(L, index, what, lua_pushfstring(L, "an integer from 1 to %I", (lua_Integer)count));
  }
  return (pk_id)id;
}

pk_id pk_optional_id(lua_State *L, int index, size_t count, const char *what) {
  int type = lua_type(L, index);
  if (type == LUA_TNONE || type == LUA_TNIL) {
    return 0;
  }
  int is_whole = false;
  lua_Unsigned id = type == LUA_TNUMBER ? (lua_Unsigned)lua_tointegerx(L, index, &is_whole) : 0;
  return is_whole && id <= count ? (pk_id)id : pk_check_id(L, index, count, what);
}

pk_text pk_check_text(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TSTRING) {
    refuse(L, index, what, "a string");
  }
  pk_text text;
  text.bytes = lua_tolstring(L, index, &text.size);
  return text;
}

pk_id pk_check_string_id(lua_State *L, pk_store *store, int index, const char *what) {
  pk_id id = 0;
  if (!lua_isnoneornil(L, index)) {
    pk_note_status(L, store,
                   pk_profile_add_string(&store->profile, pk_check_text(L, index, what), &id));
  }
  return id;
}

size_t pk_check_limit(lua_State *L, int index) {
  double limit = luaL_checknumber(L, index);
  return limit >= 0 && limit < (double)SIZE_MAX ? (size_t)limit : SIZE_MAX;
}

pk_number pk_check_number(lua_State *L, int index, const char *what) {
  if (lua_isinteger(L, index)) {
    return pk_integer(lua_tointeger(L, index));
  }
  double real = lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : NAN;
  if (!isfinite(real)) {
    refuse(L, index, what, "a finite number");
  }
  return pk_real(real);
}

void pk_push_number(lua_State *L, pk_number number) {
  if (number.is_real) {
    lua_pushnumber(L, number.value.real);
  } else {
    lua_pushinteger(L, number.value.integer);
  }
}

void pk_push_optional(lua_State *L, uint32_t value) {
  if (value != 0) {
    lua_pushinteger(L, value);
  } else {
    lua_pushnil(L);
  }
}

void pk_set_integer(lua_State *L, const char *field, uint64_t value) {
  lua_pushinteger(L, (lua_Integer)value);
  lua_setfield(L, -2, field);
}

void pk_push_string(lua_State *L, const pk_profile *profile, pk_id string) {
  pk_text text = pk_strings_get(&profile->strings, string);
  if (text.size > 0) {
    lua_pushlstring(L, text.bytes, text.size);
  } else {
    lua_pushnil(L);
  }
}

const char *pk_check_path(lua_State *L, int index) {
  pk_text text = pk_check_text(L, index, "a path or argument");
  return strlen(text.bytes) == text.size ? text.bytes : "";
}

FILE *pk_check_file(lua_State *L, int index) {
  const luaL_Stream *stream = luaL_checkudata(L, index, LUA_FILEHANDLE);
  luaL_argcheck(L, stream->closef != NULL, index, "is closed");
  return stream->f;
}
