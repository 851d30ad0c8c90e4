/* Carries out a plan on whole stacks. */
#include "core/rewrite.h"
#include "core/tree.h"

/* What became of an old node. */
typedef struct {
  pk_id draft;   /* the node of the draft tree that takes its cost */
  bool kept;     /* its stack passes the plan */
  bool needed;   /* it or a descendant has a sample that is kept */
  bool rooted;   /* at or under the new root */
  bool pruned;   /* at or under a pruning frame */
  bool own_line; /* the draft node is this very function, so its lines still apply */
  bool own_calls;
} outcome;

/* A frame of the new stack. Drafts are not yet merged, nor put under a label's root. */
typedef struct {
  pk_id parent, function, frame;
  pk_id depth;
  pk_id old_slot, old_depth;  /* what entering it displaced; see `stack` */
  pk_id placed, placed_under; /* its node under the root that was asked for last */
} draft;

typedef struct {
  pk_plan *plan;
  const pk_profile *from;
  bool stays_distinct; /* no two nodes become one */
  outcome *outcomes;   /* by old node */
  draft *drafts;       /* by the old node that made them */
  /* To fold recursion: the current new stack by depth, and each new function's depth in it. A fold
   * shortens the stack without erasing it, so leaving a node has only two entries to put back. */
  pk_id *stack, *depth_of;
  pk_table placements; /* (draft, root) to new node, once there are several roots */
  pk_id *pending;
  pk_table clipped; /* with a range: the samples' amounts within it */
  bool *is_in_range;
  pk_event_reader first; /* just before the first event in it */
  size_t log_end;        /* and just after the last */
  pk_moved *moved;       /* by old sample */
} rewriting;

pk_status pk_plan_start(pk_plan *plan, const pk_profile *from, pk_profile *to, pk_pool *pool) {
  *plan = (pk_plan){0};
  PK_TRY(PK_TAKE(pool, plan->actions, from->functions.count + 1));
  PK_TRY(PK_TAKE(pool, plan->labels, from->strings.count + 1));
  PK_TRY(PK_TAKE(pool, plan->path.accepts, from->functions.count + 1));
  return pk_copier_start(&plan->copier, from, to, pool);
}

/* The path may start at any frame, and a run may be empty. */
static uint64_t with_free_moves(const pk_path_pattern *path, uint64_t state) {
  for (uint64_t added = state | 1; added != 0; added = (added & path->runs) << 1 & ~state) {
    state |= added;
  }
  return state;
}

/* Whether its stack, labels and start pass the plan. In a range, a span stays whole. */
static bool is_span_chosen(const rewriting *r, const pk_span *span) {
  const pk_time_range *range = r->plan->range;
  return r->outcomes[span->node].kept && r->plan->labels[span->labels] != PK_LABELS_DROPPED &&
         (range == NULL || (span->when.time >= range->from && span->when.time < range->to));
}

static pk_status choose_stacks(rewriting *r, pk_pool *scratch) {
  const pk_path_pattern *path = &r->plan->path;
  uint64_t found = (uint64_t)1 << path->step_count, *states;
  PK_TRY(PK_TAKE(scratch, states, r->from->nodes.count + 1));
  states[0] = with_free_moves(path, 0);
  r->outcomes[0].rooted = !r->plan->reroot;
  for (pk_id id = 1; id <= r->from->nodes.count; id++) {
    pk_node node = pk_node_at(r->from, id);
    uint64_t before = states[node.parent], taking = before & path->accepts[node.function];
    states[id] = with_free_moves(path, (before & found) | (taking & path->runs) |
                                           (taking & ~path->runs) << 1);
    outcome *f = &r->outcomes[id];
    f->rooted = r->outcomes[node.parent].rooted || r->plan->actions[node.function] & PK_REROOT;
    f->kept = f->rooted && ((states[id] & found) != 0) != path->negated;
  }
  for (pk_id id = 1; id <= r->from->samples.count; id++) {
    pk_sample sample = pk_sample_at(r->from, id);
    r->outcomes[sample.node].needed |= r->outcomes[sample.node].kept &&
                                       r->plan->labels[sample.labels] != PK_LABELS_DROPPED &&
                                       (r->is_in_range == NULL || r->is_in_range[id]);
  }
  for (size_t i = 0; r->plan->keeps_time && i < r->from->spans.count; i++) {
    const pk_span *span = &r->from->spans.items[i];
    r->outcomes[span->node].needed |= is_span_chosen(r, span);
  }
  for (pk_id id = (pk_id)r->from->nodes.count; id > 0; id--) {
    r->outcomes[pk_node_at(r->from, id).parent].needed |= r->outcomes[id].needed;
  }
  return PK_OK;
}

