/* Shares each function among its callers, by the cost of their calls. */
#include "core/unfolding.h"

/* Enough for a caller's total to settle within a percent or so. */
enum { BALANCING_ROUNDS = 24 };

/* The calls to one function. */
typedef struct {
  pk_id callers;
  double forwards, backwards; /* their weight */
  bool is_estimate;           /* some of the weight that points forwards is */
} incoming;

/* Cost that no call accounts for: the function is also a root. Within a hundredth, that is more
 * likely the producer's rounding, and among estimates, their error. */
static double uncalled_weight(const pk_figures *figures, incoming in) {
  double total = pk_number_size(figures->total), rest = total - in.forwards - in.backwards;
  bool is_measured = !in.is_estimate && !(figures->flags & PK_ESTIMATED);
  return is_measured && in.forwards > 0 && rest > total / 100 ? rest : 0;
}

static void share_by_weight(pk_unfolding *u, const double *weights, incoming *calls) {
  const pk_graph *graph = u->graph;
  memset(calls, 0, (graph->function_count + 1) * sizeof *calls);
  for (size_t a = 0; a < graph->arc_count; a++) {
    const pk_arc *arc = &graph->arcs[a];
    incoming *in = &calls[arc->callee];
    if (pk_points_forwards(u, arc)) {
      in->callers++;
      in->forwards += weights[a];
      in->is_estimate |= (arc->figures.flags & PK_ESTIMATED) != 0;
    } else if (arc->caller != arc->callee) {
      in->backwards += weights[a];
    }
  }
  for (size_t f = 1; f <= graph->function_count; f++) {
    double uncalled = uncalled_weight(&graph->functions[f], calls[f]);
    calls[f].forwards += uncalled;
    u->root_shares[f] = uncalled > 0 ? uncalled / calls[f].forwards : calls[f].callers == 0;
  }
  for (size_t a = 0; a < graph->arc_count; a++) {
    const incoming *in = &calls[graph->arcs[a].callee];
    if (pk_points_forwards(u, &graph->arcs[a])) {
      u->arc_shares[a] = in->forwards > 0 ? weights[a] / in->forwards : 1.0 / in->callers;
    }
  }
}

/* Works out the cost of `f`. If that misses its measured total, scales the weights of its calls
 * that were only counted. Gives whether it did. */
static bool balance(pk_unfolding *u, pk_id f, double *weights) {
  const pk_graph *graph = u->graph;
  const pk_figures *figures = &graph->functions[f];
  double fixed = pk_number_size(figures->self), counted = 0;
  for (pk_id a = graph->first_arc[f]; a < graph->first_arc[f + 1]; a++) {
    double cost = u->arc_shares[a] * u->costs[graph->arcs[a].callee];
    *(graph->arcs[a].unmeasured > 0 ? &counted : &fixed) += cost;
  }
  u->costs[f] = fixed + counted;
  if (counted == 0 || figures->flags & PK_ESTIMATED || graph->waits) {
    return false;
  }
  /* What a member of a cycle lacks may be its recursion, which comes later. */
  double most = pk_is_cycle(&graph->components[graph->component_of[f]]) ? 1 : 2;
  double factor = fmin(fmax((pk_number_size(figures->total) - fixed) / counted, 0.5), most);
  for (pk_id a = graph->first_arc[f]; a < graph->first_arc[f + 1]; a++) {
    weights[a] *= graph->arcs[a].unmeasured > 0 && u->arc_shares[a] > 0 ? factor : 1;
  }
  return fabs(factor - 1) * counted > u->least;
}

/* Iterative proportional fitting, between the totals of callers and those of callees. */
pk_status pk_share_among_callers(pk_unfolding *u) {
  const pk_graph *graph = u->graph;
  double *weights;
  incoming *calls;
  PK_TRY(PK_TAKE(&u->scratch, weights, graph->arc_count));
  PK_TRY(PK_TAKE(&u->scratch, calls, graph->function_count + 1));
  PK_TRY(PK_TAKE(&u->scratch, u->arc_shares, graph->arc_count));
  PK_TRY(PK_TAKE(&u->scratch, u->root_shares, graph->function_count + 1));
  PK_TRY(PK_TAKE(&u->scratch, u->costs, graph->function_count + 1));
  for (size_t a = 0; a < graph->arc_count; a++) {
    weights[a] = pk_number_size(graph->arcs[a].figures.total);
  }
  bool has_changed = true;
  for (int round = 0; round < BALANCING_ROUNDS && has_changed; round++) {
    share_by_weight(u, weights, calls);
    has_changed = false;
    for (size_t rank = graph->function_count; rank-- > 0;) {
      has_changed |= balance(u, u->order[rank], weights);
    }
  }
  return PK_OK;
}
