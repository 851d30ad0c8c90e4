/* A scanner's memo, for parsers that scan in Lua. Its keys are parts of a larger text, and need not
 * become Lua strings. */
#include "scan/memo.h"
#include "bind/bind.h"

static const char MEMO[] = "profkit.core.Memo";

static int new_memo(lua_State *L) {
  pk_new_object(L, MEMO, sizeof(pk_memo), 0);
  return 1;
}

/* (text, first, after) gives the answer for that part, if it has one. */
static int memo_find(lua_State *L) {
  const pk_memo *memo = pk_check_object(L, 1, MEMO);
  pk_text text = pk_check_text(L, 2, "the text");
  size_t after = pk_check_id(L, 4, text.size + 1, "a position"),
         first = pk_check_id(L, 3, after, "a position");
  const lua_Integer *answer =
      pk_memo_find(memo, (pk_text){text.bytes + first - 1, after - first}, sizeof *answer);
  if (answer == NULL) {
    luaL_pushfail(L);
  } else {
    lua_pushinteger(L, *answer);
  }
  return 1;
}

/* (text, answer) */
static int memo_add(lua_State *L) {
  pk_memo *memo = pk_check_object(L, 1, MEMO);
  lua_Integer answer = luaL_checkinteger(L, 3);
  pk_check_status(L, pk_memo_add(memo, pk_check_text(L, 2, "the text"), &answer, sizeof answer));
  return 0;
}

static int memo_release(lua_State *L) {
  pk_memo_clear(pk_check_object(L, 1, MEMO));
  return 0;
}

void pk_open_memo(lua_State *L) {
  static const luaL_Reg methods[] = {{"find", memo_find}, {"add", memo_add}, {NULL, NULL}};
  pk_define_type(L, MEMO, methods, memo_release);
  lua_pushcfunction(L, new_memo);
  lua_setfield(L, -2, "memo");
}
