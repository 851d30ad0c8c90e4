#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

struct pk_block {
  struct pk_block *next;
  max_align_t items[];
};

pk_status pk_array_grow(void *array, size_t *capacity, size_t needed, size_t item_size) {
  if (needed > SIZE_MAX / 4 / item_size) {
    return PK_NO_MEMORY;
  }
  size_t larger = 2 * needed + 8;
  void *items;
  memcpy(&items, array, sizeof items);
  items = realloc(items, larger * item_size);
  if (items == NULL) {
    return PK_NO_MEMORY;
  }
  memcpy(array, &items, sizeof items);
  *capacity = larger;
  return PK_OK;
}

pk_status pk_id_map_set(pk_id_map *map, pk_id from, pk_id to) {
  PK_TRY(PK_RESERVE(map->items, map->capacity, (size_t)from + 1));
  while (map->count <= from) {
    map->items[map->count++] = 0;
  }
  map->items[from] = to;
  return PK_OK;
}

void pk_id_map_free(pk_id_map *map) {
  free(map->items);
  *map = (pk_id_map){0};
}

pk_status pk_pool_take(pk_pool *pool, void *array, size_t count, size_t item_size) {
  if (count > SIZE_MAX / 2 / item_size) {
    return PK_NO_MEMORY;
  }
  struct pk_block *block = calloc(1, sizeof *block + count * item_size);
  if (block == NULL) {
    return PK_NO_MEMORY;
  }
  block->next = pool->blocks;
  pool->blocks = block;
  void *items = block->items;
  memcpy(array, &items, sizeof items);
  return PK_OK;
}

void pk_pool_free(pk_pool *pool) {
  while (pool->blocks != NULL) {
    struct pk_block *block = pool->blocks;
    pool->blocks = block->next;
    free(block);
  }
}
