/* The arguments of spans that wait to be nested. A span with none takes no room for them. */
#include "scan/spans.h"

#include <stdlib.h>

/* The words of a record. MORE is the place of the record of a pair's end, from 1. */
enum { FUNCTION, SIZE, MORE, TEXT };

static size_t words_for(size_t size) {
  return TEXT + (size + sizeof(uint32_t) - 1) / sizeof(uint32_t);
}

static pk_text text_of(const uint32_t *record) {
  return (pk_text){(const char *)(record + TEXT), record[SIZE]};
}

typedef struct {
  pk_pending_span *span;
  int64_t duration; /* as far as is known; PK_UNCLOSED if it is not */
} holder;

typedef struct {
  holder *items;
  size_t count, capacity;
} holder_list;

static pk_status push(holder_list *list, pk_pending_span *span, int64_t start, int64_t end) {
  PK_TRY(PK_RESERVE(list->items, list->capacity, list->count + 1));
  list->items[list->count++] = (holder){span, end == PK_UNCLOSED ? end : end - start};
  return PK_OK;
}

static pk_status note(holder_list *list, pk_pending_span *span, int64_t start, int64_t end) {
  return span->has_arguments ? push(list, span, start, end) : PK_OK;
}

static pk_status note_track(holder_list *all, holder_list *open, pk_track *track) {
  for (size_t i = 0; i < track->whole.count; i++) {
    pk_pending_span *span = &track->whole.items[i];
    PK_TRY(note(all, span, span->start, span->end));
  }
  pk_spans_sort(&track->marks);
  for (size_t i = 0; i < track->marks.count; i++) {
    pk_pending_span *mark = &track->marks.items[i];
    if (mark->is_end && open->count > 0) {
      pk_pending_span *beginning = open->items[--open->count].span;
      PK_TRY(note(all, beginning, beginning->start, mark->start));
      PK_TRY(note(all, mark, beginning->start, mark->start));
    } else {
      PK_TRY(mark->is_end ? note(all, mark, 0, PK_UNCLOSED) : push(open, mark, 0, 0));
    }
  }
  while (open->count > 0) {
    PK_TRY(note(all, open->items[--open->count].span, 0, PK_UNCLOSED));
  }
  return PK_OK;
}

static pk_status note_all(pk_spans *s, holder_list *all, holder_list *open) {
  for (size_t i = 0; i < s->track_count; i++) {
    PK_TRY(note_track(all, open, &s->tracks[i]));
  }
  PK_TRY(pk_spans_pair_async(s));
  for (size_t i = 0; i < s->async_count; i++) {
    pk_pending_span *span = &s->async[i].span;
    PK_TRY(note(all, span, span->start, span->end));
  }
  return PK_OK;
}

static int longest_first(const void *left, const void *right) {
  const holder *a = left, *b = right;
  if (a->duration != b->duration) {
    return a->duration > b->duration ? -1 : 1;
  }
  return (a->span->function > b->span->function) - (a->span->function < b->span->function);
}

/* Keeps the records of the longest spans that fit in half the room. */
static pk_status keep_longest(pk_spans *s, holder_list *all) {
  size_t room = s->record_words / 2, used = 0;
  uint32_t *kept = malloc((room + 1) * sizeof *kept);
  PK_TRY(kept != NULL ? PK_OK : PK_NO_MEMORY);
  qsort(all->items, all->count, sizeof *all->items, longest_first);
  for (size_t i = 0; i < all->count; i++) {
    pk_pending_span *span = all->items[i].span;
    const uint32_t *record = s->records + span->function;
    size_t words = words_for(record[SIZE]);
    int64_t duration = all->items[i].duration;
    if (used + words <= room) {
      memcpy(kept + used, record, words * sizeof *kept);
      span->function = (pk_id)used;
      used += words;
    } else {
      span->function = record[FUNCTION];
      span->has_arguments = false;
      span->lost_arguments = true;
      s->least = duration != PK_UNCLOSED && duration >= s->least ? duration + 1 : s->least;
    }
  }
  free(s->records);
  s->records = kept;
  s->record_words = used;
  s->record_capacity = room + 1;
  return PK_OK;
}

