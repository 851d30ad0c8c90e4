/* Splits a graph into components by Tarjan's algorithm, which closes callees before their callers.
 */
#include "core/graph.h"

typedef struct {
  pk_id order; /* when it was reached; 0 if not yet */
  pk_id low;   /* the earliest open function that it reaches */
  pk_id caller, next_arc;
} visit;

typedef struct {
  pk_graph *graph;
  visit *visits;
  pk_id *open; /* reached, but in no component yet */
  pk_id open_count, reached, closed;
} search;

static void reach(search *s, pk_id function, pk_id caller) {
  s->reached++;
  s->visits[function] = (visit){s->reached, s->reached, caller, s->graph->first_arc[function]};
  s->open[s->open_count++] = function;
}

static void close_component(search *s, pk_id head) {
  pk_graph *graph = s->graph;
  pk_id first = s->closed, member;
  graph->component_count++;
  do {
    member = s->open[--s->open_count];
    graph->component_of[member] = (pk_id)graph->component_count;
    graph->members[s->closed++] = member;
  } while (member != head);
  graph->components[graph->component_count] = (pk_component){.first = first, .end = s->closed};
}

static void lower(visit *v, pk_id low) {
  if (low < v->low) {
    v->low = low;
  }
}

static void explore(search *s, pk_id function) {
  const pk_graph *graph = s->graph;
  reach(s, function, 0);
  while (function != 0) {
    visit *here = &s->visits[function];
    if (here->next_arc == graph->first_arc[function + 1]) {
      if (here->low == here->order) {
        close_component(s, function);
      }
      lower(&s->visits[here->caller], here->low);
      function = here->caller;
      continue;
    }
    pk_id callee = graph->arcs[here->next_arc++].callee;
    if (s->visits[callee].order == 0) {
      reach(s, callee, function);
      function = callee;
    } else if (graph->component_of[callee] == 0) {
      lower(here, s->visits[callee].order);
    }
  }
}

pk_status pk_graph_find_components(pk_graph *graph, pk_pool *scratch) {
  size_t size = graph->function_count + 1;
  search s = {.graph = graph};
  PK_TRY(PK_TAKE(scratch, s.visits, size));
  PK_TRY(PK_TAKE(scratch, s.open, size));
  PK_TRY(PK_TAKE(&graph->pool, graph->components, size));
  PK_TRY(PK_TAKE(&graph->pool, graph->component_of, size));
  PK_TRY(PK_TAKE(&graph->pool, graph->members, size));
  for (pk_id function = 1; function < size; function++) {
    if (s.visits[function].order == 0) {
      explore(&s, function);
    }
  }
  return PK_OK;
}
