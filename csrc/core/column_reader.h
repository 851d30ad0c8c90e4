/* A finished profile's tables, and its figures, as columns. Results start zeroed, and must be freed
 * even on failure. Where a cell is an id, it is empty for none; but a set of labels may be 0. */
#ifndef PK_COLUMN_READER_H
#define PK_COLUMN_READER_H

#include "core/column.h"
#include "core/graph.h"
#include "core/whole.h"

typedef enum {
  PK_NODE_PARENT,
  PK_NODE_FUNCTION,
  PK_NODE_LINE,
  PK_NODE_FILE,
  PK_NODE_DEPTH,
  PK_SAMPLE_NODE,
  PK_SAMPLE_FUNCTION,
  PK_SAMPLE_LINE,
  PK_SAMPLE_FILE,
  PK_SAMPLE_LABELS,
  PK_SAMPLE_CALLS,
  PK_SAMPLE_INSTRUCTION,
} pk_field;

/* A cell for each node, or for each sample. */
pk_status pk_read_field(pk_column *result, const pk_profile *profile, pk_field field);

/* A cell for each sample. `whole` may be NULL. */
pk_status pk_read_costs(pk_column *result, const pk_profile *profile, size_t metric,
                        const pk_whole_costs *whole);

/* The events of one column of the samples. Times count from the log's start. */
enum {
  PK_EVENT_TIME,
  PK_EVENT_DURATION,
  PK_EVENT_AMOUNT,
  PK_EVENT_SAMPLE,
  PK_EVENT_MERGED,
  PK_EVENT_COLUMNS
};
pk_status pk_read_events(pk_column *results, const pk_time_log *log, size_t column);

enum {
  PK_SPAN_TIME,
  PK_SPAN_DURATION,
  PK_SPAN_NODE,
  PK_SPAN_FUNCTION,
  PK_SPAN_LABELS,
  PK_SPAN_ARGUMENTS,
  PK_SPAN_COLUMNS
};
pk_status pk_read_spans(pk_column *results, const pk_profile *profile);

/* The figures of each function by its id, or of each arc. A mark is 1 or empty. */
enum {
  PK_FIGURE_CALLER,
  PK_FIGURE_CALLEE,
  PK_FIGURE_SELF,
  PK_FIGURE_TOTAL,
  PK_FIGURE_CALLS,
  PK_FIGURE_PRIMITIVE,
  PK_FIGURE_ESTIMATED,
  PK_FIGURE_SELF_ESTIMATED,
  PK_FIGURE_COLUMNS
};
pk_status pk_read_figures(pk_column *results, const pk_graph *graph, bool of_arcs);

#endif
