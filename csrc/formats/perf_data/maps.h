/* The code that is mapped in each address space.
 *
 * A space is a treap: a search tree of mappings that never overlap, kept shallow by random
 * priorities. A fork shares all its parent's nodes. Each space may change only the nodes that it
 * has made since, and copies the others on the way to a change. */
#ifndef PK_PERF_DATA_MAPS_H
#define PK_PERF_DATA_MAPS_H

#include "core/memory.h"

/* An address from `start` up to `end`, plus `bias`, is an offset in `object`. */
typedef struct {
  uint64_t start, end, bias;
  pk_id object;
} pk_mapping;

/* Starts zeroed. */
typedef struct {
  struct pk_map_node *root;
  uint64_t epoch; /* of the nodes that no other space has */
} pk_maps;

/* Owns the nodes of all spaces. Starts zeroed. */
typedef struct {
  pk_pool pool;
  size_t bytes;
  uint64_t epochs;
} pk_map_nodes;

/* As with mmap, it takes the place of whatever was there. After a failure, `maps` may lack some. */
pk_status pk_maps_add(pk_map_nodes *nodes, pk_maps *maps, pk_mapping mapping);
void pk_maps_fork(pk_map_nodes *nodes, pk_maps *child, pk_maps *parent);

/* Object 0, and an empty range, where nothing is mapped. */
pk_mapping pk_maps_find(const pk_maps *maps, uint64_t address);

#endif