/* The earlier frame that `function` folds into when called from `caller`, or 0. */
static pk_id earlier_frame(const rewriting *r, pk_id caller, pk_id function) {
  if (r->plan->merge_repeats && r->drafts[caller].function == function) {
    return caller;
  }
  pk_id depth = r->depth_of[function];
  bool on_stack = r->plan->fold_recursion && depth <= r->drafts[caller].depth &&
                  r->drafts[r->stack[depth]].function == function;
  return on_stack ? r->stack[depth] : 0;
}

static pk_status enter(rewriting *r, pk_id id) {
  pk_node node = pk_node_at(r->from, id);
  outcome *f = &r->outcomes[id], *parent = &r->outcomes[node.parent];
  unsigned action = r->plan->actions[node.function];
  f->draft = parent->draft;
  f->pruned = parent->pruned || (f->rooted && action & PK_PRUNE);
  if (!f->rooted || parent->pruned || action & PK_HIDE) {
    return PK_OK;
  }
  pk_id frame, location = r->from->node_locations != NULL ? r->from->node_locations[id] : 0;
  PK_TRY(pk_copy_frame(&r->plan->copier, node.function, location, &frame));
  pk_id function = r->plan->copier.functions[node.function];
  pk_id earlier = earlier_frame(r, parent->draft, function);
  f->own_line = true;
  f->own_calls = !(action & PK_ABSORB) && !(earlier != 0 && r->plan->merge_repeats);
  f->draft = earlier != 0 && r->drafts[earlier].frame == frame ? earlier : id;
  if (f->draft == id) {
    /* A frame that folds into one at another line takes that one's place. */
    pk_id caller = earlier != 0 ? r->drafts[earlier].parent : parent->draft;
    pk_id depth = r->drafts[caller].depth + 1;
    r->drafts[id] = (draft){.parent = caller,
                            .function = function,
                            .frame = frame,
                            .depth = depth,
                            .old_slot = r->stack[depth],
                            .old_depth = r->depth_of[function]};
    r->stack[depth] = id;
    r->depth_of[function] = depth;
  }
  return PK_OK;
}

/* Enough unless recursion is folded, which takes a walk. */
static pk_status draft_in_order(rewriting *r) {
  for (pk_id id = 1; id <= r->from->nodes.count; id++) {
    PK_TRY(r->outcomes[id].needed ? enter(r, id) : PK_OK);
  }
  return PK_OK;
}

static pk_status draft_depth_first(rewriting *r, pk_pool *scratch) {
  pk_tree tree = pk_tree_of(&r->from->nodes);
  PK_TRY(pk_tree_link(&tree, scratch));
  for (pk_walk walk = {0}; pk_walk_next(&walk, &tree);) {
    const draft *d = &r->drafts[walk.node];
    if (!walk.leaving && r->outcomes[walk.node].needed) {
      PK_TRY(enter(r, walk.node));
    } else if (d->function != 0) {
      r->stack[d->depth] = d->old_slot;
      r->depth_of[d->function] = d->old_depth;
    } else {
      walk.leaving = true;
    }
  }
  return PK_OK;
}

