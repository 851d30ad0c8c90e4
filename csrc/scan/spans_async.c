/* Async spans. Among the marks of one key, an end closes the innermost open span of its function,
 * and a span is the child of the innermost one that covers it. */
#include "scan/spans.h"

#include <stdlib.h>

/* An end looks through so many open spans, which keeps the time linear. */
enum { MOST_SEARCHED = 200 };

/* Places of marks, from 1. */
typedef struct {
  pk_id innermost, last;
} key_state;

pk_status pk_spans_add_async(pk_spans *s, pk_profile *profile, pk_async_mark mark, int64_t key,
                             pk_text arguments) {
  pk_when when;
  if (pk_spans_when(s, mark.time, mark.time, &when)) {
    pk_spans_cover(profile, when);
  }
  if (profile->skips_spans) {
    return PK_OK;
  }
  if (s->async_count >= profile->byte_limit / sizeof mark || s->async_count == PK_MAX_RANK) {
    return PK_TOO_LARGE;
  }
  PK_TRY(pk_table_intern(&s->keys, &key, sizeof key, &mark.key));
  PK_TRY(PK_RESERVE(s->async, s->async_capacity, s->async_count + 1));
  mark.span.rank = s->async_count & PK_MAX_RANK;
  mark.span.end = PK_UNCLOSED;
  s->async[s->async_count++] = mark;
  return pk_spans_hold_arguments(s, profile, &s->async[s->async_count - 1].span, arguments);
}

static int earliest_first(const void *left, const void *right) {
  const pk_async_mark *a = left, *b = right;
  if (a->time != b->time) {
    return a->time < b->time ? -1 : 1;
  }
  return (a->span.rank > b->span.rank) - (a->span.rank < b->span.rank);
}

static void close_step(pk_spans *s, key_state *key, int64_t time) {
  pk_async_mark *open = key->innermost != 0 ? &s->async[key->innermost - 1] : NULL;
  if (open != NULL && open->edge == PK_ASYNC_STEP) {
    open->span.end = time;
    key->innermost = open->outer;
  }
}

static void close_span(pk_spans *s, key_state *key, pk_id place) {
  pk_async_mark *end = &s->async[place - 1];
  pk_id function = pk_span_function(s, end->span), *link = &key->innermost;
  for (int searched = 0; *link != 0 && searched < MOST_SEARCHED; searched++) {
    pk_async_mark *open = &s->async[*link - 1];
    if (function == 0 || function == pk_span_function(s, open->span)) {
      open->partner = place;
      open->span.end = end->span.end = end->time;
      end->span.start = open->time;
      *link = open->outer;
      return;
    }
    link = &open->outer;
  }
}

static void pair_mark(pk_spans *s, key_state *key, pk_id place) {
  pk_async_mark *mark = &s->async[place - 1];
  mark->span.start = mark->time;
  mark->span.end = mark->edge == PK_ASYNC_MOMENT ? mark->time : PK_UNCLOSED;
  mark->partner = 0;
  if (mark->edge == PK_ASYNC_END || mark->edge == PK_ASYNC_STEP) {
    close_step(s, key, mark->time);
  }
  if (mark->edge == PK_ASYNC_END) {
    close_span(s, key, place);
  } else if (mark->edge == PK_ASYNC_STEP_END && key->innermost != 0) {
    mark->span.start = s->async[key->last - 1].time;
    mark->span.end = mark->time;
  } else if (mark->edge == PK_ASYNC_BEGIN || (mark->edge == PK_ASYNC_STEP && key->innermost != 0)) {
    mark->outer = key->innermost;
    key->innermost = place;
  }
  key->last = place;
}

pk_status pk_spans_pair_async(pk_spans *s) {
  for (size_t i = 1; i < s->async_count; i++) {
    if (s->async[i - 1].time > s->async[i].time) {
      qsort(s->async, s->async_count, sizeof *s->async, earliest_first);
      break;
    }
  }
  key_state *keys = calloc(s->keys.count + 1, sizeof *keys);
  PK_TRY(keys != NULL ? PK_OK : PK_NO_MEMORY);
  for (pk_id place = 1; place <= s->async_count; place++) {
    pair_mark(s, &keys[s->async[place - 1].key], place);
  }
  free(keys);
  return PK_OK;
}

/* As with the spans of a track, a span's rank is now its depth. */
static pk_status write_span(pk_spans *s, pk_profile *profile, pk_id *innermost, pk_id place) {
  pk_async_mark *mark = &s->async[place - 1];
  const pk_async_mark *parent = NULL;
  while (*innermost != 0 && parent == NULL) {
    const pk_async_mark *open = &s->async[*innermost - 1];
    if (open->span.end >= mark->span.end && (open->partner == 0 || open->partner > place) &&
        (open->partner != 0 || open->span.end > mark->span.start)) {
      parent = open;
    } else {
      *innermost = open->outer;
    }
  }
  mark->outer = *innermost;
  *innermost = place;
  mark->span.rank = (parent != NULL ? parent->span.rank + 1U : 0) & PK_MAX_RANK;
  PK_TRY(mark->span.rank < PK_MAX_DEPTH ? PK_OK : PK_TOO_DEEP);
  if (mark->partner != 0) {
    pk_spans_join_arguments(s, &mark->span, s->async[mark->partner - 1].span);
  }
  PK_TRY(pk_profile_add_node(profile, parent != NULL ? parent->node : 0,
                             pk_span_function(s, mark->span), &mark->node));
  return pk_spans_keep(s, profile, mark->span, mark->node, s->tracks[mark->track - 1].labels);
}

pk_status pk_spans_write_async(pk_spans *s, pk_profile *profile) {
  PK_TRY(pk_spans_pair_async(s));
  pk_id *innermost = calloc(s->keys.count + 1, sizeof *innermost);
  pk_status status = innermost != NULL ? PK_OK : PK_NO_MEMORY;
  for (pk_id place = 1; place <= s->async_count && status == PK_OK; place++) {
    const pk_async_mark *mark = &s->async[place - 1];
    if (mark->span.end == PK_UNCLOSED) {
      s->faults.unpaired++;
    } else if (mark->edge != PK_ASYNC_END) {
      status = write_span(s, profile, &innermost[mark->key], place);
    }
  }
  free(innermost);
  return status;
}
