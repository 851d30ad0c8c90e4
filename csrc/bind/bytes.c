/* Encodings for data that a report embeds: a column as bytes, and bytes as base64. */
#include "bind/column.h"

static double cell_at(const pk_operand *cells, size_t index) {
  pk_number number;
  pk_operand_at(cells, index, &number);
  return pk_number_real(number);
}

/* The bytes of the narrowest of uint8, uint16, int32 and double that holds them; 0 if all are 0. */
static size_t width_of(const pk_operand *cells, size_t count) {
  uint32_t bits = 0;
  for (size_t i = 0; i < count; i++) {
    double cell = cell_at(cells, i);
    if (!(fabs(cell) <= INT32_MAX) || cell != (int32_t)cell) {
      return sizeof(double);
    }
    bits |= (uint32_t)(int32_t)cell;
  }
  return bits > UINT16_MAX ? 4 : bits > UINT8_MAX ? 2 : bits > 0;
}

/* The lowest byte of every cell comes first, then the next: bytes of one rank compress well. */
static int column_bytes(lua_State *L) {
  const pk_column *column = pk_check_column(L, 1, "a column to encode");
  pk_operand cells = pk_operand_of(column);
  size_t count = column->count, width = width_of(&cells, count);
  luaL_Buffer buffer;
  char *bytes = luaL_buffinitsize(L, &buffer, count * width);
  pk_check_column(L, 1, "a column to encode"); /* again: a finalizer may have closed it */
  for (size_t i = 0; i < count; i++) {
    pk_value cell = {.real = cell_at(&cells, i)};
    uint64_t bits = width == sizeof(double) ? (uint64_t)cell.integer : (uint32_t)(int32_t)cell.real;
    for (size_t rank = 0; rank < width; rank++) {
      bytes[rank * count + i] = (char)(bits >> 8 * rank);
    }
  }
  luaL_pushresultsize(&buffer, count * width);
  return 1;
}

static int base64(lua_State *L) {
  static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  pk_text from = pk_check_text(L, 1, "what is encoded");
  size_t size = (from.size + 2) / 3 * 4;
  luaL_Buffer buffer;
  char *to = luaL_buffinitsize(L, &buffer, size);
  for (size_t at = 0; at < from.size; at += 3) {
    uint32_t group = 0;
    for (size_t i = at; i < at + 3; i++) {
      group = group << 8 | (i < from.size ? (unsigned char)from.bytes[i] : 0U);
    }
    for (size_t i = 0; i < 4; i++) {
      *to++ = (char)(at + i <= from.size ? DIGITS[group >> (18 - 6 * i) & 63] : '=');
    }
  }
  luaL_pushresultsize(&buffer, size);
  return 1;
}

void pk_open_bytes(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"column_bytes", column_bytes}, {"base64", base64}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
