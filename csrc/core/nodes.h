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

/* A path to look up: from a node down through some frames. */
typedef struct {
  pk_id node;
  const pk_id *frames, *end;
} pk_lookup;

enum { PK_LOOKUPS = 32 };

/* Follows up to PK_LOOKUPS paths, each about as far as the tree goes. They go in lockstep, so that
 * their cache misses overlap, which loads pprof files 1.2 times as fast. */
void pk_nodes_look_up(const pk_table *nodes, pk_lookup *lookups, size_t count);

#endif
