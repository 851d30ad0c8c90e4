#include "core/lines.h"

#include "core/sample_order.h"
#include "core/tree.h"

static pk_status find_row(pk_lines *l, pk_location at, pk_id callee, pk_id *row) {
  pk_line key = {at, callee};
  *row = (pk_id)l->rows.count + 1;
  if (l->known != NULL && pk_table_holds(l->known, *row, &key, sizeof key)) {
    return pk_table_push(&l->rows, &key, sizeof key);
  }
  return pk_table_intern(l->known != NULL ? l->known : &l->rows, &key, sizeof key, row);
}

/* A function with no source, such as a C function under Lua, may have its cost on the line that
 * called it. That line has one row, which is its own function's. */
static pk_id owner_of_line(const pk_lines *l, const pk_profile *profile, pk_sample sample,
                           pk_id function) {
  enum { MAX_CALLERS = 200 }; /* as deep as Lua nests C calls */
  if (profile->shape != PK_STACKS || sample.file == 0 ||
      pk_function_at(profile, function).file != 0) {
    return function;
  }
  pk_id node = pk_node_at(profile, sample.node).parent;
  for (int i = 0; i < MAX_CALLERS && node != 0; i++, node = pk_node_at(profile, node).parent) {
    pk_location at = pk_node_location(profile, node);
    if (at.line != 0) {
      bool is_same = at.line == sample.line && at.file == 0 &&
                     pk_function_at(profile, at.function).file == sample.file;
      return is_same && l->wanted[at.function] ? at.function : function;
    }
  }
  return function;
}

/* Adds a sample's self cost. Gives its row, or 0 if it has none. */
static pk_status add_self_cost(pk_lines *l, const pk_profile *profile, pk_id id, pk_id *row,
                               pk_number *cost) {
  pk_sample sample = pk_sample_at(profile, id);
  pk_id function = pk_sample_function(profile, id);
  pk_id owner = owner_of_line(l, profile, sample, function);
  pk_location at = {owner, owner == function ? sample.file : 0, sample.line};
  *cost = pk_table_get(&profile->samples, id, PK_SELF(l->metric));
  *row = 0;
  if (!l->wanted[at.function]) {
    return PK_OK;
  }
  if (at.line == 0) {
    l->unplaced = pk_number_add(l->unplaced, *cost);
    return PK_OK;
  }
  PK_TRY(find_row(l, at, 0, row));
  return pk_table_add(&l->rows, *row, PK_LINE_SELF, *cost);
}

/* Adds to a row's total unless it is already on the stack at this visit. It then is until `end`. */
static pk_status add_outermost(pk_lines *l, pk_id_map *on_stack_until, pk_id row, pk_id visit,
                               pk_id end, pk_number cost) {
  if (pk_id_map_get(on_stack_until, row) > visit) {
    return PK_OK;
  }
  PK_TRY(pk_id_map_set(on_stack_until, row, end));
  return pk_table_add(&l->rows, row, PK_LINE_TOTAL, cost);
}

static pk_status fill_from_stacks(pk_lines *l, const pk_profile *profile, pk_id_map *until,
                                  pk_pool *scratch) {
  pk_tree tree;
  pk_visit *visits;
  pk_id *samples, row = 0;
  PK_TRY(pk_tree_with_costs(&tree, profile, l->metric, scratch));
  PK_TRY(pk_tree_roll_up(&tree, NULL));
  PK_TRY(pk_tree_list_preorder(&tree, &visits, scratch));
  PK_TRY(PK_TAKE(scratch, samples, profile->samples.count + 1));
  PK_TRY(l->only_calls ? PK_OK : pk_sort_samples(profile, PK_BY_STACK, samples, scratch));
  for (pk_id i = 1; i <= tree.count; i++) {
    pk_visit at = visits[i];
    pk_location caller = pk_node_location(profile, tree.nodes[at.node].parent);
    if (caller.line != 0 && l->wanted[caller.function]) {
      for (int is_call = l->only_calls; is_call < 2; is_call++) {
        PK_TRY(find_row(l, caller, is_call ? at.function : 0, &row));
        PK_TRY(add_outermost(l, until, row, i, at.end, tree.total[at.node]));
      }
      if (tree.calls != NULL) {
        PK_TRY(pk_table_add(&l->rows, row, PK_LINE_CALLS, pk_integer(tree.calls[at.node])));
        PK_TRY(pk_table_add(&l->rows, row, PK_LINE_IS_COUNTED, pk_integer(1)));
      }
    }
    for (; *samples != 0 && pk_sample_at(profile, *samples).node == at.node; samples++) {
      pk_number cost;
      PK_TRY(add_self_cost(l, profile, *samples, &row, &cost));
      PK_TRY(row != 0 ? add_outermost(l, until, row, i, i, cost) : PK_OK);
    }
  }
  return PK_OK;
}

