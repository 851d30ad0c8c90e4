#include "bind/columns.h"

pk_columns pk_columns_start(lua_State *L, pk_pool *pool, const char *const *names,
                            size_t capacity) {
  pk_columns columns = {.names = names, .capacity = capacity};
  while (names[columns.column_count] != NULL) {
    columns.column_count++;
  }
  pk_check_status(L, PK_TAKE(pool, columns.cells, columns.column_count * capacity + 1));
  return columns;
}

/* The bytes of the narrowest of uint8, uint16, int32 and double that holds them; 0 if all are 0. */
static size_t width_of(const double *cells, size_t count) {
  uint32_t bits = 0;
  for (size_t i = 0; i < count; i++) {
    if (!(fabs(cells[i]) <= INT32_MAX) || cells[i] != (int32_t)cells[i]) {
      return sizeof(double);
    }
    bits |= (uint32_t)(int32_t)cells[i];
  }
  return bits > UINT16_MAX ? 4 : bits > UINT8_MAX ? 2 : bits > 0;
}

/* The lowest byte of every cell comes first, then the next: bytes of one rank compress well. */
static void push_column(lua_State *L, const double *cells, size_t count, size_t width) {
  luaL_Buffer buffer;
  char *bytes = luaL_buffinitsize(L, &buffer, count * width);
  for (size_t i = 0; i < count; i++) {
    uint64_t bits;
    if (width == sizeof(double)) {
      memcpy(&bits, &cells[i], sizeof bits);
    } else {
      bits = (uint32_t)(int32_t)cells[i];
    }
    for (size_t rank = 0; rank < width; rank++) {
      bytes[rank * count + i] = (char)(bits >> 8 * rank);
    }
  }
  luaL_pushresultsize(&buffer, count * width);
}

void pk_columns_push(lua_State *L, const pk_columns *columns) {
  lua_newtable(L);
  lua_pushinteger(L, (lua_Integer)columns->count);
  lua_setfield(L, -2, "count");
  for (size_t c = 0; c < columns->column_count; c++) {
    const double *cells = columns->cells + c * columns->capacity;
    size_t width = width_of(cells, columns->count);
    if (width > 0) {
      push_column(L, cells, columns->count, width);
      lua_setfield(L, -2, columns->names[c]);
    }
  }
}

/* Doubles that are not negative are ordered as their bits, so the top bits make a histogram. */
double pk_least_weight(const double *weights, size_t count, size_t limit) {
  enum { SHIFT = 50, BINS = 1 << (63 - SHIFT) };
  if (count <= limit) {
    return 0;
  }
  uint32_t bins[BINS] = {0};
  uint64_t bits;
  for (size_t i = 0; i < count; i++) {
    memcpy(&bits, &weights[i], sizeof bits);
    bins[(bits >> SHIFT) % BINS]++;
  }
  uint64_t bin = BINS - 1;
  for (size_t kept = 0; kept + bins[bin] <= limit; bin--) {
    kept += bins[bin];
  }
  double least;
  bits = (bin + 1) << SHIFT;
  memcpy(&least, &bits, sizeof least);
  return least;
}
