#include "core/unfold.h"

#include <stdlib.h>

#include "core/unfolding.h"

/* One context of the function at hand. */
typedef struct {
  double share;
  pk_id context;
} part;

typedef struct {
  pk_unfolding u;
  pk_copier *copier;
  size_t metric;
  pk_id *first_sample, *next_sample; /* by function, and by sample: those with a cost, as lists */
  pk_id *first_call, *next_call;     /* by arc, and by measurement: those with a location */
  part *parts;                       /* heaviest first */
  size_t part_count, part_capacity;
  pk_id *pending; /* contexts that await a node */
  size_t pending_capacity;
} stack_maker;

static int heaviest_first(const void *left, const void *right) {
  const part *a = left, *b = right;
  return a->share != b->share ? (a->share < b->share) - (a->share > b->share)
                              : (a->context > b->context) - (a->context < b->context);
}

/* Makes `f` the function at hand. */
static pk_status collect_parts(stack_maker *m, pk_id f) {
  const pk_context *contexts = m->u.contexts;
  m->part_count = 0;
  for (pk_id c = m->u.first_context[f]; c != 0; c = contexts[c].next) {
    PK_TRY(PK_RESERVE(m->parts, m->part_capacity, m->part_count + 1));
    m->parts[m->part_count] = (part){contexts[c].share, c};
    m->part_count += contexts[c].share > 0 || (contexts[c].next == 0 && m->part_count == 0);
  }
  if (m->part_count > 1) {
    qsort(m->parts, m->part_count, sizeof *m->parts, heaviest_first);
  }
  return PK_OK;
}

/* Shares a call among the contexts of the function at hand. */
static pk_status follow_call(stack_maker *m, pk_id callee, double share, pk_id from) {
  pk_unfolding *u = &m->u;
  double cost = share * u->costs[callee], rest = 1;
  for (size_t i = 1; i < m->part_count && m->parts[i].share * cost > u->least; i++) {
    PK_TRY(pk_add_context(u, m->parts[i].context, callee, m->parts[i].share * share));
    u->contexts[u->context_count].from = from;
    rest -= m->parts[i].share;
  }
  PK_TRY(pk_add_context(u, m->parts[0].context, callee, rest * share));
  u->contexts[u->context_count].from = from;
  return PK_OK;
}

static double measured_cost(const stack_maker *m, pk_id call) {
  return pk_number_size(pk_table_get(&m->copier->from->measurements, call, PK_TOTAL(m->metric)));
}

/* Shares an arc among the lines that its calls were made from, as far as those are known. */
static pk_status follow_arc(stack_maker *m, pk_id a) {
  const pk_arc *arc = &m->u.graph->arcs[a];
  double placed = 0, share = m->u.arc_shares[a];
  bool matters = m->first_call != NULL && share * m->u.costs[arc->callee] > m->u.least;
  pk_id first = matters ? m->first_call[a] : 0;
  for (pk_id call = first; call != 0; call = m->next_call[call]) {
    placed += measured_cost(m, call);
  }
  double whole = fmax(placed, pk_number_size(arc->figures.total));
  for (pk_id call = first; call != 0; call = m->next_call[call]) {
    double cost = measured_cost(m, call);
    pk_id from = m->copier->from->call_locations[call];
    PK_TRY(cost > 0 ? follow_call(m, arc->callee, share * cost / whole, from) : PK_OK);
  }
  double rest = placed > 0 ? 1 - placed / whole : 1;
  return rest > 1e-9 ? follow_call(m, arc->callee, share * rest, 0) : PK_OK;
}

/* Gives contexts to the callees of the function at hand: those in its cycle, or the others. */
static pk_status follow_calls(stack_maker *m, pk_id f, bool in_cycle) {
  const pk_graph *graph = m->u.graph;
  for (pk_id a = graph->first_arc[f]; a < graph->first_arc[f + 1]; a++) {
    if (m->u.arc_shares[a] > 0 && pk_arc_is_recursive(graph, &graph->arcs[a]) == in_cycle) {
      PK_TRY(follow_arc(m, a));
    }
  }
  return PK_OK;
}