/* Finds out whether a draft has a node under `root`, and if so leaves it in `placed`. */
static pk_status recall(rewriting *r, pk_id id, pk_id root, bool *found) {
  draft *d = &r->drafts[id];
  if (d->placed != 0 && d->placed_under != root) {
    pk_id row, before[] = {id, d->placed_under}, now[] = {id, root};
    PK_TRY(pk_table_intern(&r->placements, before, sizeof before, &row));
    if (pk_number_is_zero(pk_table_get(&r->placements, row, 0))) {
      PK_TRY(pk_table_add(&r->placements, row, 0, pk_integer(d->placed)));
    }
    PK_TRY(pk_table_intern(&r->placements, now, sizeof now, &row));
    d->placed = (pk_id)pk_table_get(&r->placements, row, 0).value.integer;
  }
  d->placed_under = root;
  *found = d->placed != 0;
  return PK_OK;
}

/* The new node for a draft, under the function `root` if that is not 0. */
static pk_status place(rewriting *r, pk_id id, pk_id root, pk_id *node) {
  pk_profile *to = r->plan->copier.to;
  size_t count = 0;
  bool found = false;
  for (; id != 0; id = r->drafts[id].parent) {
    PK_TRY(recall(r, id, root, &found));
    if (found) {
      break;
    }
    r->pending[count++] = id;
  }
  *node = r->drafts[id].placed;
  if (!found && root != 0) {
    PK_TRY(pk_profile_add_node(to, 0, root, node));
  }
  if (!found && count == 0) {
    PK_TRY(pk_profile_add_function(to, (pk_function){.name = r->plan->hidden}, &id));
    return pk_profile_add_node(to, *node, id, node);
  }
  while (count > 0) {
    pk_id old = r->pending[--count], function = pk_node_at(r->from, old).function;
    draft *d = &r->drafts[old];
    pk_expansion frames = {&d->frame, 1};
    if (r->plan->expansions != NULL && r->plan->expansions[function].count > 0) {
      frames = r->plan->expansions[function];
    }
    for (size_t i = 0; i < frames.count; i++) {
      PK_TRY(r->stays_distinct ? pk_write_new_node(to, *node, frames.frames[i], node)
                               : pk_profile_add_node(to, *node, frames.frames[i], node));
    }
    d->placed = *node;
  }
  return PK_OK;
}

static pk_status move_sample(rewriting *r, pk_id id) {
  pk_copier *copier = &r->plan->copier;
  pk_sample sample = pk_sample_at(r->from, id);
  const outcome *f = &r->outcomes[sample.node];
  pk_id root = r->plan->labels[sample.labels], node;
  /* A frame on the way to kept stacks loses its self cost, but was still called. */
  uint32_t flags =
      (f->kept ? PK_HAS_SELF : 0) | (f->own_calls && r->from->counted ? PK_HAS_CALLS : 0);
  if (flags == 0 || root == PK_LABELS_DROPPED || (r->is_in_range != NULL && !r->is_in_range[id])) {
    return PK_OK;
  }
  const draft *d = &r->drafts[f->draft];
  node = d->placed;
  PK_TRY(node != 0 && d->placed_under == root ? PK_OK : place(r, f->draft, root, &node));
  PK_TRY(pk_copy_sample(copier, id, node, f->own_line && f->kept, &sample));
  pk_row row;
  PK_TRY(pk_write_new_sample(copier->to, sample, &row));
  r->moved[id] = (pk_moved){row.id, flags};
  return PK_OK;
}

static pk_status sum_range(rewriting *r, pk_pool *scratch) {
  PK_TRY(PK_TAKE(scratch, r->is_in_range, r->from->samples.count + 1));
  r->log_end = 0;
  for (pk_event_reader reader = {0}; pk_time_log_next(&r->from->log, &reader);) {
    pk_event *event = &reader.event;
    if (pk_event_clip(event, *r->plan->range, &r->plan->cut_merged_event)) {
      r->log_end = reader.at;
      r->is_in_range[event->sample] = true;
      PK_TRY(pk_table_add(&r->clipped, event->sample, event->column, event->amount));
    } else if (r->log_end == 0) {
      r->first = (pk_event_reader){
          .at = reader.at, .last_time = reader.last_time, .last_amount = reader.last_amount};
    }
  }
  return PK_OK;
}

