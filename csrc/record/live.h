/* The sampled blocks that Lua has not freed yet, where each was allocated, and when the bytes
 * of each node rose and fell.
 *
 * The allocator adds a block before its call path is known. The next hook places it. */
#ifndef PK_LIVE_H
#define PK_LIVE_H

#include <stdbool.h>

#include "record/addresses.h"
#include "record/history.h"

typedef struct {
  double bytes, objects;
} pk_allocated;

typedef struct {
  pk_allocated weight; /* what the sample stands for */
  pk_id node;          /* in an unused entry, the next of those */
} pk_live_block;

typedef struct {
  uintptr_t address;
  int64_t time;
} pk_unplaced_block;

enum { PK_LIVE_FILTER_SIZE = 16384 };

/* Starts zeroed. */
typedef struct {
  pk_addresses indexes; /* in `blocks`, from 1 */
  pk_live_block *blocks;
  size_t count, capacity;
  pk_id first_unused;
  pk_unplaced_block *unplaced;
  size_t unplaced_count, unplaced_capacity;
  pk_history changes;
  int64_t start;    /* the time of the first change */
  int64_t boundary; /* when a span last began or ended: changes are not joined across that */
  /* Counts blocks by hash, so that most frees need no lookup. A count that fills up stays full. */
  uint8_t filter[PK_LIVE_FILTER_SIZE];
} pk_live;

static inline uint8_t *pk_live_filter_count(pk_live *live, uintptr_t address) {
  return &live->filter[pk_address_hash(address) % PK_LIVE_FILTER_SIZE];
}

/* Unless `needs_place`, the block stays at node 0. */
pk_status pk_live_add(pk_live *live, uintptr_t address, pk_allocated weight, bool needs_place);

/* Gives a node to every block that is waiting for one. */
pk_status pk_live_place(pk_live *live, pk_id node);

/* Reorders no changes, as they may be being read. */
pk_status pk_live_remove(pk_live *live, uintptr_t address);

/* For any block that is freed or resized. */
static inline pk_status pk_live_forget(pk_live *live, const void *block) {
  uintptr_t address = (uintptr_t)block;
  return *pk_live_filter_count(live, address) != 0 ? pk_live_remove(live, address) : PK_OK;
}

/* Adds each block's weight to `sums[node]`. */
void pk_live_sum(const pk_live *live, pk_allocated *sums);

size_t pk_live_bytes(const pk_live *live);
void pk_live_free(pk_live *live);

#endif
