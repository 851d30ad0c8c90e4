#define _DEFAULT_SOURCE /* NOLINT: the C library's own switch, for madvise */

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct pk_block {
  struct pk_block *next;
  max_align_t items[];
};

/* In small pages, a large array costs a fault for each, and a walk of the page table for most
 * lookups. This is only advice, so failure does not matter. */
static void *in_huge_pages(void *items, size_t size) {
#if defined(MADV_HUGEPAGE) && !defined(PK_PORTABLE)
  enum { LARGE = 4 << 20 };
  if (items != NULL && size >= LARGE) {
    size_t before = (uintptr_t)items % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise((char *)items - before, before + size, MADV_HUGEPAGE);
  }
#endif
  (void)size;
  return items;
}

void *pk_zeroed(size_t count, size_t item_size) {
  return in_huge_pages(calloc(count, item_size), count * item_size);
}

pk_status pk_array_grow(void *array, size_t *capacity, size_t needed, size_t item_size) {
  if (needed > SIZE_MAX / 4 / item_size) {
    return PK_NO_MEMORY;
  }
  size_t larger = 2 * needed + 8;
  void *items;
  memcpy(&items, array, sizeof items);
  items = in_huge_pages(realloc(items, larger * item_size), larger * item_size);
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
  struct pk_block *block = pk_zeroed(1, sizeof *block + count * item_size);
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
