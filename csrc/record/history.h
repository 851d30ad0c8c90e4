/* When the costs of a recording arose: the ticks of samples, or the changes in live bytes.
 *
 * It is bounded: when it is full, entries of one node that are close in time become one. */
#ifndef PK_HISTORY_H
#define PK_HISTORY_H

#include "core/memory.h"

typedef struct {
  int64_t first, last; /* the times of its first and last part, in nanoseconds */
  int64_t amount;
  pk_id node;
} pk_history_entry;

/* Starts zeroed. Entries are in no particular order. */
typedef struct {
  pk_history_entry *entries;
  size_t count, capacity;
  size_t limit;       /* the count at which to merge next */
  int64_t resolution; /* nanoseconds; 0 until entries have been merged */
  pk_id_map latest;   /* by node: where its last entry was put, which may since have moved */
} pk_history;

/* Merges entries if there are `most` or more. This reorders them. */
void pk_history_trim(pk_history *history, size_t most);

/* Adds an entry, and moves no other. It joins the latest of its node if together they would start
 * no earlier than `since`, and last no longer than `window` or the resolution. */
pk_status pk_history_join(pk_history *history, pk_history_entry entry, int64_t since,
                          int64_t window);

/* Trims, and then adds an entry. */
pk_status pk_history_add(pk_history *history, pk_history_entry entry);
void pk_history_free(pk_history *history);

#endif