/* The node of a context whose `above` is known, at one of its function's locations or at none. */
static pk_status node_at(stack_maker *m, pk_context *context, pk_id location, pk_id *node) {
  pk_id frame;
  *node = context->node;
  if (location != 0 || *node == 0) {
    PK_TRY(pk_copy_frame(m->copier, context->function, location, &frame));
    PK_TRY(pk_profile_add_node(m->copier->to, context->above - 1, frame, node));
    context->node = location == 0 ? *node : context->node;
  }
  return PK_OK;
}

/* Makes a context's node, and those above it. */
static pk_status make_node(stack_maker *m, pk_id context, pk_id *node) {
  pk_context *contexts = m->u.contexts;
  size_t count = 0;
  for (pk_id c = context; c != 0 && contexts[c].above == 0; c = contexts[c].parent) {
    PK_TRY(PK_RESERVE(m->pending, m->pending_capacity, count + 1));
    m->pending[count++] = c;
  }
  while (count > 0) {
    pk_context *next = &contexts[m->pending[--count]];
    *node = 0;
    PK_TRY(next->parent != 0 ? node_at(m, &contexts[next->parent], next->from, node) : PK_OK);
    next->above = *node + 1;
  }
  return node_at(m, &contexts[context], 0, node);
}

static pk_number cost_at(const stack_maker *m, pk_id sample) {
  return pk_table_get(&m->copier->from->samples, sample, PK_SELF(m->metric));
}

static pk_status charge(stack_maker *m, pk_id sample, const part *to, pk_number cost) {
  pk_sample key;
  if (pk_number_is_zero(cost)) {
    return PK_OK;
  }
  pk_id node = m->u.contexts[to->context].node;
  PK_TRY(node == 0 ? make_node(m, to->context, &node) : PK_OK);
  PK_TRY(pk_copy_sample(m->copier, sample, node, true, &key));
  /* A line seldom reaches one node twice, and equal samples only cost memory, so it is not looked
   * up. */
  pk_row row;
  PK_TRY(key.line != 0 && !m->copier->to->skips_lines
             ? pk_write_new_sample(m->copier->to, key, &row)
             : pk_write_sample(m->copier->to, key, &row));
  return pk_write_amount(row, PK_SELF(m->metric), cost);
}

/* Fills the parts one after another from the function's lines, cutting a line in two where a part
 * is full. Both sets of sums come out right without a row for every combination. */
static pk_status divide_self_cost(stack_maker *m, pk_id f) {
  double size = 0;
  for (pk_id sample = m->first_sample[f]; sample != 0; sample = m->next_sample[sample]) {
    size += pk_number_size(cost_at(m, sample));
  }
  size_t at = 0;
  double room = m->parts[0].share * size;
  for (pk_id sample = m->first_sample[f]; sample != 0; sample = m->next_sample[sample]) {
    pk_number left = cost_at(m, sample);
    bool is_whole = !m->copier->from->samples.columns[PK_SELF(m->metric)].is_real;
    while (at + 1 < m->part_count && pk_number_size(left) > room) {
      double taken = fmax(0, is_whole ? round(room) : room);
      pk_number piece = pk_real(copysign(taken, pk_number_real(left)));
      if (is_whole && piece.is_real) {
        piece = pk_integer((int64_t)piece.value.real);
      }
      PK_TRY(charge(m, sample, &m->parts[at], piece));
      left = pk_number_subtract(left, piece);
      room += m->parts[++at].share * size - taken;
    }
    PK_TRY(charge(m, sample, &m->parts[at], left));
    room -= pk_number_size(left);
  }
  return PK_OK;
}

