/* The samples of a recording, with their times.
 *
 * It is bounded: when it is full, entries of one node that are close in time become one. */
#ifndef PK_HISTORY_H
#define PK_HISTORY_H

#include "core/memory.h"

typedef struct {
  int64_t first, last; /* the times of the first and last tick, in nanoseconds */
  int64_t ticks;
  pk_id node;
} pk_history_entry;

/* Starts zeroed. Entries are in no particular order. */
typedef struct {
  pk_history_entry *entries;
  size_t count, capacity;
  size_t limit;       /* the count at which to merge next */
  int64_t resolution; /* nanoseconds; 0 until entries have been merged */
} pk_history;

pk_status pk_history_add(pk_history *history, pk_history_entry entry);
void pk_history_free(pk_history *history);

#endif
