/* A column: an array of numbers in which any cell may be empty. Bulk data crosses between the core
 * and Lua as columns, so that Lua need not loop over samples.
 *
 * Cells are all integers, or all doubles once one has a fraction. Places count from 1, as in Lua.
 * An operation fills a result that starts zeroed, and that must be freed even if it fails. */
#ifndef PK_COLUMN_H
#define PK_COLUMN_H

#include "core/memory.h"
#include "core/number.h"

/* An empty cell. As a double these bits are -0, which no cell holds, so cells can be moved and
 * compared without knowing which kind they are. */
#define PK_EMPTY INT64_MIN

/* So that a place fits in an id. */
#define PK_MAX_CELLS ((size_t)INT32_MAX)

/* Starts zeroed. */
typedef struct {
  pk_value *cells;
  size_t count, capacity;
  bool is_real;
} pk_column;

/* A column, or one value that stands for as many cells as are needed. */
typedef struct {
  const pk_value *cells; /* NULL for `constant` */
  pk_value constant;
  bool is_real;
} pk_operand;

static inline pk_operand pk_operand_of(const pk_column *column) {
  return (pk_operand){column->cells, {PK_EMPTY}, column->is_real};
}

/* False, and 0, for an empty cell. `index` counts from 0. */
static inline bool pk_operand_at(const pk_operand *operand, size_t index, pk_number *number) {
  pk_value cell = operand->cells != NULL ? operand->cells[index] : operand->constant;
  bool is_empty = cell.integer == PK_EMPTY;
  *number = is_empty           ? pk_integer(0)
            : operand->is_real ? pk_real(cell.real)
                               : pk_integer(cell.integer);
  return !is_empty;
}

static inline bool pk_operand_is_absent(const pk_operand *operand) {
  return operand->cells == NULL && operand->constant.integer == PK_EMPTY;
}

/* Gives a column `count` cells, which are not cleared. */
pk_status pk_column_make(pk_column *column, size_t count, bool is_real);
void pk_column_free(pk_column *column);

pk_status pk_column_add_slowly(pk_column *column, const pk_number *number);

/* Adds a cell at the end. NULL adds an empty one. */
PK_INLINE pk_status pk_column_add(pk_column *column, const pk_number *number) {
  if (number == NULL || number->is_real != column->is_real || column->count == column->capacity ||
      number->value.integer == PK_EMPTY) {
    return pk_column_add_slowly(column, number);
  }
  column->cells[column->count++] = number->value;
  return PK_OK;
}

static inline pk_status pk_column_add_integer(pk_column *column, int64_t integer) {
  return pk_column_add(column, &(pk_number){{integer}, false});
}

/* Adds an id, or an empty cell for 0. */
static inline pk_status pk_column_add_id(pk_column *column, pk_id id) {
  return id != 0 ? pk_column_add_integer(column, id) : pk_column_add(column, NULL);
}

/* Adds `count` cells of another column, from the index `first`. */
pk_status pk_column_append(pk_column *column, const pk_column *more, size_t first, size_t count);

/* Cell by cell. `sign` is one of + - * /, which give an empty cell if either is or the divisor is
 * 0; or |, which gives the first that is not empty. */
pk_status pk_column_combine(pk_column *result, char sign, pk_operand a, pk_operand b, size_t count);

/* The cell at each of `places`. */
pk_status pk_column_gather(pk_column *result, const pk_column *column, const pk_column *places);

/* Each cell, as many times as `counts` says. Gives up past `most` cells. */
pk_status pk_column_spread(pk_column *result, const pk_column *column, const pk_column *counts,
                           size_t most);

/* `column` has a cell for each entry of a tree. Keeps those of the entries at the places `wanted`
 * and of their ancestors, and empties the rest. A root's parent is empty or 0. */
pk_status pk_column_keep_paths(pk_column *result, const pk_column *column, const pk_column *parents,
                               const pk_column *wanted, pk_pool *scratch);

/* The places of the cells that are not empty. */
pk_status pk_column_where(pk_column *result, const pk_column *column);

/* The sum of each cell and those before it. */
pk_status pk_column_sums(pk_column *result, const pk_column *column);
pk_status pk_column_sum(const pk_column *column, pk_number *sum);

/* The first place of the largest or the smallest cell; 0 if all are empty. */
size_t pk_column_extreme(const pk_column *column, bool wants_largest);

/* The places of the cells, smallest first and empty last. Equal cells keep their order. */
pk_status pk_column_order(pk_column *result, const pk_column *column, pk_pool *scratch);

/* The distinct values in order of arrival, and for each cell the place of its value among them. */
pk_status pk_column_distinct(pk_column *values, pk_column *places, const pk_column *column,
                             pk_pool *scratch);

/* Most columns hold ids: integers from 0 to `*bound`, which is small enough to index an array. */
bool pk_column_holds_ids(const pk_column *column, size_t *bound);

/* Gives the first place of each number in such a column. */
pk_status pk_column_find_ids(pk_column *result, const pk_column *ids, const pk_column *numbers,
                             size_t bound, pk_pool *scratch);

/* For each of `count` groups, the sum of the amounts whose cell in `groups` is its place. */
pk_status pk_column_group(pk_column *sums, size_t count, const pk_column *groups,
                          pk_operand amounts);

#endif
