#include "core/unfold.h"

#include <stdlib.h>

/* One place in the new tree where a function runs, and how much of the function runs there. */
typedef struct {
  double share;
  pk_id node;
  pk_id next; /* the function's next context */
} context;

typedef struct {
  pk_id rank; /* in the order; calls to an earlier function are recursion */
  pk_id first_context, first_site;
  pk_id callers;
  double called;   /* the weight of the calls that are kept */
  double recursed; /* and of the others */
  bool guessed;    /* the weight of some call that is kept is an estimate */
} function_state;

typedef struct {
  pk_copier *copier;
  const pk_graph *graph;
  size_t metric;
  double least;
  pk_pool scratch;
  function_state *functions;
  pk_id *next_site;
  context *contexts, *current; /* all, from 1; and those of the function at hand, heaviest first */
  size_t context_count, context_capacity, current_count, current_capacity;
} unfolding;

static bool is_kept(const unfolding *u, const pk_arc *arc) {
  return u->functions[arc->caller].rank < u->functions[arc->callee].rank;
}

/* Cost that no call accounts for: the function is also a root. Within a hundredth, that is more
 * likely the producer's rounding, and among estimates, their error. */
static double uncalled_weight(const unfolding *u, pk_id f) {
  const function_state *state = &u->functions[f];
  double total = pk_number_size(u->graph->functions[f].total),
         rest = total - state->called - state->recursed;
  bool measured = !state->guessed && !(u->graph->functions[f].flags & PK_ESTIMATED);
  return measured && state->called > 0 && rest > total / 100 ? rest : 0;
}

static double share_of(const unfolding *u, const pk_arc *arc) {
  const function_state *callee = &u->functions[arc->callee];
  if (callee->called == 0) {
    return 1.0 / callee->callers;
  }
  return pk_number_size(arc->figures.total) / (callee->called + uncalled_weight(u, arc->callee));
}

static pk_status add_context(unfolding *u, pk_id parent, pk_id f, double share) {
  pk_id function, node;
  PK_TRY(pk_copy_function(u->copier, f, &function));
  PK_TRY(pk_profile_add_node(u->copier->to, parent, function, &node));
  PK_TRY(PK_RESERVE(u->contexts, u->context_capacity, u->context_count + 2));
  u->contexts[++u->context_count] = (context){share, node, u->functions[f].first_context};
  u->functions[f].first_context = (pk_id)u->context_count;
  return PK_OK;
}

static int heaviest_first(const void *left, const void *right) {
  const context *a = left, *b = right;
  return a->share != b->share ? (a->share < b->share) - (a->share > b->share)
                              : (a->node > b->node) - (a->node < b->node);
}

static pk_status collect_contexts(unfolding *u, pk_id f) {
  double uncalled = uncalled_weight(u, f);
  if (u->functions[f].first_context == 0) {
    PK_TRY(add_context(u, 0, f, 1));
  } else if (uncalled > 0) {
    PK_TRY(add_context(u, 0, f, uncalled / (uncalled + u->functions[f].called)));
  }
  u->current_count = 0;
  for (pk_id c = u->functions[f].first_context; c != 0; c = u->contexts[c].next) {
    PK_TRY(PK_RESERVE(u->current, u->current_capacity, u->current_count + 1));
    u->current[u->current_count++] = u->contexts[c];
  }
  qsort(u->current, u->current_count, sizeof *u->current, heaviest_first);
  return PK_OK;
}

static pk_status follow(unfolding *u, const pk_arc *arc) {
  double share = share_of(u, arc), rest = 1;
  double cost = share * pk_number_size(u->graph->functions[arc->callee].total);
  if (share == 0) {
    return PK_OK;
  }
  for (size_t i = 1; i < u->current_count && u->current[i].share * cost > u->least; i++) {
    PK_TRY(add_context(u, u->current[i].node, arc->callee, u->current[i].share * share));
    rest -= u->current[i].share;
  }
  return add_context(u, u->current[0].node, arc->callee, rest * share);
}

static pk_number cost_at(const unfolding *u, pk_id site) {
  return pk_table_get(&u->copier->from->sites, site, PK_SELF(u->metric));
}