static pk_status move_events(rewriting *r) {
  const pk_time_log *from = &r->from->log;
  const pk_time_range *range = r->plan->range;
  pk_time_log *to = &r->plan->copier.to->log;
  to->has_time = true;
  to->start = from->start;
  to->end = from->end;
  to->resolution = from->resolution;
  to->byte_limit = from->byte_limit;
  for (pk_event_reader reader = r->first;
       reader.at < r->log_end && pk_time_log_next(from, &reader);) {
    pk_event *event = &reader.event;
    bool is_cost = event->column != PK_CALLS;
    if ((range != NULL && !pk_event_clip(event, *range, &r->plan->cut_merged_event)) ||
        !(r->moved[event->sample].figures & (is_cost ? PK_HAS_SELF : PK_HAS_CALLS))) {
      continue;
    }
    if (is_cost) {
      pk_conversion as = r->plan->copier.metrics[(event->column - PK_SELF(0)) / 2];
      event->column = (uint32_t)PK_SELF(as.target);
      PK_TRY(pk_number_multiply(event->amount, as.factor, &event->amount) ? PK_OK : PK_OVERFLOW);
    }
    event->sample = r->moved[event->sample].row;
    PK_TRY(pk_time_log_add(to, event));
  }
  return PK_OK;
}

/* A span goes with its own frame: one that is hidden, or part of its caller's, has none. */
static pk_status move_spans(rewriting *r) {
  const pk_span_log *from = &r->from->spans;
  pk_profile *to = r->plan->copier.to;
  to->has_spans = r->from->has_spans;
  to->spans.byte_limit = SIZE_MAX;
  for (size_t i = 0; i < from->count; i++) {
    pk_span span = from->items[i];
    const outcome *f = &r->outcomes[span.node];
    if (is_span_chosen(r, &span) && f->own_calls) {
      PK_TRY(place(r, f->draft, r->plan->labels[span.labels], &span.node));
      PK_TRY(pk_copy_string(&r->plan->copier, span.labels, &span.labels));
      PK_TRY(pk_write_span(to, span, pk_strings_get(&from->arguments, span.arguments)));
    }
  }
  to->spans.dropped = from->dropped;
  to->spans.least = from->least;
  return PK_OK;
}

static pk_status rewrite(rewriting *r, pk_pool *scratch) {
  size_t nodes = r->from->nodes.count + 1;
  PK_TRY(PK_TAKE(scratch, r->outcomes, nodes));
  PK_TRY(PK_TAKE(scratch, r->drafts, nodes));
  PK_TRY(PK_TAKE(scratch, r->stack, nodes));
  PK_TRY(PK_TAKE(scratch, r->pending, nodes));
  PK_TRY(PK_TAKE(scratch, r->depth_of,
                 r->plan->copier.to->functions.count + r->from->functions.count + 1));
  bool keeps_time = r->plan->keeps_time && r->from->log.has_time;
  PK_TRY(PK_TAKE(scratch, r->moved, r->from->samples.count + 1));
  PK_TRY(r->plan->range != NULL ? sum_range(r, scratch) : PK_OK);
  PK_TRY(choose_stacks(r, scratch));
  PK_TRY(r->plan->fold_recursion ? draft_depth_first(r, scratch) : draft_in_order(r));
  PK_TRY(pk_table_reserve(&r->plan->copier.to->samples, r->from->samples.count, sizeof(pk_sample)));
  for (pk_id sample = 1; sample <= r->from->samples.count; sample++) {
    PK_TRY(move_sample(r, sample));
  }
  PK_TRY(pk_copy_samples(&r->plan->copier, r->plan->range != NULL ? &r->clipped : &r->from->samples,
                         r->moved));
  PK_TRY(keeps_time ? move_events(r) : PK_OK);
  PK_TRY(keeps_time ? move_spans(r) : PK_OK);
  return pk_copy_enclosures(&r->plan->copier);
}

pk_status pk_rewrite_stacks(pk_plan *plan, pk_pool *scratch) {
  rewriting r = {.plan = plan, .from = plan->copier.from, .log_end = plan->copier.from->log.size};
  r.stays_distinct =
      plan->only_selects && (!plan->copier.to->skips_call_lines || r.from->skips_call_lines);
  pk_status status = rewrite(&r, scratch);
  pk_table_free(&r.placements);
  pk_table_free(&r.clipped);
  return status;
}
