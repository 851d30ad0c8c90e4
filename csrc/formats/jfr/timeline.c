#include "formats/jfr/timeline.h"

#include <math.h>
#include <stdlib.h>

static pk_status push(pk_jfr_items *list, pk_jfr_item item) {
  PK_TRY(PK_RESERVE(list->items, list->capacity, list->count + 1));
  list->items[list->count++] = item;
  return PK_OK;
}

static pk_status hold(pk_jfr_timeline *timeline, pk_jfr_items *list, pk_jfr_item item) {
  size_t count = timeline->events.count + timeline->blocks.count + timeline->track_count;
  PK_TRY(count < timeline->byte_limit / sizeof item ? PK_OK : PK_TOO_LARGE);
  item.order = timeline->arrivals++;
  return push(list, item);
}

pk_status pk_jfr_add_track(pk_jfr_timeline *timeline, pk_jfr_track track, pk_id *id) {
  PK_TRY(PK_RESERVE(timeline->tracks, timeline->track_capacity, timeline->track_count + 2));
  *id = (pk_id)++timeline->track_count;
  timeline->tracks[*id] = track;
  return PK_OK;
}

static int64_t end_of(const pk_jfr_item *item) {
  return item->when.time + item->when.duration;
}

static void cover(pk_jfr_track *track, int64_t start, int64_t end) {
  track->start = track->has_time && track->start < start ? track->start : start;
  track->end = track->has_time && track->end > end ? track->end : end;
  track->has_time = true;
}

void pk_jfr_note_sample(pk_jfr_timeline *timeline, pk_id track, int64_t time, int64_t cost) {
  cover(&timeline->tracks[track], time, time);
  timeline->tracks[track].sampled += (double)cost;
}

pk_status pk_jfr_hold_event(pk_jfr_timeline *timeline, pk_jfr_item event) {
  cover(&timeline->tracks[event.key], event.when.time, end_of(&event));
  return hold(timeline, &timeline->events, event);
}

pk_status pk_jfr_hold_block(pk_jfr_timeline *timeline, pk_jfr_item block) {
  return hold(timeline, &timeline->blocks, block);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_starts(const pk_jfr_item *a, const pk_jfr_item *b) {
  return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->when.time, b->when.time);
}

/* The outer of two that start together comes first. An event is written when it ends. */
static int compare_events(const void *left, const void *right) {
  const pk_jfr_item *a = left, *b = right;
  int order = compare_starts(a, b);
  order = order != 0 ? order : COMPARE(b->when.duration, a->when.duration);
  return order != 0 ? order : COMPARE(b->order, a->order);
}

static int compare_blocks(const void *left, const void *right) {
  const pk_jfr_item *a = left, *b = right;
  int order = compare_starts(a, b);
  return order != 0 ? order : COMPARE(a->order, b->order);
}

static void sort(pk_jfr_items *list, int (*compare)(const void *, const void *)) {
  for (size_t i = 1; i < list->count; i++) {
    if (compare(&list->items[i - 1], &list->items[i]) > 0) {
      qsort(list->items, list->count, sizeof *list->items, compare);
      return;
    }
  }
}

static pk_status charge(pk_profile *profile, size_t column, const pk_jfr_item *item, int64_t cost,
                        pk_when when) {
  pk_row row;
  PK_TRY(pk_write_sample(profile, (pk_sample){.node = item->node, .labels = item->labels}, &row));
  return pk_write_event(profile, row, column, pk_integer(cost), &when);
}

/* Gives the time from `*now` until `until` to the open events, or else to the gaps. Those that
 * have ended by then are no longer at the top of the open ones. */
static pk_status pass_time(pk_jfr_timeline *timeline, pk_profile *profile, size_t column,
                           int64_t *now, int64_t until) {
  for (pk_jfr_items *open = &timeline->open; open->count > 0; open->count--) {
    const pk_jfr_item *inner = &open->items[open->count - 1];
    pk_when piece = {*now, (end_of(inner) < until ? end_of(inner) : until) - *now};
    if (piece.duration > 0) {
      PK_TRY(charge(profile, column, inner, piece.duration, piece));
      *now += piece.duration;
    }
    if (end_of(inner) > until) {
      return PK_OK;
    }
  }
  pk_jfr_item gap = {.when = {*now, until - *now}};
  *now = until;
  if (profile->skips_time && timeline->gaps.count > 0) { /* only their sum is needed */
    timeline->gaps.items[0].when.duration += gap.when.duration;
    return PK_OK;
  }
  return gap.when.duration > 0 ? push(&timeline->gaps, gap) : PK_OK;
}

