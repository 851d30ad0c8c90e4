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
  pk_id only, file; /* from its id's meaning; `only` is 0 unless that is one function */
  uint32_t line;
} placement;

static uint64_t extended(uint64_t hash, uint64_t id) {
  return pk_hash_mix(hash ^ id, pk_hash_keys[1] | 1) + pk_hash_keys[0];
}

static void prefetch(const pk_index *index, uint64_t hash) {
  if (index->capacity > 0) {
    __builtin_prefetch(&index->slots[(uint32_t)hash & (index->capacity - 1)]);
  }
}

/* A node is filed under a hash of its whole path. No lookup then has to wait for the one before,
 * so the cache misses of one stack overlap. */
pk_status pk_provisional_add(pk_provisional *stacks, const uint64_t *ids, size_t depth,
                             pk_text labels, pk_id *site) {
  site_key key = {0};
  PK_TRY(pk_strings_intern(&stacks->labels, labels, &key.labels));
  uint64_t hash = pk_hash_keys[0];
  for (size_t level = 0; level < depth; level++) {
    hash = extended(hash, ids[level]);
    prefetch(&stacks->nodes.index, hash);
  }
  uint64_t site_hash = extended(hash, key.labels);
  prefetch(&stacks->sites.index, site_hash);
  hash = pk_hash_keys[0];
  for (size_t level = 0; level < depth; level++) {
    node_key node = {key.node, (uint32_t)ids[level], (uint32_t)(ids[level] >> 32)};
    hash = extended(hash, ids[level]);
    PK_TRY(pk_table_intern_hashed(&stacks->nodes, &node, sizeof node, (uint32_t)hash, &key.node));
  }
  return pk_table_intern_hashed(&stacks->sites, &key, sizeof key, (uint32_t)site_hash, site);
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
  /* Meanings are fetched in a pass of their own, where the cache misses overlap. */
  for (size_t node = 1; node <= stacks->nodes.count; node++) {
    const pk_meaning *meaning = &resolution->meanings[stacks->id_rows[node]];
    placed[node].only = meaning->count == 1 ? meaning->functions[0] : 0;
    placed[node].file = meaning->file;
    placed[node].line = meaning->line;
  }
  for (size_t node = 1; node <= stacks->nodes.count; node++) {
    placement *at = &placed[node];
    at->node = placed[nodes[node].parent].node;
    at->depth = placed[nodes[node].parent].depth;
    PK_TRY(place(at,
                 at->only != 0 ? (pk_meaning){.functions = &at->only, .count = 1}
                               : resolution->meanings[stacks->id_rows[node]],
                 resolution->flat, profile));
  }
  for (pk_id row = 1; row <= stacks->sites.count; row++) {
    site_key key = sites[row];
    placement leaf = placed[key.node];
    pk_site site = {leaf.node, resolution->labels[key.labels], leaf.file, leaf.line};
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