static pk_status make_room(pk_spans *s) {
  holder_list all = {0}, open = {0};
  pk_status status = note_all(s, &all, &open);
  status = status == PK_OK && all.count > 0 ? keep_longest(s, &all) : status;
  free(all.items);
  free(open.items);
  return status;
}

pk_status pk_spans_hold_arguments(pk_spans *s, const pk_profile *profile, pk_pending_span *span,
                                  pk_text arguments) {
  if (arguments.size < 2 || arguments.bytes[0] != '{' ||
      memchr(arguments.bytes, '"', arguments.size) == NULL) {
    return PK_OK;
  }
  if (span->end != PK_UNCLOSED && span->end - span->start < s->least) {
    span->lost_arguments = true;
    return PK_OK;
  }
  size_t end = s->record_words + words_for(arguments.size);
  PK_TRY(end < INT32_MAX && arguments.size < UINT32_MAX &&
                 end < profile->byte_limit / sizeof(uint32_t)
             ? PK_RESERVE(s->records, s->record_capacity, end)
             : PK_TOO_LARGE);
  uint32_t *record = s->records + s->record_words;
  record[FUNCTION] = span->function;
  record[SIZE] = (uint32_t)arguments.size;
  record[MORE] = 0;
  memcpy(record + TEXT, arguments.bytes, arguments.size);
  span->function = (pk_id)s->record_words;
  span->has_arguments = true;
  s->record_words = end;
  /* Making room looks at every span, so it waits until there are a few words for each. */
  bool is_full =
      end > profile->spans.byte_limit / sizeof *record && end > 2 * (s->count + s->async_count);
  return is_full ? make_room(s) : PK_OK;
}

void pk_spans_join_arguments(pk_spans *s, pk_pending_span *beginning, pk_pending_span end) {
  beginning->lost_arguments |= end.lost_arguments;
  if (end.has_arguments && beginning->has_arguments) {
    s->records[beginning->function + MORE] = end.function + 1;
  } else if (end.has_arguments) {
    s->records[end.function + FUNCTION] = beginning->function;
    beginning->function = end.function;
    beginning->has_arguments = true;
  }
}

/* One object with the members of a pair's two. Some producers say the same at both ends. */
static pk_status joined_text(pk_spans *s, const uint32_t *record, pk_text *text) {
  pk_text first = text_of(record);
  pk_text last = record[MORE] != 0 ? text_of(s->records + record[MORE] - 1) : first;
  *text = first;
  if (record[MORE] != 0 && pk_text_compare(first, last) != 0) {
    s->joined.size = 0;
    PK_TRY(pk_buffer_add(&s->joined, (pk_text){first.bytes, first.size - 1}));
    PK_TRY(pk_buffer_add(&s->joined, (pk_text){",", 1}));
    PK_TRY(pk_buffer_add(&s->joined, (pk_text){last.bytes + 1, last.size - 1}));
    *text = pk_buffer_text(&s->joined, 0, s->joined.size);
  }
  return PK_OK;
}

pk_status pk_spans_keep(pk_spans *s, pk_profile *profile, pk_pending_span span, pk_id node,
                        pk_id labels) {
  pk_span whole = {.node = node, .labels = labels};
  pk_text arguments = {"", 0};
  if (!pk_spans_when(s, span.start, span.end, &whole.when)) {
    return PK_OK;
  }
  if (span.lost_arguments && span.end - span.start < s->least) {
    pk_spans_cover(profile, whole.when);
    profile->spans.dropped++;
    return PK_OK;
  }
  s->faults.bare += span.lost_arguments;
  PK_TRY(span.has_arguments ? joined_text(s, s->records + span.function, &arguments) : PK_OK);
  return pk_write_span(profile, whole, arguments);
}
