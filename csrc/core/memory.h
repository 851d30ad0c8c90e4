/* Growable arrays, and scratch memory that is freed all at once. */
#ifndef PK_MEMORY_H
#define PK_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#include "core/status.h"

/* A row of some table. Where there can be none, 0 means none. */
typedef uint32_t pk_id;

/* `array` is the address of the array's pointer. Failure changes nothing. */
pk_status pk_array_grow(void *array, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `needed` items in `array`, which may move. New items are not cleared. */
#define PK_RESERVE(array, capacity, needed) \
  ((needed) <= (capacity) ? PK_OK : pk_array_grow(&(array), &(capacity), (needed), sizeof *(array)))

/* An id for each of some other ids, which is 0 until it is set. Starts zeroed. */
typedef struct {
  pk_id *items;
  size_t count, capacity;
} pk_id_map;

static inline pk_id pk_id_map_get(const pk_id_map *map, size_t from) {
  return from < map->count ? map->items[from] : 0;
}

pk_status pk_id_map_set(pk_id_map *map, pk_id from, pk_id to);
void pk_id_map_free(pk_id_map *map);

/* Owns zeroed arrays, so that an algorithm can fail anywhere and leak nothing. Starts zeroed. */
typedef struct {
  struct pk_block *blocks;
} pk_pool;

pk_status pk_pool_take(pk_pool *pool, void *array, size_t count, size_t item_size);
void pk_pool_free(pk_pool *pool);

/* Points `array` at `count` zeroed items that live as long as the pool. */
#define PK_TAKE(pool, array, count) pk_pool_take((pool), &(array), (count), sizeof *(array))

/* Asks for memory that will be needed soon. The address need not be valid. */
PK_INLINE void pk_prefetch(const void *array, size_t offset) {
  __builtin_prefetch((const void *)((uintptr_t)array + offset)); /* NOLINT(*-int-to-ptr) */
}

#endif
