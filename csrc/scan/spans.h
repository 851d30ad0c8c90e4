/* Collects spans of time in any order, then nests those of each track into the stack tree.
 *
 * A span comes whole, or as a beginning and an end that pair up like brackets in order of time,
 * then of arrival. Of two that start together the longer is the parent; if they also end together,
 * a pair encloses a whole span, and otherwise the first to arrive encloses the other. */
#ifndef PK_SPANS_H
#define PK_SPANS_H

#include "core/writer.h"
#include "scan/buffer.h"

#define PK_UNCLOSED INT64_MAX

typedef struct {
  int64_t start, end;
  pk_id function; /* may be 0 in the mark of an end; where spans are kept, an id in `details` */
  unsigned is_end : 1;
  unsigned rank : 31; /* its place in order of arrival; once marks are paired, their depth */
} pk_pending_span;

typedef struct {
  pk_pending_span *items;
  size_t count, capacity;
} pk_span_list;

typedef struct {
  pk_span_list whole, marks;
} pk_track;

/* What did not nest. */
typedef struct {
  int64_t stray;       /* ends with no beginning, left out */
  int64_t misnamed;    /* ends that name another function than the beginning that they close */
  int64_t unclosed;    /* spans with no end, which last as long as they can */
  int64_t overlapping; /* spans that outlast their parents, cut short */
  pk_number cut;       /* by this much in all */
} pk_span_faults;

typedef struct {
  int64_t since, end; /* it has had no child since */
  pk_row row;
  pk_id node;
  uint32_t depth; /* among pairs; 0 for a whole span */
} pk_open_span;

/* Only spans that are kept whole have arguments, so the rest take no room for them. */
typedef struct {
  pk_id function, arguments;
} pk_span_detail;

/* Starts zeroed. */
typedef struct {
  bool has_details;
  pk_table details;
  pk_strings arguments;
  pk_buffer joined;
  pk_track *tracks;
  size_t track_count, track_capacity;
  size_t count;
  int64_t latest;
  int64_t nanoseconds; /* in one unit of their times; 0 if that is no unit of time */
  pk_open_span *stack;
  size_t stack_capacity;
  pk_span_faults faults;
} pk_spans;

pk_status pk_spans_add_track(pk_spans *spans);

/* Adds to one of a track's lists. A mark, like a span that never ends, ends at PK_UNCLOSED. */
pk_status pk_spans_add(pk_spans *spans, pk_span_list *list, pk_pending_span span, pk_text arguments,
                       size_t byte_limit);

/* Charges each span's call, and its time outside its children, keeps it whole, and empties the
 * track. */
pk_status pk_spans_nest(pk_spans *spans, pk_track *track, pk_profile *profile, pk_id labels);

void pk_spans_free(pk_spans *spans);

#endif
