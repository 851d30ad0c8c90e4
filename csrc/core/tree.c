#include "core/tree.h"

pk_status pk_tree_link(pk_tree *tree, const pk_table *nodes, pk_pool *pool) {
  *tree = (pk_tree){.count = nodes->count, .nodes = nodes->keys};
  PK_TRY(PK_TAKE(pool, tree->links, tree->count + 1));
  for (pk_id node = (pk_id)tree->count; node > 0; node--) {
    pk_links *parent = &tree->links[tree->nodes[node].parent];
    tree->links[node].next_sibling = parent->first_child;
    parent->first_child = node;
  }
  return PK_OK;
}

pk_status pk_tree_roll_up(pk_tree *tree, pk_pool *pool) {
  PK_TRY(PK_TAKE(pool, tree->total, tree->count + 1));
  for (size_t node = tree->count; node > 0; node--) {
    pk_id parent = tree->nodes[node].parent;
    tree->total[node] = pk_number_add(tree->total[node], tree->self[node]);
    tree->total[parent] = pk_number_add(tree->total[parent], tree->total[node]);
  }
  return PK_OK;
}

pk_status pk_tree_weigh(pk_tree *tree, const pk_profile *profile, size_t metric, pk_pool *pool) {
  PK_TRY(pk_tree_link(tree, &profile->nodes, pool));
  PK_TRY(PK_TAKE(pool, tree->self, tree->count + 1));
  if (profile->counted) {
    PK_TRY(PK_TAKE(pool, tree->calls, tree->count + 1));
  }
  for (pk_id site = 1; site <= profile->sites.count; site++) {
    pk_id node = pk_site_at(profile, site).node;
    tree->self[node] =
        pk_number_add(tree->self[node], pk_table_get(&profile->sites, site, PK_SELF(metric)));
    if (profile->counted) {
      tree->calls[node] += pk_table_get(&profile->sites, site, PK_CALLS).value.integer;
    }
  }
  return pk_tree_roll_up(tree, pool);
}
