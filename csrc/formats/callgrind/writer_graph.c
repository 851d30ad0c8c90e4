#include "formats/callgrind/writer_graph.h"

/* What is known of a function, from all events. */
typedef struct {
  bool has_estimated_total, has_measured_total;
  bool is_called, has_uncounted_call;
  int64_t calls_in;
} evidence;

typedef struct {
  pk_callgrind_graph *g;
  pk_pool *pool, scratch;
  evidence *evidence; /* by function */
  bool *every_function;
} filling;

static int64_t whole(pk_number cost, int64_t factor) {
  int64_t product;
  if (cost.is_real || __builtin_mul_overflow(cost.value.integer, factor, &product)) {
    double nearest = floor(pk_number_real(cost) * (double)factor + 0.5);
    product = nearest >= 0x1p63 ? INT64_MAX : (int64_t)fmax(nearest, 0);
  }
  return product > 0 ? product : 0;
}

static pk_number known_total(const pk_figures *figures) {
  return figures->flags & PK_HAS_TOTAL ? figures->total : pk_integer(0);
}

static pk_status make_totals(filling *f, pk_event_totals *to, size_t count) {
  PK_TRY(pk_pool_take(f->pool, &to->totals, count, f->g->event_count * sizeof *to->totals));
  return PK_TAKE(f->pool, to->is_estimate, count);
}

static void add_total(const pk_callgrind_graph *g, const pk_event_totals *to, size_t item,
                      size_t event, const pk_figures *figures) {
  to->totals[item * g->event_count + event] = whole(known_total(figures), g->events[event].factor);
  to->is_estimate[item] |=
      g->is_estimated || (figures->flags & (PK_HAS_TOTAL | PK_ESTIMATED)) != PK_HAS_TOTAL;
}

static pk_status add_graph(filling *f, size_t event, const pk_graph *graph) {
  pk_callgrind_graph *g = f->g;
  PK_TRY(event == 0 ? make_totals(f, &g->function_totals, graph->function_count + 1) : PK_OK);
  PK_TRY(event == 0 ? make_totals(f, &g->arc_totals, graph->arc_count) : PK_OK);
  for (size_t a = 0; a < graph->arc_count; a++) {
    add_total(g, &g->arc_totals, a, event, &graph->arcs[a].figures);
  }
  for (pk_id id = 1; id <= graph->function_count; id++) {
    const pk_figures *figures = &graph->functions[id];
    add_total(g, &g->function_totals, id, event, figures);
    if (figures->flags & PK_HAS_TOTAL) {
      pk_number sum = figures->self;
      for (pk_id a = graph->first_arc[id]; a < graph->first_arc[id + 1]; a++) {
        sum = pk_number_add(sum, known_total(&graph->arcs[a].figures));
      }
      bool is_estimate = g->is_estimated || figures->flags & PK_ESTIMATED;
      f->evidence[id].has_estimated_total |= is_estimate;
      f->evidence[id].has_measured_total |= !is_estimate;
      g->needs_figures[id] |=
          g->profile->shape == PK_FLAT || pk_number_compare(sum, figures->total) != 0;
    }
  }
  return PK_OK;
}

static pk_status add_lines(filling *f, size_t event, const pk_table *lines) {
  pk_callgrind_graph *g = f->g;
  PK_TRY(event == 0 ? make_totals(f, &g->line_totals, lines->count + 1) : PK_OK);
  for (pk_id row = 1; row <= lines->count; row++) {
    g->line_totals.totals[row * g->event_count + event] =
        whole(pk_table_get(lines, row, PK_LINE_TOTAL), g->events[event].factor);
  }
  return PK_OK;
}

/* Leaves the event's graph and lines for the caller to free. */
static pk_status add_event(filling *f, size_t event, pk_graph *graph, pk_table *rows) {
  const pk_profile *profile = f->g->profile;
  size_t metric = f->g->events[event].metric;
  PK_TRY(pk_graph_build(graph, profile, (pk_graph_options){metric, true, f->g->waits[event]}));
  PK_TRY(add_graph(f, event, graph));
  if (profile->locations.count == 0) {
    return PK_OK;
  }
  pk_lines lines = {metric, .only_calls = true, .wanted = f->every_function, .graph = graph};
  lines.known = event > 0 ? &f->g->lines : NULL;
  pk_pool scratch = {0};
  pk_status status = pk_lines_fill(&lines, profile, &scratch);
  pk_pool_free(&scratch);
  *rows = lines.rows;
  PK_TRY(status);
  return add_lines(f, event, rows);
}

