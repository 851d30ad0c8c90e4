/* An order of a graph's functions in which callers come first: see pk_order_callers_first. */
#include "core/unfolding.h"

typedef struct {
  double weight;
  pk_id function;
} candidate;

/* A binary heap from 1, heaviest on top. */
typedef struct {
  candidate *items;
  size_t count;
} heap;

static void push(heap *h, candidate item) {
  size_t at = ++h->count;
  for (; at > 1 && h->items[at / 2].weight < item.weight; at /= 2) {
    h->items[at] = h->items[at / 2];
  }
  h->items[at] = item;
}

static pk_id pop(heap *h) {
  candidate top = h->items[1], last = h->items[h->count--];
  size_t at = 1;
  for (size_t child = 2; child <= h->count; at = child, child *= 2) {
    child += child < h->count && h->items[child + 1].weight > h->items[child].weight;
    if (h->items[child].weight <= last.weight) {
      break;
    }
    h->items[at] = h->items[child];
  }
  h->items[at] = last;
  return top.function;
}

/* How strong a claim each function has to be where its cycle starts. Any call from outside beats
 * being a root; among roots, the costliest wins. */
static void weigh_entries(const pk_graph *graph, double *claims) {
  for (size_t f = 1; f <= graph->function_count; f++) {
    claims[f] = -1 / (1 + pk_number_size(graph->functions[f].total));
  }
  for (const pk_arc *arc = graph->arcs; arc < graph->arcs + graph->arc_count; arc++) {
    if (!pk_arc_is_recursive(graph, arc)) {
      claims[arc->callee] = fmax(claims[arc->callee], 0) + pk_number_size(arc->figures.total);
    }
  }
}

pk_status pk_order_callers_first(pk_unfolding *u) {
  const pk_graph *graph = u->graph;
  pk_pool *scratch = &u->scratch;
  pk_id count = 0;
  heap waiting = {0};
  double *claims;
  bool *taken;
  PK_TRY(PK_TAKE(scratch, waiting.items, graph->function_count + graph->arc_count + 1));
  PK_TRY(PK_TAKE(scratch, claims, graph->function_count + 1));
  PK_TRY(PK_TAKE(scratch, taken, graph->function_count + 1));
  PK_TRY(PK_TAKE(scratch, u->order, graph->function_count));
  PK_TRY(PK_TAKE(scratch, u->rank, graph->function_count + 1));
  weigh_entries(graph, claims);
  for (const pk_component *component = graph->components + graph->component_count;
       component > graph->components; component--) {
    for (pk_id m = component->end; m > component->first; m--) {
      push(&waiting, (candidate){claims[graph->members[m - 1]], graph->members[m - 1]});
    }
    while (waiting.count > 0) {
      pk_id f = pop(&waiting);
      if (taken[f]) {
        continue;
      }
      taken[f] = true;
      u->rank[f] = count;
      u->order[count++] = f;
      for (const pk_arc *arc = graph->arcs + graph->first_arc[f];
           arc < graph->arcs + graph->first_arc[f + 1]; arc++) {
        if (pk_arc_is_recursive(graph, arc)) {
          push(&waiting, (candidate){pk_number_size(arc->figures.total), arc->callee});
        }
      }
    }
  }
  return PK_OK;
}
