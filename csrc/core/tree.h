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

/* A node in a depth-first list. Its descendants follow it, up to `end`. */
typedef struct {
  pk_id node, function, end;
} pk_visit;

/* A tree with no links or costs yet. It borrows the nodes; a pool owns the rest. */
static inline pk_tree pk_tree_of(const pk_table *nodes) {
  return (pk_tree){.count = nodes->count, .nodes = nodes->keys};
}

/* Fills in `links`, which pk_walk_next needs. */
pk_status pk_tree_link(pk_tree *tree, pk_pool *pool);

/* Lists the nodes depth first, from 1. */
pk_status pk_tree_list_preorder(const pk_tree *tree, pk_visit **visits, pk_pool *pool);

/* The profile's tree with the self costs of one metric. */
pk_status pk_tree_with_costs(pk_tree *tree, const pk_profile *profile, size_t metric,
                             pk_pool *pool);

/* Fills in `total` from `self`. With no pool for it, it takes the place of `self`. */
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
