/* An aggregate table: distinct fixed-size keys, numbered from 1 in order of arrival, and columns
 * of numbers beside them. Row 0 has an all-zero key that no lookup finds. */
#ifndef PK_TABLE_H
#define PK_TABLE_H

#include "core/index.h"
#include "core/number.h"

/* Rows from `count` on are zero, so a metric that is never used takes no memory. Cells have 32
 * bits until one needs more, and are integers until one has a fraction. */
typedef struct {
  union {
    int32_t *narrow;
    pk_value *wide;
  };
  size_t count, byte_capacity;
  bool is_wide, is_real;
} pk_cells;

/* Starts zeroed. Every key of one table has the same size, and no padding. */
typedef struct {
  void *keys;
  size_t count, capacity, key_size;
  pk_index index;
  pk_cells *columns;
  size_t column_count, column_capacity;
} pk_table;

pk_status pk_table_append(pk_table *table, const void *key, size_t size, uint32_t hash);
pk_status pk_table_add_slowly(pk_table *table, pk_id row, size_t column, pk_number amount);
/* Makes room for `count` more rows. */
pk_status pk_table_reserve(pk_table *table, size_t count, size_t size);

/* Indexes the last `count` rows, which were pushed and have no cells yet, and removes those whose
 * key is there already. It passes over any that `is_unique` marks. `rows` gets the row that each
 * has become. This is three times as fast as interning a million keys one by one, as the index
 * grows once and its cache misses overlap. */
pk_status pk_table_merge_pushed(pk_table *table, size_t count, const bool *is_unique, pk_id *rows);

size_t pk_table_bytes(const pk_table *table);
void pk_table_free(pk_table *table);

/* Adds a row that no lookup will find. */
PK_INLINE pk_status pk_table_push(pk_table *table, const void *key, size_t size) {
  PK_TRY(table->count + 2 <= table->capacity ? PK_OK : pk_table_reserve(table, 1, size));
  memcpy((char *)table->keys + ++table->count * size, key, size);
  return PK_OK;
}

/* Inline, so that `size` is a constant to the hash and the comparison. */
PK_INLINE pk_status pk_table_intern(pk_table *table, const void *key, size_t size, pk_id *row) {
  uint32_t hash = pk_hash(key, size), probe = hash;
  while ((*row = pk_index_next(&table->index, hash, &probe)) != 0) {
    if (memcmp((const char *)table->keys + *row * size, key, size) == 0) {
      return PK_OK;
    }
  }
  PK_TRY(pk_table_append(table, key, size, hash));
  *row = (pk_id)table->count;
  return PK_OK;
}

/* Whether a guess at a key's row is right. */
PK_INLINE bool pk_table_holds(const pk_table *table, pk_id row, const void *key, size_t size) {
  return row != 0 && row <= table->count &&
         memcmp((const char *)table->keys + row * size, key, size) == 0;
}

/* For keys that `part`, an id within them, mostly tells apart. The first row with each part stays
 * out of the index, and is found through `first_rows` with no hashing. */
PK_INLINE pk_status pk_table_intern_mapped(pk_table *table, const void *key, size_t size,
                                           pk_id_map *first_rows, pk_id part, pk_id *row) {
  *row = pk_id_map_get(first_rows, part);
  if (*row != 0) {
    return pk_table_holds(table, *row, key, size) ? PK_OK : pk_table_intern(table, key, size, row);
  }
  PK_TRY(pk_table_push(table, key, size));
  *row = (pk_id)table->count;
  return pk_id_map_set(first_rows, part, *row);
}

/* Starts to fetch a row's key and cells. */
PK_INLINE void pk_table_prefetch(const pk_table *table, pk_id row, size_t key_size) {
  pk_prefetch(table->keys, row * key_size);
  for (size_t i = 0; i < table->column_count; i++) {
    const pk_cells *cells = &table->columns[i];
    pk_prefetch(cells->narrow,
                row * (cells->is_wide ? sizeof *cells->wide : sizeof *cells->narrow));
  }
}

static inline pk_number pk_table_get(const pk_table *table, pk_id row, size_t column) {
  if (column >= table->column_count || row >= table->columns[column].count) {
    return pk_integer(0);
  }
  const pk_cells *cells = &table->columns[column];
  if (!cells->is_wide) {
    return pk_integer(cells->narrow[row]);
  }
  return cells->is_real ? pk_real(cells->wide[row].real) : pk_integer(cells->wide[row].integer);
}

static inline pk_status pk_table_add(pk_table *table, pk_id row, size_t column, pk_number amount) {
  pk_cells *cells = column < table->column_count ? &table->columns[column] : NULL;
  if (cells != NULL && row < cells->count && !amount.is_real) {
    int64_t sum;
    if (!cells->is_wide) {
      sum = (int64_t)((uint64_t)cells->narrow[row] + (uint64_t)amount.value.integer);
      if (sum == (int32_t)sum) {
        cells->narrow[row] = (int32_t)sum;
        return PK_OK;
      }
    } else if (!cells->is_real &&
               !__builtin_add_overflow(cells->wide[row].integer, amount.value.integer, &sum)) {
      cells->wide[row].integer = sum;
      return PK_OK;
    }
  }
  return pk_number_is_zero(amount) ? PK_OK : pk_table_add_slowly(table, row, column, amount);
}

#endif