static pk_status list_samples(stack_maker *m) {
  const pk_profile *from = m->copier->from;
  PK_TRY(PK_TAKE(&m->u.scratch, m->first_sample, from->functions.count + 1));
  PK_TRY(PK_TAKE(&m->u.scratch, m->next_sample, from->samples.count + 1));
  for (pk_id sample = (pk_id)from->samples.count; sample > 0; sample--) {
    if (!pk_number_is_zero(cost_at(m, sample))) {
      pk_id *first = &m->first_sample[pk_sample_function(from, sample)];
      m->next_sample[sample] = *first;
      *first = sample;
    }
  }
  return PK_OK;
}

static pk_status list_calls(stack_maker *m) {
  const pk_profile *from = m->copier->from;
  pk_graph copy = {.function_count = from->functions.count}; /* only to number the arcs */
  pk_id *arc_of;
  pk_status status = pk_graph_lay_out_arcs(&copy, from, &arc_of, &m->u.scratch);
  pk_graph_free(&copy);
  PK_TRY(status);
  PK_TRY(PK_TAKE(&m->u.scratch, m->first_call, m->u.graph->arc_count));
  PK_TRY(PK_TAKE(&m->u.scratch, m->next_call, from->measurements.count + 1));
  for (pk_id call = (pk_id)from->measurements.count; call > 0; call--) {
    if (from->call_locations[call] != 0) {
      m->next_call[call] = m->first_call[arc_of[call] - 1];
      m->first_call[arc_of[call] - 1] = call;
    }
  }
  return PK_OK;
}

static pk_status unfold_component(stack_maker *m, const pk_component *component) {
  pk_unfolding *u = &m->u;
  const pk_id *members = u->order + (u->graph->function_count - component->end);
  const pk_id *end = members + (component->end - component->first);
  for (const pk_id *f = members; f < end; f++) {
    if (u->root_shares[*f] > 0) {
      PK_TRY(pk_add_context(u, 0, *f, u->root_shares[*f]));
    }
    if (pk_is_cycle(component)) {
      PK_TRY(collect_parts(m, *f));
      PK_TRY(follow_calls(m, *f, true));
    }
  }
  PK_TRY(pk_is_cycle(component) ? pk_add_recursion(u, component) : PK_OK);
  for (const pk_id *f = members; f < end; f++) {
    PK_TRY(collect_parts(m, *f));
    pk_id node; /* a function stays even if it costs nothing */
    PK_TRY(make_node(m, m->parts[0].context, &node));
    PK_TRY(divide_self_cost(m, *f));
    PK_TRY(follow_calls(m, *f, false));
  }
  return PK_OK;
}

static pk_status unfold(stack_maker *m) {
  const pk_graph *graph = m->u.graph;
  PK_TRY(PK_TAKE(&m->u.scratch, m->u.first_context, graph->function_count + 1));
  PK_TRY(pk_order_callers_first(&m->u));
  PK_TRY(pk_share_among_callers(&m->u));
  PK_TRY(list_samples(m));
  PK_TRY(
      pk_table_reserve(&m->copier->to->samples, m->copier->from->samples.count, sizeof(pk_sample)));
  PK_TRY(m->copier->from->call_locations != NULL ? list_calls(m) : PK_OK);
  for (const pk_component *component = graph->components + graph->component_count;
       component > graph->components; component--) {
    if (graph->functions[graph->members[component->first]].flags & PK_PRESENT) {
      PK_TRY(unfold_component(m, component));
    }
  }
  return pk_copy_enclosures(m->copier);
}

pk_status pk_unfold(pk_copier *copier, pk_graph *graph, size_t metric, double least) {
  PK_TRY(pk_graph_link_callers(graph));
  stack_maker m = {.u = {.graph = graph, .least = least}, .copier = copier, .metric = metric};
  pk_status status = unfold(&m);
  free(m.u.contexts);
  free(m.parts);
  free(m.pending);
  pk_pool_free(&m.u.scratch);
  return status;
}
