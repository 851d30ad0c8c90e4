#include "core/column.h"

#include <stdlib.h>

#include "core/table.h"

static bool is_empty(pk_value cell) {
  return cell.integer == PK_EMPTY;
}

/* Adding 0 turns -0, which would be an empty cell, into 0. */
static pk_value real_cell(double real) {
  return (pk_value){.real = real + 0.0};
}

static double real_of(pk_value cell, bool is_real) {
  return is_real ? cell.real : (double)cell.integer;
}

pk_status pk_column_make(pk_column *column, size_t count, bool is_real) {
  PK_TRY(count <= PK_MAX_CELLS ? PK_OK : PK_TOO_LARGE);
  PK_TRY(count < SIZE_MAX / sizeof(pk_value) ? PK_OK : PK_NO_MEMORY);
  pk_value *cells = malloc((count + 1) * sizeof *cells);
  PK_TRY(cells != NULL ? PK_OK : PK_NO_MEMORY);
  *column = (pk_column){cells, count, count, is_real};
  return PK_OK;
}

void pk_column_free(pk_column *column) {
  free(column->cells);
  *column = (pk_column){0};
}

static void convert_to_real(pk_value *cells, size_t count) {
  for (size_t i = 0; i < count; i++) {
    cells[i] = is_empty(cells[i]) ? cells[i] : real_cell((double)cells[i].integer);
  }
}

/* Adds cells at the end. Integers beside doubles become doubles. */
static pk_status add_cells(pk_column *column, const pk_value *cells, size_t count, bool are_real) {
  PK_TRY(count <= PK_MAX_CELLS - column->count
             ? PK_RESERVE(column->cells, column->capacity, column->count + count)
             : PK_TOO_LARGE);
  memcpy(column->cells + column->count, cells, count * sizeof *cells);
  if (are_real != column->is_real) {
    convert_to_real(column->cells + (are_real ? 0 : column->count),
                    are_real ? column->count : count);
    column->is_real = true;
  }
  column->count += count;
  return PK_OK;
}

pk_status pk_column_add_slowly(pk_column *column, const pk_number *number) {
  if (number == NULL) {
    return add_cells(column, &(pk_value){PK_EMPTY}, 1, false);
  }
  pk_value cell = number->is_real ? real_cell(number->value.real) : number->value;
  return is_empty(cell) ? PK_OVERFLOW : add_cells(column, &cell, 1, number->is_real);
}

pk_status pk_column_append(pk_column *column, const pk_column *more, size_t first, size_t count) {
  return count > 0 ? add_cells(column, more->cells + first, count, more->is_real) : PK_OK;
}

/* These two give false on overflow. */
PK_INLINE bool combine_integers(char sign, int64_t a, int64_t b, pk_value *result) {
  bool overflows = sign == '+'   ? __builtin_add_overflow(a, b, &result->integer)
                   : sign == '-' ? __builtin_sub_overflow(a, b, &result->integer)
                                 : __builtin_mul_overflow(a, b, &result->integer);
  return !overflows && !is_empty(*result);
}

PK_INLINE bool combine_reals(char sign, double a, double b, pk_value *result) {
  *result = real_cell(sign == '+' ? a + b : sign == '-' ? a - b : sign == '*' ? a * b : a / b);
  return isfinite(result->real);
}

/* An operand's cells as the loop reads them: a constant is one cell, with a step of 0. */
typedef struct {
  const pk_value *cells;
  size_t step;
  bool is_real;
} stream;

static stream stream_of(const pk_operand *operand) {
  bool is_constant = operand->cells == NULL;
  return (stream){is_constant ? &operand->constant : operand->cells, !is_constant,
                  operand->is_real};
}

/* Inline, so that each sign and type has a loop with no other branches. */
PK_INLINE bool combine(pk_value *to, size_t count, char sign, bool is_real, stream a, stream b) {
  bool fits = true;
  for (const pk_value *end = to + count; to < end; to++, a.cells += a.step, b.cells += b.step) {
    pk_value x = *a.cells, y = *b.cells;
    if (sign == '|') {
      *to = is_empty(x) ? y : x;
      convert_to_real(to, is_real && !(is_empty(x) ? b.is_real : a.is_real));
    } else if (is_empty(x) || is_empty(y) || (sign == '/' && y.integer == 0)) {
      to->integer = PK_EMPTY;
    } else if (is_real) {
      fits &= combine_reals(sign, real_of(x, a.is_real), real_of(y, b.is_real), to);
    } else {
      fits &= combine_integers(sign, x.integer, y.integer, to);
    }
  }
  return fits;
}

