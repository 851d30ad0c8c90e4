/* One metric's figures for every function and every caller-callee pair, whatever the shape. */
#ifndef PK_GRAPH_H
#define PK_GRAPH_H

#include "core/profile.h"

typedef struct {
  pk_number self, total;
  int64_t calls, primitive;
  uint32_t flags;
} pk_figures;

/* Its figures are the part of the callee's that arose under this caller. */
typedef struct {
  pk_id caller, callee;
  pk_figures figures;
  double unmeasured; /* calls that came with no total */
} pk_arc;

/* A strongly connected component: a function alone, or a cycle of those that reach each other. */
typedef struct {
  pk_id first, end; /* its range in `members` */
  pk_number self, total;
  bool estimated;
} pk_component;

/* Starts zeroed. */
typedef struct {
  pk_pool pool;
  size_t function_count, arc_count, component_count;
  pk_figures *functions;     /* from 1 */
  pk_arc *arcs;              /* from 0, grouped by caller */
  pk_id *first_arc;          /* the arcs of f run from first_arc[f] up to first_arc[f + 1] */
  pk_id *first_in, *next_in; /* if linked: the arcs into a function, each plus 1, as a list */
  pk_component *components;  /* from 1, callees before callers */
  pk_id *component_of, *members;
  bool waits; /* as in the options */
} pk_graph;

typedef struct {
  size_t metric;
  bool with_arcs; /* or else it has them only if the figures of functions need them */
  bool waits;     /* totals include time that is nobody's self cost, and may pass the whole */
} pk_graph_options;

/* The graph must be freed whether or not this succeeds. */
pk_status pk_graph_build(pk_graph *graph, const pk_profile *profile, pk_graph_options options);

/* Links the arcs into each function, in order, unless that has been done. */
pk_status pk_graph_link_callers(pk_graph *graph);
void pk_graph_free(pk_graph *graph);

/* The steps of pk_graph_build. Each may leave what it likes in `scratch`.
 * The first makes an empty arc for each distinct pair, by caller and then in order of arrival, and
 * gives for each node or measurement its arc plus 1, or 0. */
pk_status pk_graph_lay_out_arcs(pk_graph *graph, const pk_profile *profile, pk_id **arc_of,
                                pk_pool *scratch);
pk_status pk_graph_find_components(pk_graph *graph, pk_pool *scratch);
pk_status pk_graph_propagate(pk_graph *graph, pk_pool *scratch);

/* All that is left of propagation if every function was measured, and no arc is wanted. */
void pk_graph_cap(pk_graph *graph);

static inline bool pk_graph_has_arcs(const pk_graph *graph) {
  return graph->first_arc != NULL;
}

static inline bool pk_arc_is_recursive(const pk_graph *graph, const pk_arc *arc) {
  return graph->component_of[arc->caller] == graph->component_of[arc->callee];
}

static inline bool pk_is_cycle(const pk_component *component) {
  return component->end - component->first > 1;
}

#endif
