/* A table of pk_node: a tree of stacks, in which a node's parent has a smaller id.
 *
 * The new frames of a stack are numbered one after another. A node that follows its parent so is
 * found by that alone, and the index holds only those where stacks part. */
#ifndef PK_NODES_H
#define PK_NODES_H

#include "core/table.h"

typedef struct {
  pk_id parent, function;
} pk_node;

static inline pk_status pk_nodes_add(pk_table *nodes, pk_id parent, pk_id function, pk_id *id) {
  pk_node node = {parent, function};
  *id = parent + 1;
  if (parent == nodes->count) {
    return pk_table_push(nodes, &node, sizeof node);
  }
  return pk_table_holds(nodes, *id, &node, sizeof node)
             ? PK_OK
             : pk_table_intern(nodes, &node, sizeof node, id);
}

/* The way from a node down through some frames. */
typedef struct {
  pk_id node;
  const pk_id *frames, *end;
} pk_lookup;

enum { PK_LOOKUPS = 32 };

/* Takes up to PK_LOOKUPS down, each about as far as the tree goes. One alone waits for memory at
 * every fork; together they share the waits. */
void pk_nodes_look_up(const pk_table *nodes, pk_lookup *lookups, size_t count);

/* Stacks that wait until there are enough to descend together. Starts zeroed. */
typedef struct {
  pk_id *frames;
  size_t count, capacity;
  size_t ends[PK_LOOKUPS + 1]; /* stack i has the frames from ends[i] up to ends[i + 1] */
} pk_stack_queue;

/* Adds a stack to a queue that has room, and gives where to write its frames. */
pk_status pk_stack_queue_add(pk_stack_queue *queue, size_t depth, pk_id **frames);

static inline pk_lookup pk_stack_queue_at(const pk_stack_queue *queue, size_t i) {
  return (pk_lookup){0, queue->frames + queue->ends[i], queue->frames + queue->ends[i + 1]};
}

/* Very deep stacks do not wait, which bounds the memory. */
static inline bool pk_stack_queue_is_full(const pk_stack_queue *queue) {
  return queue->count == PK_LOOKUPS || queue->ends[queue->count] > (size_t)1 << 16;
}

#endif
