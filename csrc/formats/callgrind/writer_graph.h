/* A call graph with its inclusive costs in every event, as the whole numbers of 0 or more that the
 * callgrind format has. */
#ifndef PK_CALLGRIND_GRAPH_H
#define PK_CALLGRIND_GRAPH_H

#include "core/lines.h"
#include "core/whole.h"

/* Of the functions, the arcs, or the lines of calls. */
typedef struct {
  int64_t *totals;   /* those of one item lie side by side */
  bool *is_estimate; /* in some event, or not known */
} pk_event_totals;

/* Starts zeroed, but for the first five fields. */
typedef struct {
  const pk_profile *profile;
  const pk_whole_costs *events;
  const bool *waits; /* by event: see pk_graph_options */
  size_t event_count;
  bool is_estimated; /* every total is */

  pk_graph graph; /* of the first event */
  pk_table lines; /* likewise: see pk_lines */
  pk_event_totals function_totals, arc_totals, line_totals;
  pk_id *first_line, *next_line; /* by arc, and by line: where its calls were made, as a list */
  bool *needs_figures;           /* by function: a reader could not work them out from its calls */
} pk_callgrind_graph;

/* It must be freed whether or not this succeeds, and before the pool is. */
pk_status pk_callgrind_graph_fill(pk_callgrind_graph *g, pk_pool *pool);
void pk_callgrind_graph_free(pk_callgrind_graph *g);

static inline bool pk_is_counted(const pk_figures *figures) {
  return figures->flags & PK_HAS_CALLS && figures->calls > 0;
}

#endif