static pk_status link_lines(filling *f) {
  pk_callgrind_graph *g = f->g;
  const pk_graph *graph = &g->graph;
  const pk_line *lines = g->lines.keys;
  pk_id *last_of, *arc_to; /* by caller: its lines, as a list; and by callee: the arc plus 1 */
  PK_TRY(PK_TAKE(f->pool, g->first_line, graph->arc_count));
  PK_TRY(PK_TAKE(f->pool, g->next_line, g->lines.count + 1));
  PK_TRY(PK_TAKE(&f->scratch, last_of, graph->function_count + 1));
  PK_TRY(PK_TAKE(&f->scratch, arc_to, graph->function_count + 1));
  for (pk_id row = 1; row <= g->lines.count; row++) {
    g->next_line[row] = last_of[lines[row].at.function];
    last_of[lines[row].at.function] = row;
  }
  for (pk_id caller = 1; caller <= graph->function_count; caller++) {
    for (pk_id a = graph->first_arc[caller]; a < graph->first_arc[caller + 1]; a++) {
      arc_to[graph->arcs[a].callee] = a + 1;
    }
    for (pk_id row = last_of[caller], earlier; row != 0; row = earlier) {
      pk_id arc = arc_to[lines[row].callee];
      earlier = g->next_line[row];
      if (arc > graph->first_arc[caller]) {
        g->next_line[row] = g->first_line[arc - 1];
        g->first_line[arc - 1] = row;
      }
    }
  }
  return PK_OK;
}

/* Whether a count is what the calls into a function add up to, or both are unknown. */
static bool matches_calls(const evidence *e, bool is_known, int64_t count) {
  return e->is_called && !e->has_uncounted_call ? is_known && count == e->calls_in : !is_known;
}

static void find_needed_figures(filling *f) {
  pk_callgrind_graph *g = f->g;
  const pk_graph *graph = &g->graph;
  for (const pk_arc *arc = graph->arcs; arc < graph->arcs + graph->arc_count; arc++) {
    evidence *e = &f->evidence[arc->callee];
    bool has_calls = arc->figures.flags & PK_HAS_CALLS;
    e->is_called = true;
    e->has_uncounted_call |= !has_calls;
    e->calls_in += arc->figures.calls;
    /* A count of 0 is written as 1. */
    g->needs_figures[arc->callee] |=
        pk_arc_is_recursive(graph, arc) || (has_calls && arc->figures.calls == 0);
  }
  for (pk_id id = 1; id <= graph->function_count; id++) {
    const pk_figures *figures = &graph->functions[id];
    const evidence *e = &f->evidence[id];
    bool reads_as_estimate = false;
    for (pk_id a = graph->first_arc[id]; a < graph->first_arc[id + 1]; a++) {
      reads_as_estimate |= g->arc_totals.is_estimate[a];
    }
    g->needs_figures[id] |=
        (reads_as_estimate ? e->has_measured_total : e->has_estimated_total) ||
        !matches_calls(e, figures->flags & PK_HAS_CALLS, figures->calls) ||
        !matches_calls(e, figures->flags & PK_HAS_PRIMITIVE, figures->primitive);
  }
}

static pk_status fill(filling *f) {
  pk_callgrind_graph *g = f->g;
  size_t functions = g->profile->functions.count + 1;
  PK_TRY(PK_TAKE(f->pool, g->needs_figures, functions));
  PK_TRY(PK_TAKE(&f->scratch, f->evidence, functions));
  PK_TRY(PK_TAKE(&f->scratch, f->every_function, functions));
  memset(f->every_function, true, functions);
  PK_TRY(add_event(f, 0, &g->graph, &g->lines));
  for (size_t event = 1; event < g->event_count; event++) {
    pk_graph graph = {0};
    pk_table lines = {0};
    pk_status status = add_event(f, event, &graph, &lines);
    pk_graph_free(&graph);
    pk_table_free(&lines);
    PK_TRY(status);
  }
  find_needed_figures(f);
  return link_lines(f);
}

pk_status pk_callgrind_graph_fill(pk_callgrind_graph *g, pk_pool *pool) {
  filling f = {.g = g, .pool = pool};
  pk_status status = fill(&f);
  pk_pool_free(&f.scratch);
  return status;
}

void pk_callgrind_graph_free(pk_callgrind_graph *g) {
  pk_graph_free(&g->graph);
  pk_table_free(&g->lines);
}
