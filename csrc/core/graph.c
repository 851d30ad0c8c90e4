/* Gathers a graph's figures: exactly from stacks, or as far as they were measured. */
#include "core/graph.h"

#include "core/tree.h"

#define NEXT_TO_NOTHING 1e-60

typedef struct {
  pk_graph *graph;
  const pk_profile *profile;
  size_t metric;
  pk_pool scratch;
  pk_id *arc_of; /* by node or measurement: its arc plus 1, or 0 */
} gathering;

/* A node's total counts unless the same function (or pair) is already on the stack. */
PK_INLINE void credit(pk_figures *figures, const pk_tree *tree, pk_id node, bool outermost,
                      bool primitive) {
  figures->flags = PK_PRESENT | PK_HAS_SELF | PK_HAS_TOTAL;
  if (outermost) {
    figures->total = pk_number_add(figures->total, tree->total[node]);
  }
  if (tree->calls != NULL) {
    figures->flags |= PK_HAS_CALLS | PK_HAS_PRIMITIVE;
    figures->calls += tree->calls[node];
    figures->primitive += primitive ? tree->calls[node] : 0;
  }
}

/* True if this function or arc is not already on the stack. It then is until visit `end`. */
static bool is_outermost(pk_id *on_stack_until, pk_id visit, pk_id end) {
  bool was_absent = *on_stack_until <= visit;
  *on_stack_until = was_absent ? end : *on_stack_until;
  return was_absent;
}

static pk_status gather_stacks(gathering *g) {
  pk_graph *graph = g->graph;
  pk_tree tree;
  pk_visit *visits;
  pk_id *function_ends, *arc_ends;
  PK_TRY(pk_tree_with_costs(&tree, g->profile, g->metric, &g->scratch));
  for (pk_id node = 1; node <= tree.count; node++) {
    pk_figures *figures = &graph->functions[tree.nodes[node].function];
    figures->self = pk_number_add(figures->self, tree.self[node]);
    if (g->arc_of != NULL && g->arc_of[node] != 0) {
      figures = &graph->arcs[g->arc_of[node] - 1].figures;
      figures->self = pk_number_add(figures->self, tree.self[node]);
    }
  }
  PK_TRY(pk_tree_roll_up(&tree, NULL));
  PK_TRY(pk_tree_list_preorder(&tree, &visits, &g->scratch));
  PK_TRY(PK_TAKE(&g->scratch, function_ends, graph->function_count + 1));
  PK_TRY(PK_TAKE(&g->scratch, arc_ends, graph->arc_count + 1));
  for (pk_id i = 1; i <= tree.count; i++) {
    pk_visit at = visits[i];
    pk_id arc = g->arc_of != NULL ? g->arc_of[at.node] : 0;
    bool primitive = is_outermost(&function_ends[at.function], i, at.end);
    credit(&graph->functions[at.function], &tree, at.node, primitive, primitive);
    if (arc != 0) {
      bool outermost = is_outermost(&arc_ends[arc], i, at.end);
      credit(&graph->arcs[arc - 1].figures, &tree, at.node, outermost, primitive);
    }
  }
  return PK_OK;
}

/* From stacks, a cycle's total is exact too: what lies under its outermost members. */
static void total_components(pk_graph *graph) {
  for (pk_id f = 1; f <= graph->function_count; f++) {
    pk_component *component = &graph->components[graph->component_of[f]];
    component->self = pk_number_add(component->self, graph->functions[f].self);
    component->total = pk_number_add(component->total, graph->functions[f].self);
    for (pk_id a = graph->first_arc[f]; a < graph->first_arc[f + 1]; a++) {
      if (!pk_arc_is_recursive(graph, &graph->arcs[a])) {
        component->total = pk_number_add(component->total, graph->arcs[a].figures.total);
      }
    }
  }
}

static void add_measurement(pk_figures *figures, const gathering *g, pk_id row) {
  const pk_table *table = &g->profile->measurements;
  figures->flags |= pk_measurement_at(g->profile, row).flags;
  figures->self = pk_number_add(figures->self, pk_table_get(table, row, PK_SELF(g->metric)));
  figures->total = pk_number_add(figures->total, pk_table_get(table, row, PK_TOTAL(g->metric)));
  figures->calls += pk_table_get(table, row, PK_CALLS).value.integer;
  figures->primitive += pk_table_get(table, row, PK_PRIMITIVE).value.integer;
}

