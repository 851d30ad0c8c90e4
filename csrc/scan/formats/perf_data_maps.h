/* The code that is mapped in one address space. */
#ifndef PK_PERF_DATA_MAPS_H
#define PK_PERF_DATA_MAPS_H

#include "core/memory.h"

/* An address from `start` up to `end`, plus `bias`, is an offset in `object`. */
typedef struct {
  uint64_t start, end, bias;
  pk_id object;
} pk_mapping;

/* In order, and never overlapping. Starts zeroed. */
typedef struct {
  pk_mapping *items;
  size_t count, capacity;
} pk_maps;

/* As with mmap, it takes the place of whatever was there. */
pk_status pk_maps_add(pk_maps *maps, pk_mapping mapping);
pk_status pk_maps_copy(pk_maps *to, const pk_maps *from);

/* Object 0, and an empty range, where nothing is mapped. */
pk_mapping pk_maps_find(const pk_maps *maps, uint64_t address);

#endif
