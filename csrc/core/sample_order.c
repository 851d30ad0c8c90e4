#include "core/sample_order.h"

#include "core/tree.h"

/* Gives each node the key that its samples are sorted by, from 1 to `*most`. */
static pk_status find_keys(const pk_profile *profile, pk_sample_order order, pk_id *keys,
                           size_t *most, pk_pool *scratch) {
  pk_tree tree = pk_tree_of(&profile->nodes);
  if (order == PK_BY_FUNCTION) {
    for (pk_id node = 1; node <= tree.count; node++) {
      keys[node] = tree.nodes[node].function;
    }
    *most = profile->functions.count;
    return PK_OK;
  }
  pk_visit *visits;
  PK_TRY(pk_tree_list_preorder(&tree, &visits, scratch));
  for (pk_id visit = 1; visit <= tree.count; visit++) {
    keys[visits[visit].node] = visit;
  }
  *most = tree.count;
  return PK_OK;
}

pk_status pk_sort_samples(const pk_profile *profile, pk_sample_order order, pk_id *samples,
                          pk_pool *scratch) {
  size_t count = profile->samples.count, most;
  pk_id *keys, *next;
  PK_TRY(PK_TAKE(scratch, keys, profile->nodes.count + 1));
  PK_TRY(find_keys(profile, order, keys, &most, scratch));
  PK_TRY(PK_TAKE(scratch, next, most + 2));
  for (pk_id sample = 1; sample <= count; sample++) {
    next[keys[pk_sample_at(profile, sample).node] + 1]++;
  }
  for (size_t key = 1; key <= most; key++) {
    next[key] += next[key - 1];
  }
  for (pk_id sample = 1; sample <= count; sample++) {
    samples[next[keys[pk_sample_at(profile, sample).node]]++] = sample;
  }
  return PK_OK;
}
