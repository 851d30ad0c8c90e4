/* Completes a graph whose producer kept no stacks, in one pass from callees to callers.
 *
 * A measured figure is only ever capped. A call with no measured cost gets a share, by count, of
 * what the callee's component cost; a cycle is one component. docs/model.md has the rules. */
#include "core/graph.h"

/* Calls into a function or a component. */
typedef struct {
  pk_number measured;
  double unmeasured;
} inflow;

typedef struct {
  inflow outside;    /* from other components */
  inflow inside;     /* from the other members of its cycle */
  pk_number entered; /* the cost of `outside`, once it is known */
  double weight;     /* of all calls, to share its self cost by */
  int64_t calls, self_calls;
  uint32_t callers;
  bool uncounted, calls_itself;
  bool trusted; /* its producer gave its total, and so counts recursion once on arcs too */
} incoming;

typedef struct {
  pk_graph *graph;
  incoming *functions;
  inflow *components;
  pk_number whole;
  bool bounded; /* a part cannot pass the whole: no waiting, and no negative cost */
} propagation;

static void flow_in(inflow *in, const pk_arc *arc) {
  in->measured = pk_number_add(in->measured, arc->figures.total);
  in->unmeasured += arc->unmeasured;
}

static void find_whole(propagation *p) {
  const pk_graph *graph = p->graph;
  for (size_t f = 1; f <= graph->function_count; f++) {
    const pk_figures *figures = &graph->functions[f];
    p->whole = pk_number_add(p->whole, figures->self);
    p->bounded &= pk_number_real(figures->self) >= 0;
  }
}

static void tally(propagation *p) {
  const pk_graph *graph = p->graph;
  for (size_t f = 1; f <= graph->function_count; f++) {
    const pk_figures *figures = &graph->functions[f];
    p->functions[f].trusted = (figures->flags & (PK_HAS_TOTAL | PK_ESTIMATED)) == PK_HAS_TOTAL;
  }
  for (size_t a = 0; a < graph->arc_count; a++) {
    const pk_arc *arc = &graph->arcs[a];
    incoming *in = &p->functions[arc->callee];
    in->callers++;
    in->calls += arc->figures.calls;
    in->uncounted |= !(arc->figures.flags & PK_HAS_CALLS);
    if (arc->caller == arc->callee) {
      in->self_calls = arc->figures.calls;
      in->calls_itself = true;
    } else if (pk_arc_is_recursive(graph, arc)) {
      flow_in(&in->inside, arc);
    } else {
      flow_in(&in->outside, arc);
      flow_in(&p->components[graph->component_of[arc->callee]], arc);
    }
  }
}

/* Rounding in a sum of fractions does not make a figure an estimate. */
static void cap(const propagation *p, pk_figures *figures, pk_number most) {
  if (!p->bounded || pk_number_compare(figures->total, most) <= 0) {
    return;
  }
  bool inexact = figures->total.is_real || most.is_real;
  if (!inexact || pk_number_real(figures->total) > pk_number_real(most) * (1 + 1e-9)) {
    figures->flags |= PK_ESTIMATED;
  }
  figures->total = most;
}

/* Gives the arc's unmeasured calls their share of what measured calls leave of `cost`. */
static void apportion(const propagation *p, pk_arc *arc, pk_number cost, inflow in) {
  pk_number rest = pk_number_subtract(cost, in.measured);
  if (p->bounded && pk_number_real(rest) < 0) {
    rest = pk_integer(0);
  }
  arc->figures.total =
      pk_number_add(arc->figures.total, pk_number_share(rest, arc->unmeasured, in.unmeasured));
  arc->figures.flags |= PK_HAS_TOTAL | PK_ESTIMATED;
}