pk_status pk_column_combine(pk_column *result, char sign, pk_operand a, pk_operand b,
                            size_t count) {
  PK_TRY(pk_column_make(result, count, a.is_real || b.is_real || sign == '/'));
  stream x = stream_of(&a), y = stream_of(&b);
  bool fits = result->is_real ? combine(result->cells, count, sign, true, x, y)
              : sign == '+'   ? combine(result->cells, count, '+', false, x, y)
              : sign == '-'   ? combine(result->cells, count, '-', false, x, y)
              : sign == '*'   ? combine(result->cells, count, '*', false, x, y)
                              : combine(result->cells, count, '|', false, x, y);
  return fits ? PK_OK : PK_OVERFLOW;
}

/* A cell as a whole number from 0 to `most`; otherwise more than `most`. */
PK_INLINE uint64_t whole_of(pk_value cell, bool is_real, size_t most) {
  if (!is_real) {
    return (uint64_t)cell.integer;
  }
  bool fits = cell.real >= 0 && cell.real <= (double)most && cell.real == floor(cell.real);
  return fits ? (uint64_t)cell.real : UINT64_MAX;
}

/* The same, with 0 for an empty cell. */
PK_INLINE uint64_t whole_or_zero(const pk_column *column, size_t index, size_t most) {
  return is_empty(column->cells[index]) ? 0 : whole_of(column->cells[index], column->is_real, most);
}

pk_status pk_column_gather(pk_column *result, const pk_column *column, const pk_column *places) {
  PK_TRY(pk_column_make(result, places->count, column->is_real));
  const pk_column from = *column, at = *places;
  pk_value *to = result->cells;
  for (size_t i = 0; i < at.count; i++) {
    uint64_t index = whole_of(at.cells[i], at.is_real, from.count) - 1;
    if (index < from.count) {
      to[i] = from.cells[index];
    } else if (is_empty(at.cells[i])) {
      to[i] = at.cells[i];
    } else {
      return PK_BAD_PLACE;
    }
  }
  return PK_OK;
}

pk_status pk_column_spread(pk_column *result, const pk_column *column, const pk_column *counts,
                           size_t most) {
  size_t total = 0;
  for (size_t i = 0; i < counts->count; i++) {
    uint64_t times = whole_or_zero(counts, i, INT32_MAX);
    PK_TRY(times > INT32_MAX ? PK_BAD_COUNT : times > most - total ? PK_TOO_LARGE : PK_OK);
    total += (size_t)times;
  }
  PK_TRY(pk_column_make(result, total, column->is_real));
  pk_value *to = result->cells;
  for (size_t i = 0; i < counts->count; i++) {
    uint64_t times = whole_or_zero(counts, i, INT32_MAX);
    for (; times > 0; times--) {
      *to++ = column->cells[i];
    }
  }
  return PK_OK;
}

pk_status pk_column_keep_paths(pk_column *result, const pk_column *column, const pk_column *parents,
                               const pk_column *wanted, pk_pool *scratch) {
  size_t count = column->count;
  bool *is_kept;
  PK_TRY(PK_TAKE(scratch, is_kept, count + 1));
  PK_TRY(pk_column_make(result, count, column->is_real));
  is_kept[0] = true;
  for (size_t i = 0; i < wanted->count; i++) {
    uint64_t at = whole_or_zero(wanted, i, count);
    for (; at <= count && !is_kept[at]; at = whole_or_zero(parents, (size_t)at - 1, count)) {
      is_kept[at] = true;
    }
    PK_TRY(at <= count ? PK_OK : PK_BAD_PLACE);
  }
  for (size_t i = 0; i < count; i++) {
    result->cells[i].integer = is_kept[i + 1] ? column->cells[i].integer : PK_EMPTY;
  }
  return PK_OK;
}

pk_status pk_column_where(pk_column *result, const pk_column *column) {
  size_t count = 0;
  for (size_t i = 0; i < column->count; i++) {
    count += !is_empty(column->cells[i]);
  }
  PK_TRY(pk_column_make(result, count, false));
  for (size_t i = 0, found = 0; found < count; i++) {
    result->cells[found].integer = (int64_t)i + 1;
    found += !is_empty(column->cells[i]);
  }
  return PK_OK;
}

