#include "core/column_reader.h"

#include "core/instruction.h"

static pk_location location_of_sample(const pk_profile *profile, pk_id id) {
  pk_sample sample = pk_sample_at(profile, id);
  return (pk_location){pk_sample_function(profile, id), sample.file, sample.line};
}

/* `before` has the cells before this one. */
PK_INLINE int64_t field_of(const pk_profile *profile, pk_field field, pk_id id,
                           const pk_value *before) {
  switch (field) {
  case PK_NODE_PARENT:
    return pk_node_at(profile, id).parent;
  case PK_NODE_FUNCTION:
    return pk_node_at(profile, id).function;
  case PK_NODE_LINE:
    return pk_node_location(profile, id).line;
  case PK_NODE_FILE:
    return pk_location_file(profile, pk_node_location(profile, id));
  case PK_NODE_DEPTH:
    id = pk_node_at(profile, id).parent;
    return id != 0 ? before[id - 1].integer + 1 : 1;
  case PK_SAMPLE_NODE:
    return pk_sample_at(profile, id).node;
  case PK_SAMPLE_FUNCTION:
    return pk_sample_function(profile, id);
  case PK_SAMPLE_LINE:
    return pk_sample_at(profile, id).line;
  case PK_SAMPLE_FILE:
    return pk_location_file(profile, location_of_sample(profile, id));
  case PK_SAMPLE_LABELS:
    return pk_sample_at(profile, id).labels;
  case PK_SAMPLE_INSTRUCTION:
    id = pk_sample_at(profile, id).instruction;
    return pk_is_instruction(profile, id) ? id : 0;
  default:
    return pk_table_get(&profile->samples, id, PK_CALLS).value.integer;
  }
}

pk_status pk_read_field(pk_column *result, const pk_profile *profile, pk_field field) {
  size_t count = field < PK_SAMPLE_NODE ? profile->nodes.count : profile->samples.count;
  int64_t zero =
      field == PK_SAMPLE_LABELS || (field == PK_SAMPLE_CALLS && profile->counted) ? 0 : PK_EMPTY;
  PK_TRY(pk_column_make(result, count, false));
  for (size_t i = 0; i < count; i++) {
    int64_t cell = field_of(profile, field, (pk_id)i + 1, result->cells);
    result->cells[i].integer = cell != 0 ? cell : zero;
  }
  return PK_OK;
}

pk_status pk_read_costs(pk_column *result, const pk_profile *profile, size_t metric,
                        const pk_whole_costs *whole) {
  PK_TRY(pk_column_make(result, profile->samples.count, false));
  result->count = 0;
  for (pk_id id = 1; id <= profile->samples.count; id++) {
    pk_number cost = whole != NULL ? pk_integer(pk_whole_cost(profile, whole, id))
                                   : pk_table_get(&profile->samples, id, PK_SELF(metric));
    PK_TRY(pk_column_add(result, &cost));
  }
  return PK_OK;
}

pk_status pk_read_events(pk_column *results, const pk_time_log *log, size_t column) {
  for (pk_event_reader reader = {0}; pk_time_log_next(log, &reader);) {
    const pk_event *event = &reader.event;
    if (event->column == column) {
      PK_TRY(pk_column_add_integer(&results[PK_EVENT_TIME], event->when.time - log->start));
      PK_TRY(pk_column_add_integer(&results[PK_EVENT_DURATION], event->when.duration));
      PK_TRY(pk_column_add(&results[PK_EVENT_AMOUNT], &event->amount));
      PK_TRY(pk_column_add_id(&results[PK_EVENT_SAMPLE], event->sample));
      PK_TRY(pk_column_add_id(&results[PK_EVENT_MERGED], event->is_merged));
    }
  }
  return PK_OK;
}

pk_status pk_read_spans(pk_column *results, const pk_profile *profile) {
  for (size_t i = 0; i < profile->spans.count; i++) {
    pk_span span = profile->spans.items[i];
    PK_TRY(pk_column_add_integer(&results[PK_SPAN_TIME], span.when.time - profile->log.start));
    PK_TRY(pk_column_add_integer(&results[PK_SPAN_DURATION], span.when.duration));
    PK_TRY(pk_column_add_id(&results[PK_SPAN_NODE], span.node));
    PK_TRY(pk_column_add_id(&results[PK_SPAN_FUNCTION], pk_node_at(profile, span.node).function));
    PK_TRY(pk_column_add_integer(&results[PK_SPAN_LABELS], span.labels));
    PK_TRY(pk_column_add_id(&results[PK_SPAN_ARGUMENTS], span.arguments));
  }
  return PK_OK;
}

pk_status pk_read_figures(pk_column *results, const pk_graph *graph, bool of_arcs) {
  for (size_t i = 0; i < (of_arcs ? graph->arc_count : graph->function_count); i++) {
    const pk_figures *f = of_arcs ? &graph->arcs[i].figures : &graph->functions[i + 1];
    pk_number numbers[] = {f->self, f->total, pk_integer(f->calls), pk_integer(f->primitive)};
    const uint32_t known[] = {PK_HAS_SELF, PK_HAS_TOTAL, PK_HAS_CALLS, PK_HAS_PRIMITIVE};
    PK_TRY(pk_column_add_id(&results[PK_FIGURE_CALLER], of_arcs ? graph->arcs[i].caller : 0));
    PK_TRY(pk_column_add_id(&results[PK_FIGURE_CALLEE],
                            of_arcs ? graph->arcs[i].callee : (pk_id)i + 1));
    for (size_t n = 0; n < sizeof known / sizeof *known; n++) {
      PK_TRY(pk_column_add(&results[PK_FIGURE_SELF + n], f->flags & known[n] ? &numbers[n] : NULL));
    }
    PK_TRY(pk_column_add_id(&results[PK_FIGURE_ESTIMATED], (f->flags & PK_ESTIMATED) != 0));
    PK_TRY(
        pk_column_add_id(&results[PK_FIGURE_SELF_ESTIMATED], (f->flags & PK_SELF_ESTIMATED) != 0));
  }
  return PK_OK;
}
