#include "scan/provisional.h"

#include <stdlib.h>

/* The id is in halves, because a key may have no padding. */
typedef struct {
  pk_id parent;
  uint32_t low, high;
} node_key;

typedef struct {
  pk_id node, labels;
} site_key;

/* What became of a node. */
typedef struct {
  pk_id node;
  uint32_t depth;
} placement;

pk_status pk_provisional_add_node(pk_provisional *stacks, pk_id parent, uint64_t id, pk_id *node) {
  node_key key = {parent, (uint32_t)id, (uint32_t)(id >> 32)};
  return pk_table_intern(&stacks->nodes, &key, sizeof key, node);
}

pk_status pk_provisional_add_site(pk_provisional *stacks, pk_id node, pk_text labels, pk_id *site) {
  site_key key = {.node = node};
  PK_TRY(pk_strings_intern(&stacks->labels, labels, &key.labels));
  return pk_table_intern(&stacks->sites, &key, sizeof key, site);
}

pk_status pk_provisional_list_ids(pk_provisional *stacks) {
  pk_index_free(&stacks->nodes.index);
  pk_index_free(&stacks->sites.index);
  stacks->id_rows = calloc(stacks->nodes.count + 1, sizeof *stacks->id_rows);
  if (stacks->id_rows == NULL) {
    return PK_NO_MEMORY;
  }
  const node_key *nodes = stacks->nodes.keys;
  for (size_t node = 1; node <= stacks->nodes.count; node++) {
    uint64_t id = (uint64_t)nodes[node].high << 32 | nodes[node].low;
    PK_TRY(pk_table_intern(&stacks->ids, &id, sizeof id, &stacks->id_rows[node]));
  }
  return PK_OK;
}

static pk_status place(placement *at, pk_meaning meaning, bool flat, pk_profile *profile) {
  if (at->depth + meaning.count > PK_MAX_DEPTH) {
    return PK_TOO_DEEP;
  }
  at->depth += (uint32_t)meaning.count;
  for (size_t i = 0; i < meaning.count; i++) {
    PK_TRY(pk_profile_add_node(profile, flat ? 0 : at->node, meaning.functions[i], &at->node));
  }
  return PK_OK;
}

static pk_status move_values(const pk_table *from, pk_id row, const pk_destination *destinations,
                             pk_table *to, pk_id to_row) {
  for (size_t value = 0; value < from->column_count; value++) {
    pk_number amount;
    if (!pk_number_multiply(pk_table_get(from, row, value), destinations[value].factor, &amount)) {
      return PK_OVERFLOW;
    }
    PK_TRY(pk_table_add(to, to_row, destinations[value].column, amount));
  }
  return PK_OK;
}

pk_status pk_provisional_resolve(const pk_provisional *stacks, const pk_resolution *resolution,
                                 pk_profile *profile, pk_pool *scratch) {
  const node_key *nodes = stacks->nodes.keys;
  const site_key *sites = stacks->sites.keys;
  placement *placed;
  PK_TRY(PK_TAKE(scratch, placed, stacks->nodes.count + 1));
  for (size_t node = 1; node <= stacks->nodes.count; node++) {
    placed[node] = placed[nodes[node].parent];
    PK_TRY(place(&placed[node], resolution->meanings[stacks->id_rows[node]], resolution->flat,
                 profile));
  }
  for (pk_id row = 1; row <= stacks->sites.count; row++) {
    site_key key = sites[row];
    pk_meaning leaf = resolution->meanings[stacks->id_rows[key.node]];
    pk_site site = {placed[key.node].node, resolution->labels[key.labels], leaf.file, leaf.line};
    if (site.node == 0) {
      PK_TRY(pk_profile_add_node(profile, 0, resolution->no_stack, &site.node));
    }
    pk_id new_row;
    PK_TRY(pk_profile_add_site(profile, site, &new_row));
    PK_TRY(move_values(&stacks->sites, row, resolution->destinations, &profile->sites, new_row));
  }
  return PK_OK;
}

size_t pk_provisional_bytes(const pk_provisional *stacks) {
  return pk_table_bytes(&stacks->nodes) + pk_table_bytes(&stacks->sites) +
         pk_strings_bytes(&stacks->labels);
}

void pk_provisional_free(pk_provisional *stacks) {
  pk_table_free(&stacks->nodes);
  pk_table_free(&stacks->sites);
  pk_strings_free(&stacks->labels);
  pk_table_free(&stacks->ids);
  free(stacks->id_rows);
  *stacks = (pk_provisional){0};
}
