/* One metric's figures for each source line, and for the calls that were made from each. */
#ifndef PK_CORE_LINES_H
#define PK_CORE_LINES_H

#include "core/column.h"
#include "core/graph.h"

/* A line of a function or, with a callee, the calls to that from the line. */
typedef struct {
  pk_location at;
  pk_id callee;
} pk_line;

/* The columns. A line's total is its self cost and its calls, and counts recursion once. */
enum { PK_LINE_SELF, PK_LINE_TOTAL, PK_LINE_CALLS, PK_LINE_IS_COUNTED, PK_LINE_IS_ESTIMATE };

typedef struct {
  size_t metric;
  bool only_calls;       /* there are then no rows of the lines themselves */
  const bool *wanted;    /* by function */
  const pk_graph *graph; /* with arcs; needed if the profile is a graph with lines of calls */
  pk_table rows;         /* of pk_line, in an order that is the same for every metric */
  pk_table *known;       /* those of another metric, if any, which save most lookups */
  pk_number unplaced;    /* the wanted functions' self cost that has no line */
} pk_lines;

/* `rows` must be freed whether or not this succeeds. */
pk_status pk_lines_fill(pk_lines *lines, const pk_profile *profile, pk_pool *scratch);

/* The filled rows as columns: the calls in order of arrival, or else the `limit` hottest lines, or
 * all for 0. `all` is how many there are without the limit. */
enum {
  PK_LISTED_FUNCTION,
  PK_LISTED_FILE,
  PK_LISTED_LINE,
  PK_LISTED_CALLEE,
  PK_LISTED_SELF,
  PK_LISTED_TOTAL,
  PK_LISTED_CALLS,
  PK_LISTED_ESTIMATED,
  PK_LISTED_COLUMNS
};
pk_status pk_lines_list(pk_column *results, size_t *all, const pk_lines *lines,
                        const pk_profile *profile, size_t limit, pk_pool *scratch);

#endif
