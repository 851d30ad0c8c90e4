/* Collects spans of time in any order, then nests those of each track into the stack tree.
 *
 * A span comes whole, or as a beginning and an end that pair up like brackets in order of time,
 * then of arrival. Of two that start together the longer is the parent; if they also end together,
 * a pair encloses a whole span, and otherwise the first to arrive encloses the other.
 *
 * Async spans belong to no thread's stack. Their marks pair up by a key, and they add no cost. */
#ifndef PK_SPANS_H
#define PK_SPANS_H

#include "core/writer.h"
#include "scan/buffer.h"

#define PK_UNCLOSED INT64_MAX

enum { PK_MAX_RANK = (1 << 29) - 1 };

typedef struct {
  int64_t start, end;
  pk_id function; /* may be 0 in the mark of an end; with arguments, the place of their record */
  unsigned is_end : 1;
  unsigned has_arguments : 1;
  unsigned lost_arguments : 1; /* there was no room for them */
  unsigned rank : 29; /* its place in order of arrival; once marks are paired, their depth */
} pk_pending_span;

typedef struct {
  pk_pending_span *items;
  size_t count, capacity;
} pk_span_list;

typedef struct {
  pk_span_list whole, marks;
  pk_id labels;
} pk_track;

typedef enum {
  PK_ASYNC_STEP_END = -2, /* of a step that began at its key's last mark */
  PK_ASYNC_END,
  PK_ASYNC_MOMENT,
  PK_ASYNC_BEGIN,
  PK_ASYNC_STEP /* which lasts until its key's next step or end */
} pk_async_edge;

typedef struct {
  pk_pending_span span;
  int64_t time;
  pk_id key, track;
  pk_id partner; /* the place of the mark that ends it, from 1 */
  pk_id outer;   /* that of the open span around it */
  pk_id node;
  pk_async_edge edge;
} pk_async_mark;

/* What did not nest, or did not fit. */
typedef struct {
  int64_t stray;       /* ends with no beginning, left out */
  int64_t misnamed;    /* ends that name another function than the beginning that they close */
  int64_t unclosed;    /* spans with no end, which last as long as they can */
  int64_t overlapping; /* spans that outlast their parents, cut short */
  pk_number cut;       /* by this much in all */
  int64_t unpaired;    /* async marks that lack their other end, left out */
  int64_t bare;        /* spans that lost their arguments, and then proved long enough to keep */
} pk_span_faults;

typedef struct {
  int64_t since, end; /* it has had no child since */
  pk_row row;
  pk_id node;
  uint32_t depth; /* among pairs; 0 for a whole span */
} pk_open_span;

/* Starts zeroed. */
typedef struct {
  pk_track *tracks;
  size_t track_count, track_capacity;
  size_t count;
  int64_t latest;
  int64_t nanoseconds; /* in one unit of their times; 0 if that is no unit of time */
  pk_open_span *stack;
  size_t stack_capacity;
  pk_span_faults faults;

  pk_async_mark *async;
  size_t async_count, async_capacity;
  pk_table keys;

  uint32_t *records; /* of arguments, end to end */
  size_t record_words, record_capacity;
  int64_t least; /* only spans that seemed shorter than this have lost their arguments */
  pk_buffer joined;
} pk_spans;

pk_status pk_spans_add_track(pk_spans *spans);

/* Adds to one of a track's lists. A mark, like a span that never ends, ends at PK_UNCLOSED. */
pk_status pk_spans_add(pk_spans *spans, const pk_profile *profile, pk_span_list *list,
                       pk_pending_span span, pk_text arguments);

/* The mark has its function, time, track and edge. If the profile skips spans, it takes no room. */
pk_status pk_spans_add_async(pk_spans *spans, pk_profile *profile, pk_async_mark mark, int64_t key,
                             pk_text arguments);

/* Charges each span's call, and its time outside its children, keeps it whole, and empties the
 * tracks. */
pk_status pk_spans_finish(pk_spans *spans, pk_profile *profile);

void pk_spans_free(pk_spans *spans);

/* The rest is shared by spans.c, spans_async.c and spans_arguments.c. */

void pk_spans_sort(pk_span_list *list);

/* False where the spans' unit is no time, or the times do not fit in nanoseconds. */
bool pk_spans_when(const pk_spans *spans, int64_t start, int64_t end, pk_when *when);

/* Puts the async marks in order of time, and gives each span among them its start and its end. */
pk_status pk_spans_pair_async(pk_spans *spans);
pk_status pk_spans_write_async(pk_spans *spans, pk_profile *profile);

/* Holds the arguments of a span that is in its list. Past the profile's limit on spans, those of
 * the shorter spans are given up. */
pk_status pk_spans_hold_arguments(pk_spans *spans, const pk_profile *profile, pk_pending_span *span,
                                  pk_text arguments);

/* A pair has the arguments of both its marks. */
void pk_spans_join_arguments(pk_spans *spans, pk_pending_span *beginning, pk_pending_span end);

/* Keeps a span whole, with its arguments. */
pk_status pk_spans_keep(pk_spans *spans, pk_profile *profile, pk_pending_span span, pk_id node,
                        pk_id labels);

/* A span that is not kept still counts for the profile's duration. */
static inline void pk_spans_cover(pk_profile *profile, pk_when when) {
  profile->has_spans = true;
  pk_time_log_cover(&profile->log, when.time, when.time + when.duration);
}

static inline pk_id pk_span_function(const pk_spans *spans, pk_pending_span span) {
  return span.has_arguments ? spans->records[span.function] : span.function;
}

#endif
