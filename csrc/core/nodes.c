#include "core/nodes.h"

#include <assert.h>

/* A lookup that has come to a fork, and has to consult the index. */
typedef struct {
  size_t lookup;
  uint32_t hash;
  pk_id child; /* a guess */
} fork;

/* Follows the nodes that were numbered in a row. False at the end of the frames. */
static inline bool follow_run(const pk_table *nodes, pk_lookup *d, uint32_t *hash) {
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
  pk_prefetch(nodes->keys, node * sizeof(pk_node) + 64);
}

void pk_nodes_look_up(const pk_table *nodes, pk_lookup *lookups, size_t count) {
  assert(count <= PK_LOOKUPS);
  fork forks[PK_LOOKUPS] = {0};
  size_t waiting = 0;
  for (size_t i = 0; i < count; i++) {
    prefetch_from(nodes, lookups[i].node);
  }
  for (size_t i = 0; i < count; i++) {
    forks[waiting].lookup = i;
    waiting += follow_run(nodes, &lookups[i], &forks[waiting].hash);
  }
  while (waiting > 0) {
    const fork *end = forks + waiting;
    for (fork *f = forks; f < end; f++) {
      uint32_t probe = f->hash;
      f->child = pk_index_next(&nodes->index, f->hash, &probe);
      prefetch_from(nodes, f->child);
    }
    waiting = 0;
    for (const fork *f = forks; f < end; f++) {
      pk_lookup *d = &lookups[f->lookup];
      pk_node next = {d->node, *d->frames};
      if (pk_table_holds(nodes, f->child, &next, sizeof next)) {
        d->node = f->child;
        d->frames++;
        forks[waiting].lookup = f->lookup;
        waiting += follow_run(nodes, d, &forks[waiting].hash);
      }
    }
  }
}