static pk_status add_measured_call(pk_lines *l, const pk_profile *profile, pk_id id) {
  pk_measurement key = pk_measurement_at(profile, id);
  pk_location at = pk_call_location(profile, id);
  if (at.line == 0 || !l->wanted[at.function]) {
    return PK_OK;
  }
  const pk_table *from = &profile->measurements;
  bool is_recursive = l->graph->component_of[key.caller] == l->graph->component_of[key.callee];
  bool is_estimate = is_recursive || (key.flags & (PK_HAS_TOTAL | PK_ESTIMATED)) != PK_HAS_TOTAL;
  pk_id row = 0;
  for (int is_call = l->only_calls; is_call < 2; is_call++) {
    PK_TRY(find_row(l, at, is_call ? key.callee : 0, &row));
    PK_TRY(pk_table_add(&l->rows, row, PK_LINE_TOTAL, pk_table_get(from, id, PK_TOTAL(l->metric))));
    PK_TRY(pk_table_add(&l->rows, row, PK_LINE_IS_ESTIMATE, pk_integer(is_estimate)));
  }
  PK_TRY(pk_table_add(&l->rows, row, PK_LINE_CALLS, pk_table_get(from, id, PK_CALLS)));
  return pk_table_add(&l->rows, row, PK_LINE_IS_COUNTED,
                      pk_integer((key.flags & PK_HAS_CALLS) != 0));
}

/* A graph's recursive calls are nested in each other, so their sum is only an upper bound. No line
 * costs more than its function. */
static pk_status cap_estimates(pk_lines *l) {
  for (pk_id row = 1; row <= l->rows.count; row++) {
    pk_number most = l->graph->functions[((const pk_line *)l->rows.keys)[row].at.function].total;
    pk_number total = pk_table_get(&l->rows, row, PK_LINE_TOTAL);
    if (!pk_number_is_zero(pk_table_get(&l->rows, row, PK_LINE_IS_ESTIMATE)) &&
        pk_number_size(total) > pk_number_size(most)) {
      PK_TRY(pk_table_add(&l->rows, row, PK_LINE_TOTAL, pk_number_subtract(most, total)));
    }
  }
  return PK_OK;
}

pk_status pk_lines_fill(pk_lines *lines, const pk_profile *profile, pk_pool *scratch) {
  if (profile->shape == PK_STACKS) {
    pk_id_map on_stack_until = {0};
    pk_status status = fill_from_stacks(lines, profile, &on_stack_until, scratch);
    pk_id_map_free(&on_stack_until);
    return status;
  }
  for (pk_id id = 1; !lines->only_calls && id <= profile->samples.count; id++) {
    pk_id row;
    pk_number cost;
    PK_TRY(add_self_cost(lines, profile, id, &row, &cost));
    PK_TRY(row != 0 ? pk_table_add(&lines->rows, row, PK_LINE_TOTAL, cost) : PK_OK);
  }
  for (pk_id id = 1; lines->graph != NULL && id <= profile->measurements.count; id++) {
    PK_TRY(add_measured_call(lines, profile, id));
  }
  return lines->graph != NULL ? cap_estimates(lines) : PK_OK;
}
