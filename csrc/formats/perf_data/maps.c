#include "formats/perf_data/maps.h"

#include "core/index.h"

typedef struct pk_map_node {
  pk_mapping mapping;
  struct pk_map_node *lower, *higher;
  uint64_t epoch;
  uint32_t priority; /* no less than its children's */
} node;

typedef struct {
  pk_map_nodes *nodes;
  uint64_t epoch;
} editor;

static pk_status new_node(editor e, node contents, node **made) {
  PK_TRY(pk_pool_take(&e.nodes->pool, (void *)made, 1, sizeof contents));
  e.nodes->bytes += sizeof contents;
  contents.epoch = e.epoch;
  **made = contents;
  return PK_OK;
}

/* Makes the node safe to change, by copying it if it is shared. */
static pk_status own(editor e, node **at) {
  return (*at)->epoch == e.epoch ? PK_OK : new_node(e, **at, at);
}

/* Parts a tree into the mappings that start below `address`, and the rest. */
static pk_status split(editor e, node *tree, uint64_t address, node **below, node **rest) {
  while (tree != NULL) {
    PK_TRY(own(e, &tree));
    if (tree->mapping.start < address) {
      *below = tree;
      below = &tree->higher;
      tree = tree->higher;
    } else {
      *rest = tree;
      rest = &tree->lower;
      tree = tree->lower;
    }
  }
  *below = *rest = NULL;
  return PK_OK;
}

/* Adds to a tree another, all of whose mappings are higher. */
static pk_status append(editor e, node **tree, node *high) {
  node *low = *tree;
  while (low != NULL && high != NULL) {
    if (low->priority > high->priority) {
      PK_TRY(own(e, &low));
      *tree = low;
      tree = &low->higher;
      low = low->higher;
    } else {
      PK_TRY(own(e, &high));
      *tree = high;
      tree = &high->lower;
      high = high->lower;
    }
  }
  *tree = low != NULL ? low : high;
  return PK_OK;
}

static pk_status append_mapping(editor e, node **tree, pk_mapping mapping) {
  if (mapping.start >= mapping.end) {
    return PK_OK;
  }
  node *made;
  uint32_t priority = pk_hash(&mapping.start, sizeof mapping.start);
  PK_TRY(new_node(e, (node){.mapping = mapping, .priority = priority}, &made));
  return append(e, tree, made);
}

pk_status pk_maps_add(pk_map_nodes *nodes, pk_maps *maps, pk_mapping mapping) {
  if (mapping.start >= mapping.end) {
    return PK_OK;
  }
  /* What is left of the mappings that its two ends fall in. */
  pk_mapping before = pk_maps_find(maps, mapping.start),
             after = pk_maps_find(maps, mapping.end - 1);
  before.start = before.object != 0 ? before.start : mapping.start;
  before.end = mapping.start;
  after.start = mapping.end;

  editor e = {nodes, maps->epoch};
  node *tree = maps->root, *low, *replaced, *high;
  maps->root = NULL;
  PK_TRY(split(e, tree, before.start, &low, &high));
  PK_TRY(split(e, high, mapping.end, &replaced, &high));
  PK_TRY(append_mapping(e, &low, before));
  PK_TRY(append_mapping(e, &low, mapping));
  PK_TRY(append_mapping(e, &low, after));
  PK_TRY(append(e, &low, high));
  maps->root = low;
  return PK_OK;
}

void pk_maps_fork(pk_map_nodes *nodes, pk_maps *child, pk_maps *parent) {
  parent->epoch = ++nodes->epochs;
  *child = (pk_maps){parent->root, ++nodes->epochs};
}

pk_mapping pk_maps_find(const pk_maps *maps, uint64_t address) {
  const node *at = maps->root;
  while (at != NULL && (address < at->mapping.start || address >= at->mapping.end)) {
    at = address < at->mapping.start ? at->lower : at->higher;
  }
  return at != NULL ? at->mapping : (pk_mapping){0};
}