static void complete_exit(const propagation *p, pk_arc *arc) {
  const pk_graph *graph = p->graph;
  const pk_figures *callee = &graph->functions[arc->callee];
  incoming *in = &p->functions[arc->callee];
  if (arc->unmeasured > 0 && in->trusted) {
    /* Calls from outside a cycle are primitive, but some from within may be too. */
    inflow calls = in->outside;
    double primitive = callee->flags & PK_HAS_PRIMITIVE ? (double)callee->primitive : INFINITY;
    calls.unmeasured =
        fmax(calls.unmeasured, fmin(primitive, calls.unmeasured + in->inside.unmeasured));
    apportion(p, arc, callee->total, calls);
  } else if (arc->unmeasured > 0) {
    pk_id component = graph->component_of[arc->callee];
    apportion(p, arc, graph->components[component].total, p->components[component]);
  }
  cap(p, &arc->figures, p->whole);
  in->entered = pk_number_add(in->entered, arc->figures.total);
}

/* Gives each member that lacks a total its self cost and its calls out of the component. */
static void complete_component(const propagation *p, pk_component *component) {
  pk_graph *graph = p->graph;
  pk_figures sum = {0};
  for (pk_id m = component->first; m < component->end; m++) {
    pk_id f = graph->members[m];
    pk_figures *figures = &graph->functions[f], own = {.total = figures->self};
    for (pk_id a = graph->first_arc[f]; a < graph->first_arc[f + 1]; a++) {
      pk_arc *arc = &graph->arcs[a];
      if (pk_arc_is_recursive(graph, arc)) {
        continue;
      }
      complete_exit(p, arc);
      own.total = pk_number_add(own.total, arc->figures.total);
      own.flags |= arc->figures.flags & PK_ESTIMATED;
    }
    if (!(figures->flags & PK_HAS_TOTAL)) {
      figures->total = own.total;
      figures->flags = (figures->flags & ~(uint32_t)PK_ESTIMATED) | own.flags;
    }
    cap(p, figures, p->whole);
    component->self = pk_number_add(component->self, figures->self);
    sum.total = pk_number_add(sum.total, own.total);
    sum.flags |= own.flags;
  }
  if (!pk_is_cycle(component)) {
    sum = graph->functions[graph->members[component->first]];
  }
  cap(p, &sum, p->whole);
  component->total = sum.total;
  component->estimated = sum.flags & PK_ESTIMATED;
}

/* Nested calls overlap, so a member's calls only bound its total from above, as does its cycle.
 * What entered the cycle through it bounds it from below. */
static void estimate_member(const propagation *p, pk_id f) {
  const pk_graph *graph = p->graph;
  pk_figures *figures = &graph->functions[f];
  for (pk_id a = graph->first_arc[f]; a < graph->first_arc[f + 1]; a++) {
    const pk_arc *arc = &graph->arcs[a];
    if (arc->callee != f && pk_arc_is_recursive(graph, arc)) {
      figures->total = pk_number_add(figures->total, arc->figures.total);
    }
  }
  if (p->bounded && pk_number_compare(figures->total, p->functions[f].entered) < 0) {
    figures->total = p->functions[f].entered;
  }
  pk_number most = graph->components[graph->component_of[f]].total;
  if (pk_number_size(figures->total) > pk_number_size(most)) {
    figures->total = most;
  }
  figures->flags |= PK_ESTIMATED;
}

static void complete_function(const propagation *p, pk_id f) {
  pk_figures *figures = &p->graph->functions[f];
  const incoming *in = &p->functions[f];
  bool in_cycle = pk_is_cycle(&p->graph->components[p->graph->component_of[f]]);
  if (in_cycle && !(figures->flags & PK_HAS_TOTAL)) {
    estimate_member(p, f);
  }
  figures->flags |= PK_HAS_TOTAL;
  if (!(figures->flags & PK_HAS_CALLS) && in->callers > 0 && !in->uncounted) {
    figures->calls = in->calls;
    figures->flags |= PK_HAS_CALLS;
  }
  if (figures->flags & PK_HAS_CALLS && !(figures->flags & PK_HAS_PRIMITIVE) && !in_cycle &&
      !in->uncounted && figures->calls >= in->self_calls) {
    figures->primitive = figures->calls - in->self_calls;
    figures->flags |= PK_HAS_PRIMITIVE;
  }
}

