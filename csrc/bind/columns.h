/* Tables of packed columns, as Profile:pack gives them to Lua. */
#ifndef PK_COLUMNS_H
#define PK_COLUMNS_H

#include "bind/bind.h"

/* A table on its way to Lua. Cells are gathered as doubles, a column after a column. */
typedef struct {
  const char *const *names;
  size_t column_count, count, capacity;
  double *cells;
} pk_columns;

/* `names` ends with NULL. There is room for `capacity` rows. */
pk_columns pk_columns_start(lua_State *L, pk_pool *pool, const char *const *names, size_t capacity);

static inline void pk_columns_add(pk_columns *columns, const double *row) {
  for (size_t c = 0; c < columns->column_count; c++) {
    columns->cells[c * columns->capacity + columns->count] = row[c];
  }
  columns->count++;
}

/* Pushes a table with the `count` of rows, and a string for each column that is not all 0. */
void pk_columns_push(lua_State *L, const pk_columns *columns);

/* The least weight that at most `limit` of the weights reach; 0 if there are no more than that. */
double pk_least_weight(const double *weights, size_t count, size_t limit);

#endif
