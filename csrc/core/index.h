/* A hash index from keys that are stored elsewhere to their ids.
 *
 * The hash is keyed afresh in each process, so a file cannot be crafted to collide. Nothing walks
 * an index, so the key never shows in the output. */
#ifndef PK_INDEX_H
#define PK_INDEX_H

#include <stdbool.h>
#include <string.h>

#include "core/memory.h"

typedef struct {
  uint32_t hash;
  pk_id id; /* 0 in a free slot */
} pk_slot;

/* Starts zeroed. */
typedef struct {
  pk_slot *slots;
  size_t capacity; /* 0 or a power of two */
  size_t count;
} pk_index;

extern uint64_t pk_hash_keys[2];

static inline uint64_t pk_hash_mix(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
  __extension__ unsigned __int128 product = (unsigned __int128)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
  return a * b + (a >> 32) * (b << 32 | b >> 32) + ((a * (b >> 32)) >> 32);
#endif
}

static inline uint64_t pk_hash_load(const char *bytes, size_t size) {
  uint64_t word = 0;
  memcpy(&word, bytes, size);
  return word;
}

PK_INLINE uint32_t pk_hash(const void *key, size_t size) {
  const char *bytes = key;
  uint64_t state = pk_hash_keys[0], a = 0, b = 0;
  for (size_t at = 0; at + 16 < size; at += 16) {
    state = pk_hash_mix(pk_hash_load(bytes + at, 8) ^ pk_hash_keys[1],
                        pk_hash_load(bytes + at + 8, 8) ^ state);
  }
  /* The last two words may overlap what came before, which saves a loop over the tail. */
  if (size >= 8) {
    a = pk_hash_load(bytes + (size > 16 ? size - 16 : 0), 8);
    b = pk_hash_load(bytes + size - 8, 8);
  } else if (size >= 4) {
    a = pk_hash_load(bytes, 4);
    b = pk_hash_load(bytes + size - 4, 4);
  } else if (size > 0) {
    a = pk_hash_load(bytes, 1) << 8 ^ pk_hash_load(bytes + size / 2, 1);
    b = pk_hash_load(bytes + size - 1, 1);
  }
  state = pk_hash_mix(a ^ pk_hash_keys[1], b ^ state);
  return (uint32_t)pk_hash_mix(state ^ size, 0x9e3779b97f4a7c15U);
}

/* Prefetches the slot at which a search for this hash starts. The index may be empty. */
PK_INLINE void pk_index_prefetch(const pk_index *index, uint32_t hash) {
  pk_prefetch(index->slots, (hash & (index->capacity - 1)) * sizeof(pk_slot));
}

/* The next id that has this hash, or 0. `*probe` starts as the hash. */
static inline pk_id pk_index_next(const pk_index *index, uint32_t hash, uint32_t *probe) {
  while (index->capacity > 0) {
    pk_slot slot = index->slots[(*probe)++ & (index->capacity - 1)];
    if (slot.id == 0 || slot.hash == hash) {
      return slot.id;
    }
  }
  return 0;
}

/* Makes room for `count` ids in all. */
pk_status pk_index_reserve(pk_index *index, size_t count);
pk_status pk_index_add(pk_index *index, uint32_t hash, size_t id);
void pk_index_free(pk_index *index);

#endif
