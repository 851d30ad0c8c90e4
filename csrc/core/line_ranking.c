/* Lists the lines of core/lines.h, the hottest first. */
#include <stdlib.h>

#include "core/lines.h"

typedef struct {
  pk_number self, total;
  pk_id row;
} ranked;

static int hottest_first(const void *left, const void *right) {
  const ranked *a = left, *b = right;
  int order = pk_number_compare(b->self, a->self);
  order = order != 0 ? order : pk_number_compare(b->total, a->total);
  return order != 0 ? order : (a->row > b->row) - (a->row < b->row);
}

/* Lists the calls in order of arrival, or the lines that have a cost, hottest first. `order` has
 * room for twice `limit`, and one more. Gives how many there are in all. */
static size_t list_rows(const pk_lines *lines, ranked *order, size_t limit) {
  const pk_table *rows = &lines->rows;
  size_t count = 0, all = 0;
  for (pk_id row = 1; row <= rows->count; row++) {
    ranked r = {pk_table_get(rows, row, PK_LINE_SELF), pk_table_get(rows, row, PK_LINE_TOTAL), row};
    bool is_call = ((const pk_line *)rows->keys)[row].callee != 0;
    if (!lines->only_calls &&
        (is_call || (pk_number_is_zero(r.self) && pk_number_is_zero(r.total)))) {
      continue;
    }
    bool is_outranked = all++ > count && hottest_first(&r, &order[limit - 1]) > 0;
    order[count] = r;
    count += !is_outranked;
    if (count > 2 * limit) {
      qsort(order, count, sizeof *order, hottest_first);
      count = limit;
    }
  }
  qsort(order, lines->only_calls ? 0 : count, sizeof *order, hottest_first);
  return all;
}

static pk_status add_row(pk_column *results, const pk_profile *profile, const pk_table *rows,
                         ranked r) {
  pk_line key = ((const pk_line *)rows->keys)[r.row];
  pk_number calls = pk_table_get(rows, r.row, PK_LINE_CALLS);
  bool is_counted = !pk_number_is_zero(pk_table_get(rows, r.row, PK_LINE_IS_COUNTED));
  bool is_estimate = !pk_number_is_zero(pk_table_get(rows, r.row, PK_LINE_IS_ESTIMATE));
  PK_TRY(pk_column_add_id(&results[PK_LISTED_FUNCTION], key.at.function));
  PK_TRY(pk_column_add_id(&results[PK_LISTED_FILE], pk_location_file(profile, key.at)));
  PK_TRY(pk_column_add_id(&results[PK_LISTED_LINE], key.at.line));
  PK_TRY(pk_column_add_id(&results[PK_LISTED_CALLEE], key.callee));
  PK_TRY(pk_column_add(&results[PK_LISTED_SELF], &r.self));
  PK_TRY(pk_column_add(&results[PK_LISTED_TOTAL], &r.total));
  PK_TRY(pk_column_add(&results[PK_LISTED_CALLS], is_counted ? &calls : NULL));
  return pk_column_add_id(&results[PK_LISTED_ESTIMATED], is_estimate);
}

pk_status pk_lines_list(pk_column *results, size_t *all, const pk_lines *lines,
                        const pk_profile *profile, size_t limit, pk_pool *scratch) {
  ranked *order;
  limit = limit != 0 && limit < lines->rows.count && !lines->only_calls ? limit : lines->rows.count;
  PK_TRY(PK_TAKE(scratch, order, 2 * limit + 1));
  *all = list_rows(lines, order, limit);
  for (size_t i = 0; i < *all && i < limit; i++) {
    PK_TRY(add_row(results, profile, &lines->rows, order[i]));
  }
  return PK_OK;
}