static void void_partial_sums(pk_figures *figures) {
  uint32_t lacks = figures->flags / PK_LACKS(1);
  figures->flags &= (PK_LACKS(1) - 1) & ~lacks;
}

/* Gives whether the producer measured every figure of every function. */
static bool gather_functions(gathering *g) {
  pk_graph *graph = g->graph;
  const pk_profile *profile = g->profile;
  for (pk_id sample = 1; sample <= profile->samples.count; sample++) {
    pk_figures *figures = &graph->functions[pk_sample_function(profile, sample)];
    figures->flags = PK_PRESENT | PK_HAS_SELF;
    figures->self =
        pk_number_add(figures->self, pk_table_get(&profile->samples, sample, PK_SELF(g->metric)));
  }
  for (pk_id row = 1; row <= profile->measurements.count; row++) {
    pk_measurement key = pk_measurement_at(profile, row);
    graph->functions[key.callee].flags |= PK_PRESENT | PK_HAS_SELF;
    if (key.caller == 0) {
      add_measurement(&graph->functions[key.callee], g, row);
    } else {
      graph->functions[key.caller].flags |= PK_PRESENT | PK_HAS_SELF;
    }
  }
  bool is_complete = true;
  for (pk_figures *f = graph->functions + 1; f <= graph->functions + graph->function_count; f++) {
    void_partial_sums(f);
    is_complete &= !(f->flags & PK_PRESENT) || (f->flags & PK_HAS_ALL) == PK_HAS_ALL;
  }
  return is_complete;
}

static void gather_arcs(gathering *g) {
  pk_graph *graph = g->graph;
  const pk_profile *profile = g->profile;
  for (pk_id row = 1; row <= profile->measurements.count; row++) {
    pk_measurement key = pk_measurement_at(profile, row);
    if (key.caller == 0) {
      continue;
    }
    pk_arc *arc = &graph->arcs[g->arc_of[row] - 1];
    add_measurement(&arc->figures, g, row);
    arc->figures.flags |= PK_LACKS(~key.flags & (PK_HAS_SELF | PK_HAS_CALLS | PK_HAS_PRIMITIVE));
    if (!(key.flags & PK_HAS_TOTAL)) {
      /* A call that was seen but not counted weighs one; one counted as 0, next to nothing. */
      double calls = pk_number_real(pk_table_get(&profile->measurements, row, PK_CALLS));
      arc->unmeasured += key.flags & PK_HAS_CALLS ? fmax(calls, NEXT_TO_NOTHING) : 1;
    }
  }
  for (size_t a = 0; a < graph->arc_count; a++) {
    void_partial_sums(&graph->arcs[a].figures);
  }
}

static pk_status build(gathering *g, pk_graph_options options) {
  pk_graph *graph = g->graph;
  graph->function_count = g->profile->functions.count;
  graph->waits = options.waits;
  PK_TRY(PK_TAKE(&graph->pool, graph->functions, graph->function_count + 1));
  if (g->profile->shape == PK_STACKS && !options.with_arcs) {
    return gather_stacks(g);
  }
  if (g->profile->shape == PK_GRAPH && gather_functions(g) && !options.with_arcs) {
    pk_graph_cap(graph);
    return PK_OK;
  }
  PK_TRY(pk_graph_lay_out_arcs(graph, g->profile, &g->arc_of, &g->scratch));
  PK_TRY(pk_graph_find_components(graph, &g->scratch));
  if (g->profile->shape == PK_STACKS) {
    PK_TRY(gather_stacks(g));
    total_components(graph);
    return PK_OK;
  }
  if (g->profile->shape == PK_FLAT) {
    gather_functions(g);
    return PK_OK;
  }
  gather_arcs(g);
  return pk_graph_propagate(graph, &g->scratch);
}

pk_status pk_graph_build(pk_graph *graph, const pk_profile *profile, pk_graph_options options) {
  gathering g = {.graph = graph, .profile = profile, .metric = options.metric};
  pk_status status = build(&g, options);
  pk_pool_free(&g.scratch);
  return status;
}

void pk_graph_free(pk_graph *graph) {
  pk_pool_free(&graph->pool);
  *graph = (pk_graph){0};
}
