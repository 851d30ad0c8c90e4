/* A tree of calls with one metric's costs on it, and a walk that needs no stack. */
#ifndef PK_TREE_H
#define PK_TREE_H

#include "core/profile.h"

typedef struct {
  pk_id first_child, next_sibling;
} pk_links;

/* Nodes run from 1 to count under the root, node 0. Parents have smaller ids than children. */
typedef struct {
  size_t count;
  const pk_node *nodes;
  pk_links *links;
  pk_number *self, *total;
  int64_t *calls; /* NULL unless counted */
} pk_tree;

/* Depth first; every node is entered, then left. Starts zeroed. */
typedef struct {
  pk_id node;
  bool leaving;
} pk_walk;

/* The profile's tree without costs. It borrows the nodes; the pool owns the rest. */
pk_status pk_tree_link(pk_tree *tree, const pk_table *nodes, pk_pool *pool);

/* The same with the costs of one metric. */
pk_status pk_tree_weigh(pk_tree *tree, const pk_profile *profile, size_t metric, pk_pool *pool);

/* Fills in `total` from `self`. */
pk_status pk_tree_roll_up(pk_tree *tree, pk_pool *pool);

/* Takes one step; false at the end. Setting `leaving` on entering a node skips its children. */
static inline bool pk_walk_next(pk_walk *walk, const pk_tree *tree) {
  pk_links links = tree->links[walk->node];
  pk_id next = walk->leaving ? links.next_sibling : links.first_child;
  if (next != 0) {
    *walk = (pk_walk){next, false};
  } else {
    *walk = (pk_walk){walk->leaving ? tree->nodes[walk->node].parent : walk->node, true};
  }
  return walk->node != 0;
}

#endif
