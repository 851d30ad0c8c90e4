#include "core/nodes.h"

#include <assert.h>

/* Where a descent has to consult the index. */
typedef struct {
  size_t lookup;
  uint32_t hash;
  pk_id child; /* a guess */
} turn;

/* Follows the nodes that were numbered in a row. False at the end of the frames. */
static inline bool slide(const pk_table *nodes, pk_lookup *d, uint32_t *hash) {
  pk_node next = {d->node, 0};
  const pk_id *frame = d->frames;
  for (; frame < d->end; frame++, next.parent++) {
    next.function = *frame;
    if (!pk_table_holds(nodes, next.parent + 1, &next, sizeof next)) {
      *hash = pk_hash(&next, sizeof next);
      pk_index_prefetch(&nodes->index, *hash);
      break;
    }
  }
  d->node = next.parent;
  d->frames = frame;
  return frame < d->end;
}

static inline void prefetch_from(const pk_table *nodes, pk_id node) {
  pk_prefetch(nodes->keys, node * sizeof(pk_node));
  pk_prefetch(nodes->keys, node * sizeof(pk_node) + PK_CACHE_LINE);
}

void pk_nodes_look_up(const pk_table *nodes, pk_lookup *lookups, size_t count) {
  assert(count <= PK_LOOKUPS);
  turn turns[PK_LOOKUPS] = {0};
  size_t going = 0;
  for (size_t i = 0; i < count; i++) {
    prefetch_from(nodes, lookups[i].node);
  }
  for (size_t i = 0; i < count; i++) {
    turns[going].lookup = i;
    going += slide(nodes, &lookups[i], &turns[going].hash);
  }
  while (going > 0) {
    const turn *end = turns + going;
    for (turn *f = turns; f < end; f++) {
      uint32_t probe = f->hash;
      f->child = pk_index_next(&nodes->index, f->hash, &probe);
      prefetch_from(nodes, f->child);
    }
    going = 0;
    for (const turn *f = turns; f < end; f++) {
      pk_lookup *d = &lookups[f->lookup];
      pk_node next = {d->node, *d->frames};
      if (pk_table_holds(nodes, f->child, &next, sizeof next)) {
        d->node = f->child;
        d->frames++;
        turns[going].lookup = f->lookup;
        going += slide(nodes, d, &turns[going].hash);
      }
    }
  }
}

pk_status pk_stack_queue_add(pk_stack_queue *queue, size_t depth, pk_id **frames) {
  assert(queue->count < PK_LOOKUPS);
  size_t start = queue->ends[queue->count];
  PK_TRY(PK_RESERVE(queue->frames, queue->capacity, start + depth + 1));
  queue->ends[++queue->count] = start + depth;
  *frames = queue->frames + start;
  return PK_OK;
}
