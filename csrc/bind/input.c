/* An input over a Lua file or string, and what the bindings of scanners share. */
#include "bind/bind.h"

static const char INPUT[] = "profkit.core.Input";

/* The file is Lua's, and may have been closed since the last call. */
static void find_source(lua_State *L, pk_input *input, int source) {
  if (lua_type(L, source) == LUA_TSTRING) {
    input->text = pk_check_text(L, source, "the text");
    return;
  }
  const luaL_Stream *stream = luaL_checkudata(L, source, LUA_FILEHANDLE);
  if (stream->closef == NULL) {
    pk_raise(L, "the file is closed");
  }
  input->file = stream->f;
}

pk_input *pk_check_input(lua_State *L, int index) {
  pk_input *input = pk_check_object(L, index, INPUT);
  if (input->window.bytes == NULL) {
    pk_raise(L, "the input is closed");
  }
  lua_getiuservalue(L, index, 2);
  find_source(L, input, -1);
  lua_pop(L, 1);
  return input;
}

void pk_check_read(lua_State *L, const pk_input *input, pk_status status) {
  if (status == PK_READ_FAILED) {
    pk_raise(L, "%s: %s", pk_status_message(status), strerror(input->error));
  }
  pk_check_status(L, status);
}

pk_input *pk_scanner_input(lua_State *L) {
  lua_getiuservalue(L, 1, 2);
  pk_input *input = pk_check_input(L, lua_gettop(L));
  lua_pop(L, 1);
  return input;
}

pk_store *pk_scanner_builder(lua_State *L) {
  lua_getiuservalue(L, 1, 3);
  pk_store *store = pk_check_builder(L, -1);
  lua_pop(L, 1);
  return store;
}

int pk_push_stop(lua_State *L, pk_status status, pk_stop stop) {
  static const char *const reasons[] = {"going", "ended", "paused", "unknown", "malformed"};
  if (status != PK_OK) {
    pk_scanner_builder(L)->failure = status;
    pk_check_read(L, pk_scanner_input(L), status);
  }
  /* The text first: a finalizer run by another allocation could move it. */
  lua_pushlstring(L, stop.text.bytes, stop.text.size);
  lua_pushstring(L, reasons[stop.reason]);
  lua_insert(L, -2);
  return 2;
}

static int new_input(lua_State *L) {
  lua_settop(L, 1);
  pk_input *input = pk_new_object(L, INPUT, sizeof *input, 1);
  find_source(L, input, 1);
  pk_check_read(L, input, pk_input_open(input));
  return 1;
}

static int push_bytes(lua_State *L, bool consume) {
  size_t size = pk_optional_id(L, 2, PK_MAX_RECORD, "the number of bytes");
  pk_input *input = pk_check_input(L, 1);
  pk_check_read(L, input, pk_input_need(input, size));
  pk_text unread = pk_input_unread(input);
  size = size < unread.size ? size : unread.size;
  pk_input_skip(input, consume ? size : 0);
  lua_pushlstring(L, unread.bytes, size);
  return 1;
}

static int input_peek(lua_State *L) {
  return push_bytes(L, false);
}

static int input_read(lua_State *L) {
  return push_bytes(L, true);
}

static int push_line(lua_State *L, bool consume) {
  pk_input *input = pk_check_input(L, 1);
  pk_text line;
  pk_check_read(L, input, pk_input_line(input, &line));
  if (line.bytes == NULL) {
    return 0;
  }
  lua_Integer number = (lua_Integer)input->line;
  if (!consume) {
    pk_input_put_back(input);
  }
  lua_pushlstring(L, line.bytes, line.size);
  lua_pushinteger(L, number);
  return 2;
}

static int input_line(lua_State *L) {
  return push_line(L, true);
}

static int input_peek_line(lua_State *L) {
  return push_line(L, false);
}

/* Gives the last line's number, and the bytes read. */
static int input_position(lua_State *L) {
  const pk_input *input = pk_check_object(L, 1, INPUT);
  lua_pushinteger(L, (lua_Integer)input->line);
  lua_pushinteger(L, (lua_Integer)pk_input_offset(input));
  return 2;
}

static int input_state(lua_State *L) {
  static const char *const fields[] = {"source_bytes", "is_unterminated", "is_cut", NULL};
  const pk_input *input = pk_check_object(L, 1, INPUT);
  int field = luaL_checkoption(L, 2, NULL, fields);
  if (field == 0) {
    lua_pushinteger(L, (lua_Integer)input->taken);
  } else {
    lua_pushboolean(L, field == 1 ? input->unterminated : input->cut);
  }
  return 1;
}

static int input_close(lua_State *L) {
  pk_input_close(pk_check_object(L, 1, INPUT));
  return 0;
}

void pk_open_input(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"peek", input_peek},
      {"read", input_read},
      {"line", input_line},
      {"peek_line", input_peek_line},
      {"position", input_position},
      {"state", input_state},
      {NULL, NULL},
  };
  pk_define_type(L, INPUT, methods, input_close);
  lua_pushcfunction(L, new_input);
  lua_setfield(L, -2, "input");
}