static void complete_recursive_arc(const propagation *p, pk_arc *arc) {
  const incoming *in = &p->functions[arc->callee];
  pk_number callee_total = p->graph->functions[arc->callee].total;
  if (arc->unmeasured > 0 && arc->caller != arc->callee) {
    inflow calls = {in->inside.measured, in->inside.unmeasured + in->outside.unmeasured};
    apportion(p, arc, callee_total, calls);
  }
  if (arc->figures.flags & PK_HAS_TOTAL && !(in->trusted && p->functions[arc->caller].trusted)) {
    arc->figures.flags |= PK_ESTIMATED;
  }
  cap(p, &arc->figures, callee_total);
}

static double self_weight(const pk_arc *arc) {
  return arc->figures.flags & PK_HAS_CALLS ? (double)arc->figures.calls
                                           : pk_number_size(arc->figures.total);
}

/* Whether all of the callee ran under this call. A function with one caller may be a root too. */
static bool is_only_way_in(const propagation *p, const pk_arc *arc) {
  bool was_guessed = arc->figures.flags & PK_ESTIMATED && arc->unmeasured == 0;
  return p->functions[arc->callee].callers == 1 && !was_guessed &&
         !pk_arc_is_recursive(p->graph, arc) &&
         pk_number_compare(arc->figures.total, p->graph->functions[arc->callee].total) == 0;
}

static void share_self_costs(const propagation *p) {
  const pk_graph *graph = p->graph;
  for (size_t a = 0; a < graph->arc_count; a++) {
    p->functions[graph->arcs[a].callee].weight += self_weight(&graph->arcs[a]);
  }
  for (size_t a = 0; a < graph->arc_count; a++) {
    pk_figures *figures = &graph->arcs[a].figures;
    const incoming *in = &p->functions[graph->arcs[a].callee];
    const pk_figures *callee = &graph->functions[graph->arcs[a].callee];
    if (figures->flags & PK_HAS_SELF) {
      continue;
    }
    figures->flags |= PK_HAS_SELF;
    bool is_leaf = pk_number_compare(callee->self, callee->total) == 0;
    bool in_cycle = pk_is_cycle(&graph->components[graph->component_of[graph->arcs[a].callee]]);
    if (is_leaf && !in_cycle && !in->calls_itself) {
      figures->self = figures->total;
      figures->flags |= figures->flags & PK_ESTIMATED ? PK_SELF_ESTIMATED : 0;
      continue;
    }
    figures->self = in->weight > 0
                        ? pk_number_share(callee->self, self_weight(&graph->arcs[a]), in->weight)
                        : pk_number_share(callee->self, 1, in->callers);
    figures->flags |= is_only_way_in(p, &graph->arcs[a]) ? 0 : PK_SELF_ESTIMATED;
    if (p->bounded && figures->flags & PK_HAS_TOTAL &&
        pk_number_compare(figures->self, figures->total) > 0) {
      figures->self = figures->total;
      figures->flags |= PK_SELF_ESTIMATED;
    }
  }
}

void pk_graph_cap(pk_graph *graph) {
  propagation p = {.graph = graph, .bounded = !graph->waits};
  find_whole(&p);
  for (size_t f = 1; f <= graph->function_count; f++) {
    cap(&p, &graph->functions[f], p.whole);
  }
}

pk_status pk_graph_propagate(pk_graph *graph, pk_pool *scratch) {
  propagation p = {.graph = graph, .bounded = !graph->waits};
  PK_TRY(PK_TAKE(scratch, p.functions, graph->function_count + 1));
  PK_TRY(PK_TAKE(scratch, p.components, graph->component_count + 1));
  find_whole(&p);
  tally(&p);
  for (size_t component = 1; component <= graph->component_count; component++) {
    complete_component(&p, &graph->components[component]);
  }
  for (pk_id f = 1; f <= graph->function_count; f++) {
    complete_function(&p, f);
  }
  for (size_t a = 0; a < graph->arc_count; a++) {
    pk_arc *arc = &graph->arcs[a];
    if (pk_arc_is_recursive(graph, arc)) {
      complete_recursive_arc(&p, arc);
    }
    if (arc->unmeasured > 0) {
      cap(&p, &arc->figures, graph->functions[arc->caller].total);
    }
  }
  share_self_costs(&p);
  return PK_OK;
}
