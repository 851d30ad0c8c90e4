#include "record/live.h"

#include <stdlib.h>
#include <string.h>

#include "record/clock.h"

#define UNPLACED UINT32_MAX /* in place of a block's node */

enum {
  MAX_CHANGES = 65536,
  /* A node's changes are joined within this many nanoseconds, or in a young recording within this
   * part of its age. */
  WINDOW = 1000000,
  PARTS = 256,
};

static pk_status note_change(pk_live *live, pk_id node, double bytes, int64_t time) {
  int64_t part = (time - live->start) / PARTS;
  return pk_history_join(&live->changes, (pk_history_entry){time, time, (int64_t)bytes, node},
                         live->boundary, part < WINDOW ? part : WINDOW);
}

static pk_status place(pk_live *live, pk_live_block *block, pk_id node, int64_t time) {
  block->node = node;
  pk_history_trim(&live->changes, MAX_CHANGES);
  return note_change(live, node, block->weight.bytes, time);
}

pk_status pk_live_add(pk_live *live, uintptr_t address, pk_allocated weight, bool needs_place) {
  if (live->count == UINT32_MAX) {
    return PK_TOO_LARGE;
  }
  PK_TRY(PK_RESERVE(live->blocks, live->capacity, live->count + 2));
  PK_TRY(PK_RESERVE(live->unplaced, live->unplaced_capacity, live->unplaced_count + 1));
  pk_id index = live->first_unused != 0 ? live->first_unused : (pk_id)live->count + 1;
  PK_TRY(pk_addresses_add(&live->indexes, address, index));
  if (index == live->first_unused) {
    live->first_unused = live->blocks[index].node;
  } else {
    live->count++;
  }
  live->blocks[index] = (pk_live_block){weight, UNPLACED};
  uint8_t *count = pk_live_filter_count(live, address);
  *count += *count < UINT8_MAX;
  int64_t now = pk_nanoseconds(false);
  live->start = live->start != 0 ? live->start : now;
  if (!needs_place) {
    return place(live, &live->blocks[index], 0, now);
  }
  live->unplaced[live->unplaced_count++] = (pk_unplaced_block){address, now};
  return PK_OK;
}

/* The newest comes first, as an address may have been freed and used again. */
pk_status pk_live_place(pk_live *live, pk_id node) {
  while (live->unplaced_count > 0) {
    pk_unplaced_block unplaced = live->unplaced[--live->unplaced_count];
    pk_id index = pk_addresses_get(&live->indexes, unplaced.address);
    if (index != 0 && live->blocks[index].node == UNPLACED) {
      PK_TRY(place(live, &live->blocks[index], node, unplaced.time));
    }
  }
  return PK_OK;
}

pk_status pk_live_remove(pk_live *live, uintptr_t address) {
  pk_id index = pk_addresses_remove(&live->indexes, address);
  if (index == 0) {
    return PK_OK;
  }
  pk_live_block block = live->blocks[index];
  live->blocks[index].node = live->first_unused;
  live->first_unused = index;
  uint8_t *count = pk_live_filter_count(live, address);
  *count -= *count < UINT8_MAX;
  return block.node != UNPLACED
             ? note_change(live, block.node, -block.weight.bytes, pk_nanoseconds(false))
             : PK_OK;
}

void pk_live_sum(const pk_live *live, pk_allocated *sums) {
  for (size_t at = 0; at < live->indexes.capacity; at++) {
    pk_id index = live->indexes.slots[at].id;
    if (index != 0 && live->blocks[index].node != UNPLACED) {
      const pk_live_block *block = &live->blocks[index];
      sums[block->node].bytes += block->weight.bytes;
      sums[block->node].objects += block->weight.objects;
    }
  }
}

size_t pk_live_bytes(const pk_live *live) {
  return live->indexes.capacity * sizeof *live->indexes.slots + live->count * sizeof *live->blocks +
         live->unplaced_count * sizeof *live->unplaced;
}

void pk_live_free(pk_live *live) {
  pk_addresses_free(&live->indexes);
  pk_history_free(&live->changes);
  free(live->blocks);
  free(live->unplaced);
  memset(live, 0, sizeof *live);
}
