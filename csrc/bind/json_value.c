/* Turns the text of a JSON value into a Lua value. Null is the light userdata NULL, as in cjson. */
#include "bind/bind.h"
#include "scan/json_text.h"

enum { TEXT = 1, UNDECODED = 2 };

/* The text is a private copy, so strings are unescaped in place. */
static bool push_string(lua_State *L, pk_text text) {
  size_t size = pk_json_unescape((char *)text.bytes, text.size);
  return size != SIZE_MAX && lua_pushlstring(L, text.bytes, size) != NULL;
}

static void push_word(lua_State *L, pk_text word) {
  pk_number number;
  char first = word.bytes[0], letter = (char)(word.bytes[first == '-'] | 0x20);
  if (pk_json_read_number(word, -1, &number)) {
    pk_push_number(L, number);
  } else if (letter == 't' || letter == 'f') {
    lua_pushboolean(L, letter == 't');
  } else if (letter == 'n' && word.size == 4 && first != '-') {
    lua_pushlightuserdata(L, NULL);
  } else if (letter == 'n' || letter == 'i') {
    lua_pushnumber(L, letter == 'n' ? NAN : first == '-' ? -INFINITY : INFINITY);
  } else { /* too large for an integer */
    lua_pushlstring(L, word.bytes, word.size);
    lua_pushnumber(L, lua_tonumber(L, -1));
    lua_remove(L, -2);
  }
}

/* Whether the key on top is one whose value stays text. */
static bool stays_text(lua_State *L) {
  if (!lua_istable(L, UNDECODED)) {
    return false;
  }
  lua_pushvalue(L, -1);
  bool stays = lua_rawget(L, UNDECODED) != LUA_TNIL;
  lua_pop(L, 1);
  return stays;
}

/* NOLINTBEGIN(misc-no-recursion): at most PK_MAX_NESTING deep. */
static bool push_value(lua_State *L, pk_json_cursor *c, bool as_text) {
  enum { USUAL_MEMBERS = 8 };
  char closer = pk_json_closer(pk_json_look(c));
  pk_text text = {0};
  if (closer == 0 || as_text) {
    if (!pk_json_pass_value(c, &text)) {
      return false;
    }
    if (as_text) {
      lua_pushlstring(L, text.bytes, text.size);
    } else if (text.bytes[0] == '"') {
      return push_string(L, (pk_text){text.bytes + 1, text.size - 2});
    } else {
      push_word(L, text);
    }
    return true;
  }
  pk_check_room(L, 4);
  /* Growing a table costs more than some spare room. The outermost is mostly a few kept fields. */
  bool is_empty = c->at[1] == closer;
  lua_createtable(L, 0,
                  closer == ']' || is_empty ? 0
                  : c->nesting == 0         ? USUAL_MEMBERS / 2
                                            : USUAL_MEMBERS);
  for (lua_Integer place = 1; pk_json_reach_item(c, closer, place == 1, &text); place++) {
    if (closer == ']') {
      lua_pushinteger(L, place);
    } else if (!push_string(L, text)) {
      return false;
    }
    if (!push_value(L, c, closer == '}' && stays_text(L))) {
      return false;
    }
    lua_rawset(L, -3);
  }
  return c->expected == NULL;
}
/* NOLINTEND(misc-no-recursion) */

/* (text, set of keys whose values stay text) gives the value, or nothing if the text is at fault.
 */
static int decode(lua_State *L) {
  pk_text text = pk_check_text(L, TEXT, "JSON");
  lua_settop(L, UNDECODED);
  char small[1024];
  size_t size = text.size + 1 + PK_OVERREAD;
  char *copy = size <= sizeof small ? small : lua_newuserdatauv(L, size, 0);
  memcpy(copy, text.bytes, text.size);
  memset(copy + text.size, ' ', size - text.size); /* a space shows that a number has ended */
  pk_json_cursor cursor = pk_json_cursor_at((pk_text){copy, text.size + 1});
  return push_value(L, &cursor, false);
}

void pk_open_json_value(lua_State *L) {
  lua_pushcfunction(L, decode);
  lua_setfield(L, -2, "decode_json");
}
