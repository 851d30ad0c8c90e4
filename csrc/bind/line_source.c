/* The source behind input:scan_lines. */
#include "scan/line_source.h"
#include "bind/column.h"

static const char LINE_SOURCE[] = "profkit.core.LineSource";

/* (input) */
static int new_line_source(lua_State *L) {
  pk_check_input(L, 1);
  pk_new_object(L, LINE_SOURCE, sizeof(pk_memo), 1);
  return 1;
}

/* (read) gives a column of what the next lines mean, and whether the input has ended. It calls
 * `read` for each line that has no answer, and so for at most as many as the column can hold. */
static int line_source_next(lua_State *L) {
  enum { READ = 2, COLUMN, LINE, ANSWER, ENDS_BLOCK, BLOCK = 1 << 16 };
  pk_memo *answers = pk_check_object(L, 1, LINE_SOURCE);
  lua_settop(L, READ);
  pk_column *column = pk_new_column(L);
  pk_check_status(L, pk_column_make(column, BLOCK, false));
  column->count = 0;
  pk_stop stop = {PK_UNKNOWN, {0}};
  for (int asked = 0; asked < BLOCK; asked++, lua_settop(L, COLUMN)) {
    pk_input *input = pk_scanner_input(L);
    pk_check_read(L, input, pk_line_source_run(answers, input, column, &stop));
    if (stop.reason != PK_UNKNOWN) {
      break;
    }
    lua_pushlstring(L, stop.text.bytes, stop.text.size);
    lua_pushvalue(L, READ);
    lua_pushvalue(L, LINE);
    lua_call(L, 1, 2);
    if (lua_toboolean(L, ANSWER)) {
      int64_t answer = lua_isinteger(L, ANSWER) ? lua_tointeger(L, ANSWER) : PK_EMPTY;
      if (answer == PK_EMPTY) {
        return pk_raise(L, "the meaning of a line must be an integer or nil, not %s",
                        luaL_tolstring(L, ANSWER, NULL));
      }
      pk_check_status(
          L, pk_memo_add(answers, pk_check_text(L, LINE, "a line"), &answer, sizeof answer));
      column->cells[column->count++].integer = answer;
    } else if (lua_toboolean(L, ENDS_BLOCK)) {
      break;
    }
  }
  lua_settop(L, COLUMN);
  pk_keep_column(L, COLUMN, PK_OK);
  lua_pushboolean(L, stop.reason == PK_ENDED);
  return 2;
}

static int line_source_release(lua_State *L) {
  pk_memo_clear(pk_check_object(L, 1, LINE_SOURCE));
  return 0;
}

void pk_open_line_source(lua_State *L) {
  pk_define_type(L, LINE_SOURCE, (const luaL_Reg[]){{"next", line_source_next}, {NULL, NULL}},
                 line_source_release);
  lua_pushcfunction(L, new_line_source);
  lua_setfield(L, -2, "line_source");
}
