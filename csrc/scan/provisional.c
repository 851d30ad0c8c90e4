#include "scan/provisional.h"

#include <stdlib.h>

/* The id is in halves, because a key may have no padding. */
typedef struct {
  uint32_t id[2];
  pk_id parent;
} step;

/* Most leaves call nothing, so a leaf has no node. An empty stack has the parent NO_STACK. */
typedef struct {
  step leaf;
  pk_id labels;
} site_key;

#define NO_STACK UINT32_MAX

/* How many rows ahead the resolver asks for the memory that it will need. */
enum { AHEAD = 16 };

static step step_to(pk_id parent, uint64_t id) {
  step next = {.parent = parent};
  memcpy(next.id, &id, sizeof id);
  return next;
}

static uint64_t extended(uint64_t hash, uint64_t id) {
  return pk_hash_mix(hash ^ id, pk_hash_keys[1] | 1) + pk_hash_keys[0];
}

/* A node is filed under a hash of its whole path. No lookup then has to wait for the one before,
 * so the cache misses of one stack overlap. */
pk_status pk_provisional_add(pk_provisional *stacks, const uint64_t *ids, size_t depth,
                             pk_text labels, pk_id *site) {
  site_key key = {.leaf.parent = NO_STACK};
  PK_TRY(pk_strings_intern(&stacks->labels, labels, &key.labels));
  uint64_t hash = pk_hash_keys[0];
  for (size_t level = 0; level + 1 < depth; level++) {
    hash = extended(hash, ids[level]);
    pk_index_prefetch(&stacks->nodes.index, (uint32_t)hash);
  }
  uint64_t site_hash = extended(depth > 0 ? extended(hash, ids[depth - 1]) : 0, key.labels);
  pk_index_prefetch(&stacks->sites.index, (uint32_t)site_hash);
  pk_id node = 0;
  hash = pk_hash_keys[0];
  for (size_t level = 0; level + 1 < depth; level++) {
    step next = step_to(node, ids[level]);
    hash = extended(hash, ids[level]);
    PK_TRY(pk_table_intern_hashed(&stacks->nodes, &next, sizeof next, (uint32_t)hash, &node));
  }
  key.leaf = depth > 0 ? step_to(node, ids[depth - 1]) : key.leaf;
  return pk_table_intern_hashed(&stacks->sites, &key, sizeof key, (uint32_t)site_hash, site);
}

/* Steps are numbered from 1: those of the nodes, then those of the sites. */
static size_t step_count(const pk_provisional *stacks) {
  return stacks->nodes.count + stacks->sites.count;
}

static step step_at(const pk_provisional *stacks, size_t at) {
  return at <= stacks->nodes.count
             ? ((const step *)stacks->nodes.keys)[at]
             : ((const site_key *)stacks->sites.keys)[at - stacks->nodes.count].leaf;
}

pk_status pk_provisional_list_ids(pk_provisional *stacks) {
  pk_index_free(&stacks->nodes.index);
  pk_index_free(&stacks->sites.index);
  stacks->id_rows = calloc(step_count(stacks) + 1, sizeof *stacks->id_rows);
  if (stacks->id_rows == NULL) {
    return PK_NO_MEMORY;
  }
  for (size_t at = 1; at <= step_count(stacks); at++) {
    step next = step_at(stacks, at);
    if (next.parent != NO_STACK) {
      PK_TRY(pk_table_intern(&stacks->ids, next.id, sizeof next.id, &stacks->id_rows[at]));
    }
  }
  return PK_OK;
}

/* What became of a step. */
typedef struct {
  pk_id node;
  uint32_t depth;
  pk_id only, file; /* from its id's meaning; `only` is 0 unless that is one function */
  uint32_t line;
} placement;

typedef struct {
  const pk_provisional *stacks;
  const pk_resolution *resolution;
  pk_profile *profile;
  placement *placed; /* by step */
} resolving;

static placement above(const resolving *r, size_t at) {
  pk_id parent = step_at(r->stacks, at).parent;
  return r->placed[parent == NO_STACK ? 0 : parent];
}

static pk_status place(const resolving *r, size_t at) {
  placement *placed = &r->placed[at], parent = above(r, at);
  pk_meaning meaning = placed->only != 0 ? (pk_meaning){.functions = &placed->only, .count = 1}
                                         : r->resolution->meanings[r->stacks->id_rows[at]];
  if (parent.depth + meaning.count > PK_MAX_DEPTH) {
    return PK_TOO_DEEP;
  }
  placed->node = parent.node;
  placed->depth = parent.depth + (uint32_t)meaning.count;
  for (size_t i = 0; i < meaning.count; i++) {
    PK_TRY(pk_profile_add_node(r->profile, r->resolution->flat ? 0 : placed->node,
                               meaning.functions[i], &placed->node));
  }
  return PK_OK;
}

static pk_status place_all(const resolving *r) {
  size_t count = step_count(r->stacks);
  for (size_t at = 1; at <= count; at++) {
    const pk_meaning *meaning = &r->resolution->meanings[r->stacks->id_rows[at]];
    r->placed[at] = (placement){.only = meaning->count == 1 ? meaning->functions[0] : 0,
                                .file = meaning->file,
                                .line = meaning->line};
  }
  for (size_t at = 1; at <= count; at++) {
    if (at + 2 * AHEAD <= count) {
      pk_id later = step_at(r->stacks, at + 2 * AHEAD).parent;
      __builtin_prefetch(&r->placed[later == NO_STACK ? 0 : later]);
      pk_node soon = {above(r, at + AHEAD).node, r->placed[at + AHEAD].only};
      pk_index_prefetch(&r->profile->nodes.index, pk_hash(&soon, sizeof soon));
    }
    PK_TRY(place(r, at));
  }
  return PK_OK;
}

static pk_status move_site(const resolving *r, pk_id row) {
  const pk_table *from = &r->stacks->sites;
  placement leaf = r->placed[r->stacks->nodes.count + row];
  pk_id labels = ((const site_key *)from->keys)[row].labels;
  pk_site site = {leaf.node, r->resolution->labels[labels], leaf.file, leaf.line};
  if (site.node == 0) {
    PK_TRY(pk_profile_add_node(r->profile, 0, r->resolution->no_stack, &site.node));
  }
  PK_TRY(pk_profile_open_site(r->profile, site));
  for (size_t value = 0; value < from->column_count; value++) {
    pk_destination to = r->resolution->destinations[value];
    pk_number amount;
    if (!pk_number_multiply(pk_table_get(from, row, value), to.factor, &amount)) {
      return PK_OVERFLOW;
    }
    PK_TRY(pk_ledger_add(&r->profile->to_sites, to.column, amount));
  }
  return PK_OK;
}

pk_status pk_provisional_resolve(const pk_provisional *stacks, const pk_resolution *resolution,
                                 pk_profile *profile, pk_pool *scratch) {
  resolving r = {stacks, resolution, profile, NULL};
  PK_TRY(PK_TAKE(scratch, r.placed, step_count(stacks) + 1));
  PK_TRY(place_all(&r));
  for (pk_id row = 1; row <= stacks->sites.count; row++) {
    PK_TRY(move_site(&r, row));
  }
  return pk_ledger_settle(&profile->to_sites);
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
