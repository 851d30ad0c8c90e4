#include "scan/spans.h"

#include <stdlib.h>

pk_status pk_spans_add_track(pk_spans *spans) {
  PK_TRY(PK_RESERVE(spans->tracks, spans->track_capacity, spans->track_count + 1));
  spans->tracks[spans->track_count++] = (pk_track){0};
  return PK_OK;
}

pk_status pk_spans_add(pk_spans *spans, const pk_profile *profile, pk_span_list *list,
                       pk_pending_span span, pk_text arguments) {
  if (spans->count >= profile->byte_limit / sizeof span || list->count == PK_MAX_RANK) {
    return PK_TOO_LARGE;
  }
  PK_TRY(PK_RESERVE(list->items, list->capacity, list->count + 1));
  span.rank = list->count & PK_MAX_RANK;
  list->items[list->count++] = span;
  int64_t time = span.end == PK_UNCLOSED ? span.start : span.end;
  spans->latest = spans->count++ == 0 || time > spans->latest ? time : spans->latest;
  return arguments.size == 0
             ? PK_OK
             : pk_spans_hold_arguments(spans, profile, &list->items[list->count - 1], arguments);
}

static int parents_first(const void *left, const void *right) {
  const pk_pending_span *a = left, *b = right;
  if (a->start != b->start) {
    return a->start < b->start ? -1 : 1;
  }
  return a->end != b->end ? (a->end > b->end ? -1 : 1) : (a->rank > b->rank) - (a->rank < b->rank);
}

/* Most lists are in order already, and qsort may take a copy. */
void pk_spans_sort(pk_span_list *list) {
  for (size_t i = 1; i < list->count; i++) {
    if (parents_first(&list->items[i - 1], &list->items[i]) > 0) {
      qsort(list->items, list->count, sizeof *list->items, parents_first);
      return;
    }
  }
}

/* Leaves the beginnings, each with its end and depth. While one is open, its `end` links to the one
 * around it, counting from 1. */
static void pair_marks(pk_spans *spans, pk_span_list *marks) {
  size_t count = 0, open = 0;
  uint32_t depth = 0;
  for (size_t i = 0; i < marks->count || open > 0; i++) {
    pk_pending_span mark = i < marks->count
                               ? marks->items[i]
                               : (pk_pending_span){.start = PK_UNCLOSED, .is_end = true};
    if (!mark.is_end) {
      mark.end = (int64_t)open;
      mark.rank = ++depth & PK_MAX_RANK;
      marks->items[count++] = mark;
      open = count;
    } else if (open > 0) {
      pk_pending_span *closed = &marks->items[open - 1];
      open = (size_t)closed->end;
      closed->end = mark.start;
      pk_id function = pk_span_function(spans, mark);
      spans->faults.misnamed += function != 0 && function != pk_span_function(spans, *closed);
      pk_spans_join_arguments(spans, closed, mark);
      depth--;
    } else {
      spans->faults.stray++;
    }
  }
  marks->count = count;
}

/* A pair that takes no time goes first, as it may belong to a pair that ends just then. */
static bool goes_first(const pk_pending_span *pair, const pk_pending_span *whole) {
  return pair->start != whole->start ? pair->start < whole->start
                                     : pair->end >= whole->end || pair->end == pair->start;
}

/* Takes the next of both lists. The rank of a whole span is 0. */
static pk_pending_span take_next(const pk_track *track, size_t *pairs, size_t *wholes) {
  if (*wholes == track->whole.count ||
      (*pairs < track->marks.count &&
       goes_first(&track->marks.items[*pairs], &track->whole.items[*wholes]))) {
    return track->marks.items[(*pairs)++];
  }
  pk_pending_span span = track->whole.items[(*wholes)++];
  span.rank = 0;
  return span;
}

/* At the moment that a span ends, only the order of marks can put another inside it. */
static bool encloses(pk_open_span open, pk_pending_span span) {
  return span.start < open.end ||
         (open.depth > 0 && span.rank > open.depth && span.end <= open.end);
}

