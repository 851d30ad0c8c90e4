/* A map from addresses to ids. Unlike the core's tables it can forget, as addresses are reused. */
#ifndef PK_ADDRESSES_H
#define PK_ADDRESSES_H

#include "core/memory.h"

typedef struct {
  uintptr_t address; /* 0 in a free slot */
  pk_id id;
} pk_address_slot;

/* Starts zeroed. Open addressing, never more than half full. */
typedef struct {
  pk_address_slot *slots;
  size_t capacity, count;
} pk_addresses;

static inline size_t pk_address_hash(uint64_t address) {
  return (size_t)(address * 0x9e3779b97f4a7c15U >> 32);
}

/* The slot that has the address, or the free one where it would go. The map is not empty. */
static inline pk_address_slot *pk_addresses_slot(const pk_addresses *map, uintptr_t address) {
  for (size_t at = pk_address_hash(address);; at++) {
    pk_address_slot *slot = &map->slots[at & (map->capacity - 1)];
    if (slot->address == address || slot->address == 0) {
      return slot;
    }
  }
}

/* The id of an address, or 0. */
static inline pk_id pk_addresses_get(const pk_addresses *map, uintptr_t address) {
  return map->count > 0 ? pk_addresses_slot(map, address)->id : 0;
}

/* The address must be new. */
pk_status pk_addresses_add(pk_addresses *map, uintptr_t address, pk_id id);

/* Gives the id that the address had, or 0. */
pk_id pk_addresses_remove(pk_addresses *map, uintptr_t address);

void pk_addresses_free(pk_addresses *map);

#endif