PK_INLINE bool accumulate(pk_value *sum, pk_value cell, bool is_real) {
  return is_empty(cell) || (is_real ? combine_reals('+', sum->real, cell.real, sum)
                                    : combine_integers('+', sum->integer, cell.integer, sum));
}

pk_status pk_column_sums(pk_column *result, const pk_column *column) {
  PK_TRY(pk_column_make(result, column->count, column->is_real));
  const pk_column from = *column;
  pk_value sum = {0}, *to = result->cells;
  for (size_t i = 0; i < from.count; i++) {
    PK_TRY(accumulate(&sum, from.cells[i], from.is_real) ? PK_OK : PK_OVERFLOW);
    to[i] = sum;
  }
  return PK_OK;
}

pk_status pk_column_sum(const pk_column *column, pk_number *sum) {
  pk_value total = {0};
  for (size_t i = 0; i < column->count; i++) {
    PK_TRY(accumulate(&total, column->cells[i], column->is_real) ? PK_OK : PK_OVERFLOW);
  }
  *sum = column->is_real ? pk_real(total.real) : pk_integer(total.integer);
  return PK_OK;
}

/* An integer that is ordered as the cell is. The bits of doubles already are, but for negative
 * ones. */
PK_INLINE int64_t sort_key(pk_value cell, bool is_real) {
  return is_real && cell.integer < 0 ? cell.integer ^ INT64_MAX : cell.integer;
}

/* A key that is highest for the wanted cell, and lowest for an empty one. Negating leaves that. */
PK_INLINE int64_t extreme_key(pk_value cell, bool is_real, bool wants_largest) {
  uint64_t key = (uint64_t)(is_empty(cell) ? PK_EMPTY : sort_key(cell, is_real));
  return (int64_t)(wants_largest ? key : 0 - key);
}

/* Only the best run is searched for the place, so the loop over the cells has no branch. */
PK_INLINE size_t find_extreme(const pk_column column, bool is_real, bool wants_largest) {
  enum { RUN = 64 };
  int64_t best = INT64_MIN;
  size_t place = 0;
  for (size_t first = 0; first < column.count; first += RUN) {
    int64_t before = best;
    for (size_t i = first, end = i + RUN < column.count ? i + RUN : column.count; i < end; i++) {
      int64_t key = extreme_key(column.cells[i], is_real, wants_largest);
      best = key > best ? key : best;
    }
    place = best > before ? first + 1 : place;
  }
  while (place != 0 && extreme_key(column.cells[place - 1], is_real, wants_largest) != best) {
    place++;
  }
  return place;
}

size_t pk_column_extreme(const pk_column *column, bool wants_largest) {
  return column->is_real ? find_extreme(*column, true, wants_largest)
         : wants_largest ? find_extreme(*column, false, true)
                         : find_extreme(*column, false, false);
}

typedef struct {
  int64_t key;
  pk_id place;
} sorted_cell;

/* Merges two sorted runs that lie side by side. Only where they overlap do cells move, so samples
 * that are nearly in order of time cost little. */
static void merge_runs(sorted_cell *cells, size_t first, size_t middle, size_t end,
                       sorted_cell *spare) {
  size_t start = middle;
  while (start > first && cells[start - 1].key > cells[middle].key) {
    start--;
  }
  size_t count = middle - start, left = 0, right = middle;
  memcpy(spare, cells + start, count * sizeof *cells);
  for (size_t to = start; left < count; to++) {
    cells[to] = right < end && cells[right].key < spare[left].key ? cells[right++] : spare[left++];
  }
}

pk_status pk_column_order(pk_column *result, const pk_column *column, pk_pool *scratch) {
  sorted_cell *cells, *spare;
  size_t count = 0;
  PK_TRY(PK_TAKE(scratch, cells, column->count));
  PK_TRY(PK_TAKE(scratch, spare, column->count));
  PK_TRY(pk_column_make(result, column->count, false));
  for (size_t i = 0; i < column->count; i++) {
    if (!is_empty(column->cells[i])) {
      cells[count++] = (sorted_cell){sort_key(column->cells[i], column->is_real), (pk_id)i + 1};
    }
  }
  for (size_t run = 1; run < count; run *= 2) {
    for (size_t first = 0; first + run < count; first += 2 * run) {
      merge_runs(cells, first, first + run, count - first < 2 * run ? count : first + 2 * run,
                 spare);
    }
  }
  for (size_t i = 0; i < count; i++) {
    result->cells[i].integer = cells[i].place;
  }
  for (size_t i = 0; count < column->count; i++) {
    result->cells[count].integer = (int64_t)i + 1;
    count += is_empty(column->cells[i]);
  }
  return PK_OK;
}

