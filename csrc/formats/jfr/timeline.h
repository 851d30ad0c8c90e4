/* The events of a recording whose cost depends on what came before and after them. A file has them
 * in no order, and over several chunks, so they are held until they can be sorted.
 *
 * A track is one thread's time in one metric. Each moment of it counts once, for the event that
 * began last. A block of native memory leaves the level when it is freed, under the stack that took
 * it. */
#ifndef PK_JFR_TIMELINE_H
#define PK_JFR_TIMELINE_H

#include "core/writer.h"

typedef struct {
  uint64_t key; /* a track, or a block's address */
  pk_when when;
  int64_t cost; /* of a sample, which has no duration; or a block's size */
  pk_id node;   /* 0 for the freeing of a block */
  pk_id labels;
  size_t order; /* of arrival */
} pk_jfr_item;

typedef struct {
  pk_jfr_item *items;
  size_t count, capacity;
} pk_jfr_items;

typedef struct {
  size_t column;
  pk_sample rest; /* takes the time that no event accounts for, unless its node is 0 */
  bool has_time;
  int64_t start, end;
  double sampled; /* the time that its samples stand for */
} pk_jfr_track;

/* Starts zeroed, but for `byte_limit`. */
typedef struct {
  size_t byte_limit, arrivals;
  pk_jfr_track *tracks; /* from 1 */
  size_t track_count, track_capacity;
  pk_jfr_items events, blocks;
  pk_jfr_items open, gaps; /* of the track that is being written */
  size_t live_column;
  size_t survivors; /* the blocks that were left when frees were last matched */
} pk_jfr_timeline;

pk_status pk_jfr_add_track(pk_jfr_timeline *timeline, pk_jfr_track track, pk_id *id);

/* For a sample that the caller writes itself, as no event of its track can overlap it. */
void pk_jfr_note_sample(pk_jfr_timeline *timeline, pk_id track, int64_t time, int64_t cost);

/* Holds an event with a duration, or a sample that counts only outside such events. */
pk_status pk_jfr_hold_event(pk_jfr_timeline *timeline, pk_jfr_item event);

/* Holds the freeing of a block, or its allocation, which the caller has written. */
pk_status pk_jfr_hold_block(pk_jfr_timeline *timeline, pk_jfr_item block);

/* Matches frees with their blocks, if that is worth it yet. No earlier event may be still to come.
 */
pk_status pk_jfr_end_chunk(pk_jfr_timeline *timeline, pk_profile *profile);

/* Writes all that is held, and forgets the tracks. */
pk_status pk_jfr_end_recording(pk_jfr_timeline *timeline, pk_profile *profile);
void pk_jfr_timeline_free(pk_jfr_timeline *timeline);

#endif
