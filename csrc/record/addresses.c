#include "record/addresses.h"

#include <stdlib.h>

static pk_status grow(pk_addresses *map) {
  pk_addresses larger = {.capacity = map->capacity > 0 ? 2 * map->capacity : 64,
                         .count = map->count};
  larger.slots = calloc(larger.capacity, sizeof *larger.slots);
  if (larger.slots == NULL) {
    return PK_NO_MEMORY;
  }
  for (size_t at = 0; at < map->capacity; at++) {
    if (map->slots[at].address != 0) {
      *pk_addresses_slot(&larger, map->slots[at].address) = map->slots[at];
    }
  }
  free(map->slots);
  *map = larger;
  return PK_OK;
}

pk_status pk_addresses_add(pk_addresses *map, uintptr_t address, pk_id id) {
  if (map->count >= map->capacity / 2) {
    PK_TRY(grow(map));
  }
  *pk_addresses_slot(map, address) = (pk_address_slot){address, id};
  map->count++;
  return PK_OK;
}

pk_id pk_addresses_remove(pk_addresses *map, uintptr_t address) {
  pk_id id = pk_addresses_get(map, address);
  if (id == 0) {
    return 0;
  }
  /* Whatever had probed past the hole moves back into it. */
  size_t mask = map->capacity - 1, hole = (size_t)(pk_addresses_slot(map, address) - map->slots);
  for (size_t at = (hole + 1) & mask; map->slots[at].address != 0; at = (at + 1) & mask) {
    if (((at - pk_address_hash(map->slots[at].address)) & mask) >= ((at - hole) & mask)) {
      map->slots[hole] = map->slots[at];
      hole = at;
    }
  }
  map->slots[hole] = (pk_address_slot){0};
  map->count--;
  return id;
}

void pk_addresses_free(pk_addresses *map) {
  free(map->slots);
  *map = (pk_addresses){0};
}