static pk_status charge(unfolding *u, pk_id site, pk_id node, pk_number cost) {
  pk_site key;
  if (pk_number_is_zero(cost)) {
    return PK_OK;
  }
  PK_TRY(pk_copy_site(u->copier, site, node, &key));
  return pk_profile_charge(u->copier->to, key, PK_SELF(u->metric), cost);
}

/* Fills the contexts one after another from the function's lines, cutting a line in two where a
 * context is full. Both sets of sums come out right without a row for every combination. */
static pk_status pour_self_cost(unfolding *u, pk_id f) {
  double size = 0;
  for (pk_id site = u->functions[f].first_site; site != 0; site = u->next_site[site]) {
    size += pk_number_size(cost_at(u, site));
  }
  size_t at = 0;
  double room = u->current[0].share * size;
  for (pk_id site = u->functions[f].first_site; site != 0; site = u->next_site[site]) {
    pk_number left = cost_at(u, site);
    bool is_whole = !u->copier->from->sites.columns[PK_SELF(u->metric)].is_real;
    while (at + 1 < u->current_count && pk_number_size(left) > room) {
      double part = fmax(0, is_whole ? round(room) : room);
      pk_number piece = pk_real(copysign(part, pk_number_real(left)));
      if (is_whole && piece.is_real) {
        piece = pk_integer((int64_t)piece.value.real);
      }
      PK_TRY(charge(u, site, u->current[at].node, piece));
      left = pk_number_subtract(left, piece);
      room += u->current[++at].share * size - part;
    }
    PK_TRY(charge(u, site, u->current[at].node, left));
    room -= pk_number_size(left);
  }
  return PK_OK;
}

static pk_status prepare(unfolding *u, pk_id **order) {
  const pk_graph *graph = u->graph;
  const pk_profile *from = u->copier->from;
  PK_TRY(PK_TAKE(&u->scratch, *order, graph->function_count));
  PK_TRY(PK_TAKE(&u->scratch, u->functions, graph->function_count + 1));
  PK_TRY(PK_TAKE(&u->scratch, u->next_site, from->sites.count + 1));
  PK_TRY(pk_graph_order(graph, *order, &u->scratch));
  for (pk_id rank = 0; rank < graph->function_count; rank++) {
    u->functions[(*order)[rank]].rank = rank;
  }
  for (const pk_arc *arc = graph->arcs; arc < graph->arcs + graph->arc_count; arc++) {
    function_state *callee = &u->functions[arc->callee];
    callee->callers += is_kept(u, arc);
    callee->guessed |= is_kept(u, arc) && arc->figures.flags & PK_ESTIMATED;
    if (arc->caller != arc->callee) {
      *(is_kept(u, arc) ? &callee->called : &callee->recursed) +=
          pk_number_size(arc->figures.total);
    }
  }
  for (pk_id site = (pk_id)from->sites.count; site > 0; site--) {
    if (!pk_number_is_zero(cost_at(u, site))) {
      function_state *state = &u->functions[pk_site_function(from, site)];
      u->next_site[site] = state->first_site;
      state->first_site = site;
    }
  }
  return PK_OK;
}

static pk_status unfold(unfolding *u) {
  const pk_graph *graph = u->graph;
  pk_id *order;
  PK_TRY(prepare(u, &order));
  for (size_t rank = 0; rank < graph->function_count; rank++) {
    pk_id f = order[rank];
    if (!(graph->functions[f].flags & PK_PRESENT)) {
      continue;
    }
    PK_TRY(collect_contexts(u, f));
    PK_TRY(pour_self_cost(u, f));
    for (pk_id a = graph->first_arc[f]; a < graph->first_arc[f + 1]; a++) {
      if (is_kept(u, &graph->arcs[a])) {
        PK_TRY(follow(u, &graph->arcs[a]));
      }
    }
  }
  return pk_copy_enclosures(u->copier);
}

pk_status pk_unfold(pk_copier *copier, const pk_graph *graph, size_t metric, double least) {
  unfolding u = {.copier = copier, .graph = graph, .metric = metric, .least = least};
  pk_status status = unfold(&u);
  free(u.contexts);
  free(u.current);
  pk_pool_free(&u.scratch);
  return status;
}
