#include "core/outline.h"

#include <stdlib.h>

#include "core/tree.h"

/* A stack's cost, on its way from the leaf to the root. */
typedef struct {
  pk_id node;     /* the frame of the profile that it has reached */
  pk_id inverted; /* where that is in the inverted tree */
  pk_number cost;
} climber;

typedef struct {
  pk_number total;
  pk_text name;
  pk_id node;
} child;

typedef struct {
  const pk_profile *profile;
  pk_outline_options options;
  pk_pool scratch;
  pk_tree tree;
  pk_table inverted; /* the inverted tree's nodes, with these columns: */
} outlining;

enum { ARRIVED, ENDED };

static bool is_shown(const outlining *o, pk_number total, uint32_t depth) {
  return depth <= o->options.max_depth && pk_number_size(total) >= o->options.least;
}

/* Climbs all stacks a level at a time, and stops each where it would be left out: the whole
 * inverted tree can be as large as all the stacks written out. */
static pk_status climb(outlining *o, climber *climbers, size_t count) {
  for (uint32_t depth = 1; count > 0; depth++) {
    for (climber *c = climbers; c < climbers + count; c++) {
      pk_node key = {c->inverted, o->tree.nodes[c->node].function};
      PK_TRY(pk_table_intern(&o->inverted, &key, sizeof key, &c->inverted));
      PK_TRY(pk_table_add(&o->inverted, c->inverted, ARRIVED, c->cost));
    }
    size_t going = 0;
    for (climber *c = climbers; c < climbers + count; c++) {
      c->node = o->tree.nodes[c->node].parent;
      if (c->node != 0 && is_shown(o, pk_table_get(&o->inverted, c->inverted, ARRIVED), depth)) {
        climbers[going++] = *c;
      } else {
        PK_TRY(pk_table_add(&o->inverted, c->inverted, ENDED, c->cost));
      }
    }
    count = going;
  }
  return PK_OK;
}

static pk_status invert(outlining *o) {
  climber *climbers;
  size_t count = 0;
  PK_TRY(PK_TAKE(&o->scratch, climbers, o->tree.count));
  for (pk_id node = 1; node <= o->tree.count; node++) {
    if (!pk_number_is_zero(o->tree.self[node])) {
      climbers[count++] = (climber){node, 0, o->tree.self[node]};
    }
  }
  PK_TRY(climb(o, climbers, count));
  o->tree = pk_tree_of(&o->inverted);
  PK_TRY(PK_TAKE(&o->scratch, o->tree.self, o->tree.count + 1));
  for (pk_id node = 1; node <= o->tree.count; node++) {
    o->tree.self[node] = pk_table_get(&o->inverted, node, ENDED);
  }
  return PK_OK;
}

static int lightest_first(const void *left, const void *right) {
  const child *a = left, *b = right;
  int order = pk_number_compare(a->total, b->total);
  order = order != 0 ? order : pk_text_compare(b->name, a->name);
  return order != 0 ? order : (b->node > a->node) - (b->node < a->node);
}

/* Lists a node, and relinks it to the children that are shown, heaviest first. */
static pk_status enter(outlining *o, pk_outline *outline, pk_id node, uint32_t depth,
                       child *children) {
  pk_tree *tree = &o->tree;
  pk_outline_entry entry = {.depth = depth, .self = tree->self[node], .total = tree->total[node]};
  entry.function = node != 0 ? tree->nodes[node].function : 0;
  entry.calls = tree->calls != NULL ? tree->calls[node] : 0;
  size_t count = 0;
  for (pk_id c = tree->links[node].first_child; c != 0; c = tree->links[c].next_sibling) {
    if (is_shown(o, tree->total[c], depth + 1)) {
      pk_id name = pk_function_at(o->profile, tree->nodes[c].function).name;
      children[count++] = (child){tree->total[c], pk_strings_get(&o->profile->strings, name), c};
    } else {
      entry.omitted++;
      entry.omitted_cost = pk_number_add(entry.omitted_cost, tree->total[c]);
    }
  }
  if (count > 1) {
    qsort(children, count, sizeof *children, lightest_first);
  }
  tree->links[node].first_child = 0;
  for (size_t i = 0; i < count; i++) {
    tree->links[children[i].node].next_sibling = tree->links[node].first_child;
    tree->links[node].first_child = children[i].node;
  }
  PK_TRY(PK_RESERVE(outline->entries, outline->capacity, outline->count + 1));
  outline->entries[outline->count++] = entry;
  return PK_OK;
}

static pk_status build(outlining *o, pk_outline *outline) {
  PK_TRY(pk_tree_with_costs(&o->tree, o->profile, o->options.metric, &o->scratch));
  for (size_t node = 1; node <= o->tree.count && !outline->is_signed; node++) {
    outline->is_signed = pk_number_compare(o->tree.self[node], pk_integer(0)) < 0;
  }
  if (o->options.inverted) {
    PK_TRY(invert(o));
  }
  PK_TRY(pk_tree_roll_up(&o->tree, &o->scratch));
  child *children;
  uint32_t depth = 0;
  PK_TRY(pk_tree_link(&o->tree, &o->scratch));
  PK_TRY(PK_TAKE(&o->scratch, children, o->tree.count));
  PK_TRY(enter(o, outline, 0, depth, children));
  for (pk_walk walk = {0}; pk_walk_next(&walk, &o->tree);) {
    if (walk.leaving) {
      depth--;
    } else {
      PK_TRY(enter(o, outline, walk.node, ++depth, children));
    }
  }
  return PK_OK;
}

pk_status pk_outline_build(pk_outline *outline, const pk_profile *profile,
                           pk_outline_options options) {
  outlining o = {.profile = profile, .options = options};
  pk_status status = build(&o, outline);
  pk_table_free(&o.inverted);
  pk_pool_free(&o.scratch);
  return status;
}

void pk_outline_free(pk_outline *outline) {
  free(outline->entries);
  *outline = (pk_outline){0};
}
