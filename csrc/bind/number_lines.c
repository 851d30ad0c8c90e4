/* The loop behind input:scan_numbers. */
#include "scan/number_lines.h"
#include "bind/column.h"

enum { INPUT = 1, LETTERS, IS_HEXADECIMAL, OTHER, TAGS, NUMBERS, BLOCK = 1 << 16 };

static void check_format(lua_State *L, pk_number_lines *format) {
  format->is_hexadecimal = lua_toboolean(L, IS_HEXADECIMAL);
  for (size_t letter = 0; letter < 256; letter++, lua_pop(L, 1)) {
    lua_rawgeti(L, LETTERS, (lua_Integer)letter);
    format->tags[letter] = lua_isinteger(L, -1) ? lua_tointeger(L, -1) : PK_EMPTY;
  }
}

/* Gives a line's numbers to its letter's function, or else its text to `other`. True ends the
 * block.
 */
static bool ask(lua_State *L, const pk_number_lines *format, pk_text line, bool is_whole) {
  int64_t numbers[PK_NUMBERS_IN_LINE];
  size_t count = is_whole ? pk_read_number_line(format, line, numbers) : 0;
  if (count > 0 && lua_rawgeti(L, LETTERS, (unsigned char)line.bytes[0]) == LUA_TFUNCTION) {
    for (size_t i = 0; i < count; i++) {
      lua_pushinteger(L, numbers[i]);
    }
  } else {
    lua_pushvalue(L, OTHER);
    lua_pushlstring(L, line.bytes, line.size);
    count = 1;
  }
  lua_call(L, (int)count, 1);
  bool ends_block = lua_toboolean(L, -1);
  lua_settop(L, NUMBERS);
  return ends_block;
}

/* (input, tags or functions by byte, is hexadecimal, other) gives the tags and the numbers of the
 * next lines, and whether the input has ended. */
static int read_number_lines(lua_State *L) {
  luaL_checktype(L, LETTERS, LUA_TTABLE);
  lua_settop(L, OTHER);
  pk_number_lines format;
  check_format(L, &format);
  pk_column *tags = pk_new_column(L), *numbers = pk_new_column(L);
  pk_check_status(L, pk_column_make(tags, BLOCK, false));
  pk_check_status(L, pk_column_make(numbers, BLOCK, false));
  tags->count = numbers->count = 0;
  pk_stop stop;
  bool goes_on = true;
  while (goes_on) {
    pk_input *input = pk_check_input(L, INPUT);
    pk_check_read(L, input, pk_number_lines_run(&format, input, tags, numbers, &stop));
    goes_on = stop.reason == PK_UNKNOWN;
    if (goes_on) {
      tags->cells[tags->count++].integer = numbers->cells[numbers->count++].integer = PK_EMPTY;
      goes_on = !ask(L, &format, stop.text, !input->unterminated);
    }
  }
  pk_keep_column(L, TAGS, PK_OK);
  pk_keep_column(L, NUMBERS, PK_OK);
  lua_pushboolean(L, stop.reason == PK_ENDED);
  return 3;
}

void pk_open_number_lines(lua_State *L) {
  lua_pushcfunction(L, read_number_lines);
  lua_setfield(L, -2, "read_number_lines");
}
