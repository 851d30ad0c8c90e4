#include "core/table.h"

#include <assert.h>
#include <stdlib.h>

/* Columns are cleared a little ahead, which keeps most additions on the inline path. */
enum { CLEARED_AHEAD = 64 };
/* These save a small profile most of its calls to realloc. */
enum { SPARE_ROWS = 64 };

pk_status pk_table_reserve(pk_table *table, size_t count, size_t size) {
  size_t needed = table->count + count + 1;
  if (needed > table->capacity) {
    PK_TRY(needed <= INT32_MAX ? PK_OK : PK_TOO_LARGE);
    PK_TRY(pk_array_grow(&table->keys, &table->capacity, needed + SPARE_ROWS, size));
    table->capacity = table->capacity < INT32_MAX ? table->capacity : INT32_MAX;
    memset(table->keys, 0, size);
    table->key_size = size;
  }
  return PK_OK;
}

pk_status pk_table_append(pk_table *table, const void *key, size_t size, uint32_t hash) {
  PK_TRY(pk_table_reserve(table, 1, size));
  PK_TRY(pk_index_add(&table->index, hash, table->count + 1));
  return pk_table_push(table, key, size);
}

/* The row that has a key, or 0. */
static pk_id find(const pk_table *table, const void *key, uint32_t hash) {
  pk_id row;
  for (uint32_t probe = hash; (row = pk_index_next(&table->index, hash, &probe)) != 0 &&
                              !pk_table_holds(table, row, key, table->key_size);) {
  }
  return row;
}

pk_status pk_table_merge_pushed(pk_table *table, size_t count, const bool *is_unique, pk_id *rows) {
  enum { AHEAD = 16 };
  size_t size = table->key_size, first = (table->count - count + 1) * size;
  size_t indexed = table->index.count;
  char *keys = table->keys;
  assert(size % sizeof(pk_id) == 0);
  for (size_t i = 0; i < count; i++) {
    rows[i] = is_unique[i] ? 0 : pk_hash(keys + first + i * size, size);
    indexed += !is_unique[i];
  }
  PK_TRY(pk_index_reserve(&table->index, indexed));
  table->count -= count;
  for (size_t i = 0; i < count; i++) {
    const char *key = keys + first + i * size;
    uint32_t hash = rows[i];
    pk_index_prefetch(&table->index, rows[i + AHEAD < count ? i + AHEAD : i]);
    rows[i] = is_unique[i] ? 0 : find(table, key, hash);
    if (rows[i] == 0) {
      rows[i] = (pk_id)++table->count;
      char *place = keys + table->count * size;
      for (size_t at = 0; at < size && place != key; at += sizeof(pk_id)) {
        memcpy(place + at, key + at, sizeof(pk_id)); /* one call for the key would cost more */
      }
      PK_TRY(is_unique[i] ? PK_OK : pk_index_add(&table->index, hash, table->count));
    }
  }
  return PK_OK;
}

static size_t cell_size(const pk_cells *cells) {
  return cells->is_wide ? sizeof *cells->wide : sizeof *cells->narrow;
}

static pk_status reserve(pk_cells *cells, size_t bytes) {
  return bytes <= cells->byte_capacity
             ? PK_OK
             : pk_array_grow(&cells->narrow, &cells->byte_capacity, bytes, 1);
}

static pk_status make_cell(pk_table *table, pk_id row, size_t column) {
  PK_TRY(PK_RESERVE(table->columns, table->column_capacity, column + 1));
  while (table->column_count <= column) {
    table->columns[table->column_count++] = (pk_cells){0};
  }
  pk_cells *cells = &table->columns[column];
  if (row >= cells->count) {
    size_t count = (size_t)row + CLEARED_AHEAD, size = cell_size(cells);
    PK_TRY(reserve(cells, count * size));
    memset((char *)cells->narrow + cells->count * size, 0, (count - cells->count) * size);
    cells->count = count;
  }
  return PK_OK;
}

static pk_status widen(pk_cells *cells) {
  PK_TRY(reserve(cells, cells->count * sizeof *cells->wide));
  for (size_t i = cells->count; i-- > 0;) {
    int32_t cell;
    memcpy(&cell, cells->narrow + i, sizeof cell);
    memcpy(cells->wide + i, &(pk_value){.integer = cell}, sizeof *cells->wide);
  }
  cells->is_wide = true;
  return PK_OK;
}

pk_status pk_table_add_slowly(pk_table *table, pk_id row, size_t column, pk_number amount) {
  PK_TRY(make_cell(table, row, column));
  pk_cells *cells = &table->columns[column];
  int32_t small;
  if (!cells->is_wide && !amount.is_real &&
      !__builtin_add_overflow(cells->narrow[row], amount.value.integer, &small)) {
    cells->narrow[row] = small;
    return PK_OK;
  }
  if (!cells->is_wide) {
    PK_TRY(widen(cells));
  }
  if (amount.is_real && !cells->is_real) {
    for (size_t i = 0; i < cells->count; i++) {
      cells->wide[i].real = (double)cells->wide[i].integer;
    }
    cells->is_real = true;
  }
  pk_value sum, cell = cells->wide[row];
  if (cells->is_real) {
    sum.real = cell.real + pk_number_real(amount);
    if (!isfinite(sum.real)) {
      return PK_OVERFLOW;
    }
  } else if (__builtin_add_overflow(cell.integer, amount.value.integer, &sum.integer)) {
    return PK_OVERFLOW;
  }
  cells->wide[row] = sum;
  return PK_OK;
}

size_t pk_table_bytes(const pk_table *table) {
  size_t bytes = table->count * table->key_size + table->index.capacity * sizeof(pk_slot);
  for (size_t i = 0; i < table->column_count; i++) {
    bytes += table->columns[i].count * cell_size(&table->columns[i]);
  }
  return bytes;
}

void pk_table_free(pk_table *table) {
  for (size_t i = 0; i < table->column_count; i++) {
    free(table->columns[i].narrow);
  }
  free(table->columns);
  free(table->keys);
  pk_index_free(&table->index);
  *table = (pk_table){0};
}