bool pk_column_holds_ids(const pk_column *column, size_t *bound) {
  uint64_t bits = 0; /* at least the largest id, and under twice that */
  for (size_t i = 0; i < column->count; i++) {
    bits |= is_empty(column->cells[i]) ? 0 : (uint64_t)column->cells[i].integer;
  }
  *bound = (size_t)bits;
  return !column->is_real && bits / 16 <= column->count;
}

static pk_status distinct_ids(pk_column *values, pk_value *places, const pk_column column,
                              size_t bound, pk_pool *scratch) {
  pk_id *known;
  PK_TRY(PK_TAKE(scratch, known, bound + 1));
  for (size_t i = 0; i < column.count; i++) {
    int64_t id = column.cells[i].integer;
    if (id == PK_EMPTY) {
      places[i].integer = PK_EMPTY;
      continue;
    }
    if (known[id] == 0) {
      PK_TRY(pk_column_add_integer(values, id));
      known[id] = (pk_id)values->count;
    }
    places[i].integer = known[id];
  }
  return PK_OK;
}

static pk_status distinct_cells(pk_table *known, pk_value *places, const pk_column *column) {
  for (size_t i = 0; i < column->count; i++) {
    pk_id place = 0;
    PK_TRY(is_empty(column->cells[i])
               ? PK_OK
               : pk_table_intern(known, &column->cells[i], sizeof(pk_value), &place));
    places[i].integer = place != 0 ? place : PK_EMPTY;
  }
  return PK_OK;
}

pk_status pk_column_distinct(pk_column *values, pk_column *places, const pk_column *column,
                             pk_pool *scratch) {
  PK_TRY(pk_column_make(places, column->count, false));
  size_t bound;
  if (pk_column_holds_ids(column, &bound)) {
    return distinct_ids(values, places->cells, *column, bound, scratch);
  }
  pk_table known = {0};
  pk_status status = distinct_cells(&known, places->cells, column);
  if (status == PK_OK && known.count > 0) {
    status = add_cells(values, (const pk_value *)known.keys + 1, known.count, column->is_real);
  }
  pk_table_free(&known);
  return status;
}

pk_status pk_column_find_ids(pk_column *result, const pk_column *ids, const pk_column *numbers,
                             size_t bound, pk_pool *scratch) {
  pk_id *first;
  PK_TRY(PK_TAKE(scratch, first, bound + 1));
  PK_TRY(pk_column_make(result, numbers->count, false));
  for (size_t place = ids->count; place > 0; place--) {
    if (!is_empty(ids->cells[place - 1])) {
      first[ids->cells[place - 1].integer] = (pk_id)place;
    }
  }
  for (size_t i = 0; i < numbers->count; i++) {
    uint64_t id = whole_of(numbers->cells[i], numbers->is_real, bound);
    bool is_found = !is_empty(numbers->cells[i]) && id <= bound && first[id] != 0;
    result->cells[i].integer = is_found ? first[id] : PK_EMPTY;
  }
  return PK_OK;
}

/* Inline, so that integers have a loop of their own. */
PK_INLINE pk_status add_by_group(pk_value *sums, size_t count, pk_column groups, stream amounts) {
  for (size_t i = 0; i < groups.count; i++, amounts.cells += amounts.step) {
    uint64_t index = whole_of(groups.cells[i], groups.is_real, count) - 1;
    if (index < count) {
      PK_TRY(accumulate(&sums[index], *amounts.cells, amounts.is_real) ? PK_OK : PK_OVERFLOW);
    } else if (!is_empty(groups.cells[i])) {
      return PK_BAD_PLACE;
    }
  }
  return PK_OK;
}

pk_status pk_column_group(pk_column *sums, size_t count, const pk_column *groups,
                          pk_operand amounts) {
  PK_TRY(pk_column_make(sums, count, amounts.is_real));
  memset(sums->cells, 0, count * sizeof *sums->cells);
  stream from = stream_of(&amounts);
  if (groups->is_real || from.is_real) {
    return add_by_group(sums->cells, count, *groups, from);
  }
  return add_by_group(sums->cells, count, (pk_column){groups->cells, groups->count, 0, false},
                      (stream){from.cells, from.step, false});
}
