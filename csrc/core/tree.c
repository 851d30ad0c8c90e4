#include "core/tree.h"

pk_status pk_tree_link(pk_tree *tree, pk_pool *pool) {
  PK_TRY(PK_TAKE(pool, tree->links, tree->count + 1));
  for (pk_id node = (pk_id)tree->count; node > 0; node--) {
    pk_links *parent = &tree->links[tree->nodes[node].parent];
    tree->links[node].next_sibling = parent->first_child;
    parent->first_child = node;
  }
  return PK_OK;
}

pk_status pk_tree_list_preorder(const pk_tree *tree, pk_visit **visits, pk_pool *pool) {
  pk_id *counts; /* by node: its descendants and, once it has a visit, the last visit among them */
  PK_TRY(PK_TAKE(pool, counts, tree->count + 1));
  PK_TRY(PK_TAKE(pool, *visits, tree->count + 1));
  for (size_t node = tree->count; node > 0; node--) {
    counts[tree->nodes[node].parent] += counts[node] + 1;
  }
  counts[0] = 0;
  for (pk_id node = 1; node <= tree->count; node++) {
    pk_id *last = &counts[tree->nodes[node].parent], visit = *last + 1;
    *last = visit + counts[node];
    counts[node] = visit;
    (*visits)[visit] = (pk_visit){node, tree->nodes[node].function, *last + 1};
  }
  return PK_OK;
}

pk_status pk_tree_roll_up(pk_tree *tree, pk_pool *pool) {
  if (pool != NULL) {
    PK_TRY(PK_TAKE(pool, tree->total, tree->count + 1));
    memcpy(tree->total, tree->self, (tree->count + 1) * sizeof *tree->total);
  } else {
    tree->total = tree->self;
    tree->self = NULL;
  }
  for (size_t node = tree->count; node > 0; node--) {
    pk_id parent = tree->nodes[node].parent;
    tree->total[parent] = pk_number_add(tree->total[parent], tree->total[node]);
  }
  return PK_OK;
}

pk_status pk_tree_with_costs(pk_tree *tree, const pk_profile *profile, size_t metric,
                             pk_pool *pool) {
  *tree = pk_tree_of(&profile->nodes);
  PK_TRY(PK_TAKE(pool, tree->self, tree->count + 1));
  if (profile->counted) {
    PK_TRY(PK_TAKE(pool, tree->calls, tree->count + 1));
  }
  for (pk_id sample = 1; sample <= profile->samples.count; sample++) {
    pk_id node = pk_sample_at(profile, sample).node;
    tree->self[node] =
        pk_number_add(tree->self[node], pk_table_get(&profile->samples, sample, PK_SELF(metric)));
    if (profile->counted) {
      tree->calls[node] += pk_table_get(&profile->samples, sample, PK_CALLS).value.integer;
    }
  }
  return PK_OK;
}
