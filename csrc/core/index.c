#include "core/index.h"

#include <stdlib.h>
#include <time.h>

uint64_t pk_hash_keys[2];

/* Runs as the library loads, before any thread can hash. */
__attribute__((constructor)) static void choose_keys(void) {
  struct timespec now = {0};
  (void)timespec_get(&now, TIME_UTC);
  uint64_t moment = (uint64_t)now.tv_sec << 30 ^ (uint64_t)now.tv_nsec;
  pk_hash_keys[0] = pk_hash_mix(moment ^ (uintptr_t)&now, 0xd1b54a32d192ed03U);
  pk_hash_keys[1] = pk_hash_mix(pk_hash_keys[0] ^ (uintptr_t)pk_hash_keys, 0xaef17502108ef2d9U);
}

static void place(pk_slot *slots, size_t capacity, pk_slot slot) {
  size_t at = slot.hash & (capacity - 1);
  while (slots[at].id != 0) {
    at = (at + 1) & (capacity - 1);
  }
  slots[at] = slot;
}

static bool has_room(size_t capacity, size_t count) {
  return count <= capacity / 8 * 5;
}

pk_status pk_index_reserve(pk_index *index, size_t count) {
  if (has_room(index->capacity, count)) {
    return PK_OK;
  }
  size_t capacity = 128;
  while (!has_room(capacity, count)) {
    capacity *= 2;
  }
  pk_slot *slots = calloc(capacity, sizeof *slots);
  if (slots == NULL) {
    return PK_NO_MEMORY;
  }
  for (size_t at = 0; at < index->capacity; at++) {
    if (index->slots[at].id != 0) {
      place(slots, capacity, index->slots[at]);
    }
  }
  free(index->slots);
  index->slots = slots;
  index->capacity = capacity;
  return PK_OK;
}

pk_status pk_index_add(pk_index *index, uint32_t hash, size_t id) {
  if (id >= INT32_MAX) {
    return PK_TOO_LARGE;
  }
  PK_TRY(pk_index_reserve(index, index->count + 1));
  place(index->slots, index->capacity, (pk_slot){hash, (pk_id)id});
  index->count++;
  return PK_OK;
}

void pk_index_free(pk_index *index) {
  free(index->slots);
  *index = (pk_index){0};
}