bool pk_spans_when(const pk_spans *s, int64_t start, int64_t end, pk_when *when) {
  if (s->nanoseconds == 0 || start <= -PK_MAX_TIME / s->nanoseconds ||
      end >= PK_MAX_TIME / s->nanoseconds) {
    return false;
  }
  *when = (pk_when){start * s->nanoseconds, (end - start) * s->nanoseconds};
  return true;
}

static pk_status write_span(const pk_spans *s, pk_profile *profile, pk_row row, size_t column,
                            int64_t start, int64_t end) {
  pk_when when;
  pk_number amount = pk_integer(column == PK_CALLS ? 1 : end - start);
  return pk_write_event(profile, row, column, amount,
                        pk_spans_when(s, start, end, &when) ? &when : NULL);
}

/* Writes the time from a span's last child to its end. */
static pk_status close_span(const pk_spans *s, pk_profile *profile, pk_open_span open) {
  return write_span(s, profile, open.row, PK_SELF(0), open.since, open.end);
}

static pk_status nest(pk_spans *s, const pk_track *track, pk_profile *profile) {
  size_t pairs = 0, wholes = 0, depth = 0;
  pk_id labels = track->labels;
  while (pairs < track->marks.count || wholes < track->whole.count) {
    pk_pending_span span = take_next(track, &pairs, &wholes);
    bool is_unclosed = span.end == PK_UNCLOSED;
    s->faults.unclosed += is_unclosed;
    span.end = is_unclosed ? s->latest : span.end;
    while (depth > 0 && !encloses(s->stack[depth - 1], span)) {
      PK_TRY(close_span(s, profile, s->stack[--depth]));
    }
    pk_open_span parent = depth > 0 ? s->stack[depth - 1] : (pk_open_span){.end = span.end};
    if (span.end > parent.end && !is_unclosed) {
      s->faults.overlapping++;
      s->faults.cut = pk_number_add(s->faults.cut, pk_integer(span.end - parent.end));
    }
    pk_open_span open = {.end = span.end < parent.end ? span.end : parent.end, .depth = span.rank};
    open.since = span.start;
    PK_TRY(depth < PK_MAX_DEPTH ? PK_RESERVE(s->stack, s->stack_capacity, depth + 1) : PK_TOO_DEEP);
    PK_TRY(pk_profile_add_node(profile, parent.node, pk_span_function(s, span), &open.node));
    span.end = open.end;
    if (!profile->skips_spans || !profile->has_spans) { /* otherwise its costs say all */
      PK_TRY(pk_spans_keep(s, profile, span, open.node, labels));
    }
    PK_TRY(pk_write_sample(profile, (pk_sample){.node = open.node, .labels = labels}, &open.row));
    PK_TRY(write_span(s, profile, open.row, PK_CALLS, span.start, span.start));
    if (depth > 0) {
      PK_TRY(write_span(s, profile, parent.row, PK_SELF(0), parent.since, span.start));
      s->stack[depth - 1].since = open.end;
    }
    s->stack[depth++] = open;
  }
  while (depth > 0) {
    PK_TRY(close_span(s, profile, s->stack[--depth]));
  }
  return PK_OK;
}

static void empty(pk_track *track) {
  free(track->whole.items);
  free(track->marks.items);
  *track = (pk_track){.labels = track->labels};
}

pk_status pk_spans_finish(pk_spans *spans, pk_profile *profile) {
  for (size_t i = 0; i < spans->track_count; i++) {
    pk_track *track = &spans->tracks[i];
    pk_spans_sort(&track->whole);
    pk_spans_sort(&track->marks);
    pair_marks(spans, &track->marks);
    pk_status status = nest(spans, track, profile);
    empty(track);
    PK_TRY(status);
  }
  PK_TRY(pk_spans_write_async(spans, profile));
  pk_when least;
  if (pk_spans_when(spans, 0, spans->least, &least) && least.duration > profile->spans.least) {
    profile->spans.least = least.duration;
  }
  return PK_OK;
}

void pk_spans_free(pk_spans *spans) {
  for (size_t i = 0; i < spans->track_count; i++) {
    empty(&spans->tracks[i]);
  }
  free(spans->tracks);
  free(spans->stack);
  free(spans->joined.bytes);
  free(spans->async);
  free(spans->records);
  pk_table_free(&spans->keys);
  *spans = (pk_spans){0};
}
