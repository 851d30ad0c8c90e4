#include "record/live.h"

#include <stdlib.h>
#include <string.h>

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
  live->blocks[index] = (pk_live_block){.weight = weight};
  if (needs_place) {
    live->unplaced[live->unplaced_count++] = address;
  }
  uint8_t *count = pk_live_filter_count(live, address);
  *count += *count < UINT8_MAX;
  return PK_OK;
}

void pk_live_place(pk_live *live, pk_id node) {
  while (live->unplaced_count > 0) {
    pk_id index = pk_addresses_get(&live->indexes, live->unplaced[--live->unplaced_count]);
    if (index != 0) {
      live->blocks[index].node = node;
    }
  }
}

void pk_live_remove(pk_live *live, uintptr_t address) {
  pk_id index = pk_addresses_remove(&live->indexes, address);
  if (index != 0) {
    live->blocks[index].node = live->first_unused;
    live->first_unused = index;
    uint8_t *count = pk_live_filter_count(live, address);
    *count -= *count < UINT8_MAX;
  }
}

void pk_live_sum(const pk_live *live, pk_allocated *sums) {
  for (size_t at = 0; at < live->indexes.capacity; at++) {
    pk_id index = live->indexes.slots[at].id;
    if (index != 0) {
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
  free(live->blocks);
  free(live->unplaced);
  memset(live, 0, sizeof *live);
}
