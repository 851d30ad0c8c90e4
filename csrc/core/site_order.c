#include "core/site_order.h"

#include "core/tree.h"

/* Gives each node the key that its sites are sorted by, from 1 to `*most`. */
static pk_status find_keys(const pk_profile *profile, pk_site_order order, pk_id *keys,
                           size_t *most, pk_pool *scratch) {
  pk_tree tree = pk_tree_of(&profile->nodes);
  if (order == PK_BY_FUNCTION) {
    for (pk_id node = 1; node <= tree.count; node++) {
      keys[node] = tree.nodes[node].function;
    }
    *most = profile->functions.count;
    return PK_OK;
  }
  pk_turn *turns;
  PK_TRY(pk_tree_list_turns(&tree, &turns, scratch));
  for (pk_id turn = 1; turn <= tree.count; turn++) {
    keys[turns[turn].node] = turn;
  }
  *most = tree.count;
  return PK_OK;
}

pk_status pk_sort_sites(const pk_profile *profile, pk_site_order order, pk_id *sites,
                        pk_pool *scratch) {
  size_t count = profile->sites.count, most;
  pk_id *keys, *next;
  PK_TRY(PK_TAKE(scratch, keys, profile->nodes.count + 1));
  PK_TRY(find_keys(profile, order, keys, &most, scratch));
  PK_TRY(PK_TAKE(scratch, next, most + 2));
  for (pk_id site = 1; site <= count; site++) {
    next[keys[pk_site_at(profile, site).node] + 1]++;
  }
  for (size_t key = 1; key <= most; key++) {
    next[key] += next[key - 1];
  }
  for (pk_id site = 1; site <= count; site++) {
    sites[next[keys[pk_site_at(profile, site).node]]++] = site;
  }
  return PK_OK;
}
