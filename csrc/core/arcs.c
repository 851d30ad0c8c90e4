/* Finds the arcs of a graph among the nodes or the measurements of its profile. */
#include "core/graph.h"

typedef struct {
  pk_id caller, callee;
} pair;

static size_t row_count(const pk_profile *profile) {
  return profile->shape == PK_STACKS ? profile->nodes.count : profile->measurements.count;
}

static pair pair_of(const pk_profile *profile, pk_id row) {
  if (profile->shape == PK_STACKS) {
    pk_node node = pk_node_at(profile, row);
    return (pair){pk_node_at(profile, node.parent).function, node.function};
  }
  pk_measurement key = pk_measurement_at(profile, row);
  return (pair){key.caller, key.callee};
}

/* A node or a measurement that has a caller. */
typedef struct {
  pk_id row, callee;
} call;

/* Sorts the calls by caller, by counting. Those of f are then from ends[f - 1] up to ends[f]. */
static pk_status sort_calls(const pk_profile *profile, call **calls, pk_id **ends,
                            pk_pool *scratch) {
  size_t rows = row_count(profile), function_count = profile->functions.count;
  PK_TRY(PK_TAKE(scratch, *calls, rows));
  PK_TRY(PK_TAKE(scratch, *ends, function_count + 2));
  pk_id *next = *ends;
  for (pk_id row = 1; row <= rows; row++) {
    pk_id caller = pair_of(profile, row).caller;
    next[caller + 1] += caller != 0;
  }
  for (size_t f = 1; f <= function_count; f++) {
    next[f] += next[f - 1];
  }
  for (pk_id row = 1; row <= rows; row++) {
    pair key = pair_of(profile, row);
    if (key.caller != 0) {
      (*calls)[next[key.caller]++] = (call){row, key.callee};
    }
  }
  return PK_OK;
}

pk_status pk_graph_lay_out_arcs(pk_graph *graph, const pk_profile *profile, pk_id **arc_of,
                                pk_pool *scratch) {
  call *calls;
  pk_id *ends, *latest, count = 0; /* by callee: its last arc so far, plus 1 */
  PK_TRY(sort_calls(profile, &calls, &ends, scratch));
  PK_TRY(PK_TAKE(scratch, latest, graph->function_count + 1));
  PK_TRY(PK_TAKE(scratch, *arc_of, row_count(profile) + 1));
  PK_TRY(PK_TAKE(&graph->pool, graph->first_arc, graph->function_count + 2));
  for (size_t f = 1; f <= graph->function_count; f++) {
    for (const call *c = calls + ends[f - 1]; c < calls + ends[f]; c++) {
      pk_id callee = c->callee;
      if (latest[callee] <= graph->first_arc[f]) {
        latest[callee] = ++count;
      }
      (*arc_of)[c->row] = latest[callee];
      calls[latest[callee] - 1].callee = callee; /* that call has been read */
    }
    graph->first_arc[f + 1] = count;
  }
  graph->arc_count = count;
  PK_TRY(PK_TAKE(&graph->pool, graph->arcs, count));
  for (pk_id f = 1; f <= graph->function_count; f++) {
    for (pk_id a = graph->first_arc[f]; a < graph->first_arc[f + 1]; a++) {
      graph->arcs[a] = (pk_arc){.caller = f, .callee = calls[a].callee};
    }
  }
  return PK_OK;
}

pk_status pk_graph_link_callers(pk_graph *graph) {
  if (graph->first_in != NULL) {
    return PK_OK;
  }
  PK_TRY(PK_TAKE(&graph->pool, graph->next_in, graph->arc_count + 1));
  PK_TRY(PK_TAKE(&graph->pool, graph->first_in, graph->function_count + 1));
  for (pk_id arc = (pk_id)graph->arc_count; arc > 0; arc--) {
    pk_id *first = &graph->first_in[graph->arcs[arc - 1].callee];
    graph->next_in[arc] = *first;
    *first = arc;
  }
  return PK_OK;
}
