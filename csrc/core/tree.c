#include "core/tree.h"

static pk_id parent_soon_after(const pk_tree *tree, size_t node) {
  return tree->nodes[pk_ahead(node, tree->count)].parent;
}

static pk_id parent_soon_before(const pk_tree *tree, size_t node) {
  return tree->nodes[node > PK_AHEAD ? node - PK_AHEAD : node].parent;
}

pk_status pk_tree_link(pk_tree *tree, pk_pool *pool) {
  PK_TRY(PK_TAKE(pool, tree->links, tree->count + 1));
  for (pk_id node = (pk_id)tree->count; node > 0; node--) {
    pk_links *parent = &tree->links[tree->nodes[node].parent];
    tree->links[node].next_sibling = parent->first_child;
    parent->first_child = node;
  }
  return PK_OK;
}

pk_status pk_tree_list_turns(const pk_tree *tree, pk_turn **turns, pk_pool *pool) {
  pk_id *counts; /* by node: its descendants and, once it has a turn, the last turn among them */
  PK_TRY(PK_TAKE(pool, counts, tree->count + 1));
  PK_TRY(PK_TAKE(pool, *turns, tree->count + 1));
  for (size_t node = tree->count; node > 0; node--) {
    PK_PREFETCH(counts[parent_soon_before(tree, node)]);
    counts[tree->nodes[node].parent] += counts[node] + 1;
  }
  counts[0] = 0;
  for (pk_id node = 1; node <= tree->count; node++) {
    PK_PREFETCH(counts[parent_soon_after(tree, node)]);
    pk_id *last = &counts[tree->nodes[node].parent], turn = *last + 1;
    *last = turn + counts[node];
    counts[node] = turn;
    (*turns)[turn] = (pk_turn){node, tree->nodes[node].function, *last + 1};
  }
  return PK_OK;
}

pk_status pk_tree_roll_up(pk_tree *tree, pk_pool *pool) {
  PK_TRY(PK_TAKE(pool, tree->total, tree->count + 1));
  for (size_t node = tree->count; node > 0; node--) {
    PK_PREFETCH(tree->total[parent_soon_before(tree, node)]);
    pk_id parent = tree->nodes[node].parent;
    tree->total[node] = pk_number_add(tree->total[node], tree->self[node]);
    tree->total[parent] = pk_number_add(tree->total[parent], tree->total[node]);
  }
  return PK_OK;
}

pk_status pk_tree_weigh(pk_tree *tree, const pk_profile *profile, size_t metric, pk_pool *pool) {
  *tree = pk_tree_of(&profile->nodes);
  PK_TRY(PK_TAKE(pool, tree->self, tree->count + 1));
  if (profile->counted) {
    PK_TRY(PK_TAKE(pool, tree->calls, tree->count + 1));
  }
  for (pk_id site = 1; site <= profile->sites.count; site++) {
    PK_PREFETCH(tree->self[pk_site_at(profile, pk_ahead(site, profile->sites.count)).node]);
    pk_id node = pk_site_at(profile, site).node;
    tree->self[node] =
        pk_number_add(tree->self[node], pk_table_get(&profile->sites, site, PK_SELF(metric)));
    if (profile->counted) {
      tree->calls[node] += pk_table_get(&profile->sites, site, PK_CALLS).value.integer;
    }
  }
  return pk_tree_roll_up(tree, pool);
}