/* Samples say how much of the gaps they account for, but not which part, so the rest is spread
 * evenly. */
static pk_status write_rest(const pk_jfr_items *gaps, const pk_jfr_track *track,
                            pk_profile *profile) {
  int64_t whole = 0, passed = 0, written = 0;
  for (size_t i = 0; i < gaps->count; i++) {
    whole += gaps->items[i].when.duration;
  }
  pk_jfr_item rest = {.node = track->rest.node, .labels = track->rest.labels};
  for (size_t i = 0; i < gaps->count && (double)whole > track->sampled; i++) {
    passed += gaps->items[i].when.duration;
    int64_t due = passed - llround(track->sampled * ((double)passed / (double)whole));
    if (due > written) {
      PK_TRY(charge(profile, track->column, &rest, due - written, gaps->items[i].when));
      written = due;
    }
  }
  return PK_OK;
}

/* Moves `*next` past the track's events. */
static pk_status write_track(pk_jfr_timeline *timeline, pk_profile *profile, size_t id,
                             size_t *next) {
  pk_jfr_track *track = &timeline->tracks[id];
  int64_t now = track->start;
  timeline->open.count = timeline->gaps.count = 0;
  for (; *next < timeline->events.count && timeline->events.items[*next].key == id; ++*next) {
    const pk_jfr_item *event = &timeline->events.items[*next];
    PK_TRY(pass_time(timeline, profile, track->column, &now, event->when.time));
    if (event->when.duration > 0) {
      PK_TRY(push(&timeline->open, *event));
    } else if (timeline->open.count == 0 && event->cost > 0) {
      PK_TRY(charge(profile, track->column, event, event->cost, event->when));
      track->sampled += (double)event->cost;
    }
  }
  PK_TRY(pass_time(timeline, profile, track->column, &now, track->end));
  return track->rest.node != 0 ? write_rest(&timeline->gaps, track, profile) : PK_OK;
}

/* A block ends at the next event with its address: if that is no free, one was missed. A free with
 * no block before it is of memory that was not recorded. */
static pk_status match_blocks(pk_jfr_timeline *timeline, pk_profile *profile) {
  pk_jfr_items *blocks = &timeline->blocks;
  sort(blocks, compare_blocks);
  timeline->survivors = 0;
  for (size_t i = 0; i < blocks->count; i++) {
    const pk_jfr_item *block = &blocks->items[i];
    if (block->node == 0) {
      continue;
    }
    if (i + 1 < blocks->count && block[1].key == block->key) {
      PK_TRY(charge(profile, timeline->live_column, block, -block->cost, block[1].when));
    } else {
      blocks->items[timeline->survivors++] = *block;
    }
  }
  blocks->count = timeline->survivors;
  return PK_OK;
}

pk_status pk_jfr_end_chunk(pk_jfr_timeline *timeline, pk_profile *profile) {
  return timeline->blocks.count > 2 * timeline->survivors ? match_blocks(timeline, profile) : PK_OK;
}

pk_status pk_jfr_end_recording(pk_jfr_timeline *timeline, pk_profile *profile) {
  PK_TRY(timeline->blocks.count > timeline->survivors ? match_blocks(timeline, profile) : PK_OK);
  sort(&timeline->events, compare_events);
  size_t next = 0;
  for (size_t id = 1; id <= timeline->track_count; id++) {
    PK_TRY(write_track(timeline, profile, id, &next));
  }
  pk_jfr_timeline_free(timeline);
  return PK_OK;
}

void pk_jfr_timeline_free(pk_jfr_timeline *timeline) {
  free(timeline->tracks);
  free(timeline->events.items);
  free(timeline->blocks.items);
  free(timeline->open.items);
  free(timeline->gaps.items);
  *timeline = (pk_jfr_timeline){.byte_limit = timeline->byte_limit};
}
