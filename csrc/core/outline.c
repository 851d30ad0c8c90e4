#include "core/outline.h"

#include <stdlib.h>

#include "core/tree.h"

/* A stack's cost, on its way from the leaf to the root. */
typedef struct {
  pk_id leaf;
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
  pk_tree tree;      /* with widths for its costs, if there are any */
  pk_tree sides[2];  /* then also: the same tree with the costs, and with the base's */
  size_t side_count; /* 0 without widths */
  pk_id *ends;       /* by the profile's node: where its stack ends in the inverted tree */
  pk_table inverted; /* the inverted tree's nodes, with the cost that has arrived at each */
} outlining;

enum { ARRIVED };

static bool is_shown(const outlining *o, pk_number total, uint32_t depth) {
  return depth <= o->options.max_depth &&
         pk_number_size(total) >= o->options.least * fabs(o->options.whole);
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
        o->ends[c->leaf] = c->inverted;
      }
    }
    count = going;
  }
  return PK_OK;
}

/* Moves a tree's self costs to where their stacks end in the inverted tree. */
static pk_status move_to_ends(outlining *o, pk_tree *tree) {
  pk_tree inverted = pk_tree_of(&o->inverted);
  PK_TRY(PK_TAKE(&o->scratch, inverted.self, inverted.count + 1));
  for (pk_id node = 1; node <= tree->count; node++) {
    inverted.self[o->ends[node]] = pk_number_add(inverted.self[o->ends[node]], tree->self[node]);
  }
  *tree = inverted;
  return PK_OK;
}

static pk_status invert(outlining *o) {
  climber *climbers;
  size_t count = 0;
  PK_TRY(PK_TAKE(&o->scratch, climbers, o->tree.count));
  PK_TRY(PK_TAKE(&o->scratch, o->ends, o->tree.count + 1));
  for (pk_id node = 1; node <= o->tree.count; node++) {
    if (!pk_number_is_zero(o->tree.self[node])) {
      climbers[count++] = (climber){node, node, 0, o->tree.self[node]};
    }
  }
  PK_TRY(climb(o, climbers, count));
  for (size_t side = 0; side < o->side_count; side++) {
    PK_TRY(move_to_ends(o, &o->sides[side]));
  }
  return move_to_ends(o, &o->tree);
}

static bool has_negative_cost(const pk_tree *tree) {
  for (size_t node = 1; node <= tree->count; node++) {
    if (pk_number_compare(tree->self[node], pk_integer(0)) < 0) {
      return true;
    }
  }
  return false;
}

/* Gives the tree widths for its costs, and makes their sum the whole. */
static pk_status take_widths(outlining *o) {
  o->sides[0] = o->tree;
  o->side_count = o->options.has_base ? 2 : 1;
  o->options.whole = 0;
  PK_TRY(PK_TAKE(&o->scratch, o->tree.self, o->tree.count + 1));
  for (pk_id node = 1; node <= o->tree.count; node++) {
    double width = fmax(pk_number_size(o->sides[0].self[node]),
                        pk_number_size(o->sides[o->side_count - 1].self[node]));
    o->tree.self[node] = pk_real(width);
    o->options.whole += width;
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
  const pk_tree *costs = o->side_count > 0 ? &o->sides[0] : tree;
  pk_outline_entry entry = {.depth = depth, .self = costs->self[node], .total = costs->total[node]};
  entry.width = tree->total[node];
  entry.base = o->options.has_base ? o->sides[1].total[node] : pk_integer(0);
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

static pk_status weigh(outlining *o, pk_outline *outline) {
  PK_TRY(pk_tree_with_costs(&o->tree, o->profile, o->options.metric, &o->scratch));
  if (o->options.has_base) {
    PK_TRY(pk_tree_with_costs(&o->sides[1], o->profile, o->options.base_metric, &o->scratch));
  }
  outline->is_signed = has_negative_cost(&o->tree) || has_negative_cost(&o->sides[1]);
  outline->has_widths = o->options.has_base || (o->options.wants_widths && outline->is_signed);
  PK_TRY(outline->has_widths ? take_widths(o) : PK_OK);
  PK_TRY(o->options.inverted ? invert(o) : PK_OK);
  for (size_t side = 0; side < o->side_count; side++) {
    PK_TRY(pk_tree_roll_up(&o->sides[side], &o->scratch));
  }
  return pk_tree_roll_up(&o->tree, &o->scratch);
}

static pk_status build(outlining *o, pk_outline *outline) {
  PK_TRY(weigh(o, outline));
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
