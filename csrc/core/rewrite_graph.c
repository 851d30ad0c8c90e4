/* Carries out a plan on a graph or a flat profile. Measurements that the plan makes untrue are
 * voided, and pk_graph_build works them out again from the rest. */
#include "core/rewrite.h"

/* What is known of a new function. */
typedef struct {
  pk_id source;      /* an old function that it came from, absorbed ones aside */
  bool merged;       /* it came from several, whose totals may overlap */
  bool stale;        /* cost moved into or out of what it calls */
  uint32_t measured; /* the figures that some measurement gives it */
  pk_id last_call;   /* the calls to it, as a list through `earlier_call` */
} origin;

typedef struct {
  pk_plan *plan;
  const pk_profile *from;
  origin *origins;     /* by new function */
  pk_id *earlier_call; /* by measurement */
  pk_id *stale;        /* stale functions whose callers have yet to hear of it */
  size_t stale_count;
} rewriting;

static bool is_absorbed(const rewriting *r, pk_id function) {
  return r->plan->actions[function] & PK_ABSORB;
}

static bool is_dropped(const rewriting *r, pk_id labels) {
  return r->plan->labels[labels] == PK_LABELS_DROPPED;
}

static pk_status adopt(rewriting *r, pk_id function, pk_id *copy) {
  PK_TRY(pk_copy_function(&r->plan->copier, function, copy));
  origin *o = &r->origins[*copy];
  if (!is_absorbed(r, function)) {
    o->merged |= o->source != 0 && o->source != function;
    o->source = function;
  }
  return PK_OK;
}

static void make_stale(rewriting *r, pk_id function) {
  if (!r->origins[function].stale) {
    r->origins[function].stale = true;
    r->stale[r->stale_count++] = function;
  }
}

static pk_status move_samples(rewriting *r, pk_pool *scratch) {
  pk_copier *copier = &r->plan->copier;
  const pk_table *samples = &r->from->samples;
  pk_moved *moved;
  pk_id *nodes; /* the new by the old */
  PK_TRY(PK_TAKE(scratch, moved, samples->count + 1));
  PK_TRY(pk_table_reserve(&copier->to->samples, samples->count, sizeof(pk_sample)));
  PK_TRY(PK_TAKE(scratch, nodes, r->from->nodes.count + 1));
  for (pk_id id = 1; id <= samples->count; id++) {
    pk_sample sample = pk_sample_at(r->from, id);
    pk_id function, *node = &nodes[sample.node];
    if (is_dropped(r, sample.labels)) {
      continue;
    }
    if (*node == 0) {
      PK_TRY(adopt(r, pk_sample_function(r->from, id), &function));
      PK_TRY(pk_profile_add_node(copier->to, 0, function, node));
    }
    pk_row row;
    PK_TRY(pk_copy_sample(copier, id, *node, true, &sample));
    PK_TRY(pk_write_new_sample(copier->to, sample, &row));
    moved[id] = (pk_moved){row.id, PK_HAS_SELF};
  }
  return pk_copy_samples(copier, samples, moved);
}

/* A dropped call takes cost from its caller and gives it to the absorbing function, which changes
 * the totals of both and of all that call them. */
static pk_status find_stale_functions(rewriting *r) {
  for (pk_id id = 1; id <= r->from->measurements.count; id++) {
    pk_measurement key = pk_measurement_at(r->from, id);
    pk_id caller = 0, callee;
    bool only_lacks =
        key.caller == 0 && !(key.flags & PK_HAS_ALL); /* no reason to keep a function */
    if (is_dropped(r, key.labels) || only_lacks) {
      continue;
    }
    PK_TRY(adopt(r, key.callee, &callee));
    if (key.caller == 0) {
      continue;
    }
    PK_TRY(adopt(r, key.caller, &caller));
    if (!is_absorbed(r, key.callee)) {
      r->earlier_call[id] = r->origins[callee].last_call;
      r->origins[callee].last_call = id;
    } else if (caller != callee) {
      make_stale(r, caller);
      make_stale(r, callee);
    }
  }
  while (r->stale_count > 0) {
    for (pk_id id = r->origins[r->stale[--r->stale_count]].last_call; id != 0;
         id = r->earlier_call[id]) {
      make_stale(r, r->plan->copier.functions[pk_measurement_at(r->from, id).caller]);
    }
  }
  return PK_OK;
}

static uint32_t voided_figures(const rewriting *r, pk_measurement key) {
  const origin *callee = &r->origins[key.callee];
  uint32_t voided = callee->stale ? PK_HAS_TOTAL | PK_HAS_SELF : 0;
  if (callee->merged) {
    voided |= PK_HAS_PRIMITIVE | (key.caller == 0 ? PK_HAS_TOTAL : 0);
  }
  /* A call then also brings the self cost of the calls within its callee, which are gone. */
  if (r->plan->merge_repeats) {
    voided |= PK_HAS_SELF;
  }
  /* Its calls are then those from outside, which the arcs give. */
  if (key.caller == 0 && r->plan->merge_repeats && r->from->shape == PK_GRAPH) {
    voided |= PK_HAS_CALLS | PK_HAS_PRIMITIVE;
  }
  return key.flags & voided;
}

static pk_status move_measurements(rewriting *r, pk_pool *scratch) {
  pk_copier *copier = &r->plan->copier;
  pk_table *to = &copier->to->measurements;
  pk_moved *moved;
  PK_TRY(PK_TAKE(scratch, moved, r->from->measurements.count + 1));
  for (pk_id id = 1; id <= r->from->measurements.count; id++) {
    pk_measurement old = pk_measurement_at(r->from, id);
    pk_measurement key = {copier->functions[old.caller], copier->functions[old.callee], 0,
                          old.flags};
    if (is_dropped(r, old.labels) || (key.caller == 0 && r->origins[key.callee].source == 0) ||
        is_absorbed(r, old.callee) || (r->plan->merge_repeats && key.caller == key.callee)) {
      continue;
    }
    uint32_t voided = voided_figures(r, key);
    key.flags &= ~voided;
    if (key.caller == 0) {
      key.flags |= PK_LACKS(voided);
      r->origins[key.callee].measured |= old.flags;
      if (r->plan->actions[old.callee] & PK_REPLACE_TOTAL) {
        key.flags &= ~(uint32_t)(PK_HAS_TOTAL | PK_LACKS(PK_HAS_TOTAL));
        r->origins[key.callee].measured |= PK_HAS_TOTAL;
      }
    }
    if (r->from->call_locations != NULL && key.caller != 0) {
      PK_TRY(pk_copy_frame(copier, old.caller, r->from->call_locations[id], &key.caller));
    }
    PK_TRY(pk_copy_string(copier, old.labels, &key.labels));
    PK_TRY(pk_table_push(to, &key, sizeof key));
    moved[id] = (pk_moved){(pk_id)to->count, key.flags};
  }
  return pk_copy_measurements(copier, moved);
}

/* In a merge, another profile may measure what this one does not: that is only part of the sum. */
static pk_status note_unmeasured(rewriting *r) {
  pk_copier *copier = &r->plan->copier;
  for (pk_id old = 1; old <= r->from->functions.count; old++) {
    pk_id function = copier->functions[old];
    uint32_t missing =
        ~r->origins[function].measured & (PK_HAS_TOTAL | PK_HAS_CALLS | PK_HAS_PRIMITIVE);
    if (r->origins[function].source == old && missing != 0) {
      pk_row row;
      PK_TRY(pk_write_measurement(
          copier->to, (pk_measurement){.callee = function, .flags = PK_LACKS(missing)}, &row));
    }
  }
  return PK_OK;
}

pk_status pk_rewrite_graph(pk_plan *plan, pk_pool *scratch) {
  rewriting r = {.plan = plan, .from = plan->copier.from};
  size_t functions = plan->copier.to->functions.count + r.from->functions.count + 1;
  PK_TRY(PK_TAKE(scratch, r.origins, functions));
  PK_TRY(PK_TAKE(scratch, r.stale, functions));
  PK_TRY(PK_TAKE(scratch, r.earlier_call, r.from->measurements.count + 1));
  PK_TRY(move_samples(&r, scratch));
  PK_TRY(find_stale_functions(&r));
  PK_TRY(plan->flatten ? PK_OK : move_measurements(&r, scratch));
  PK_TRY(note_unmeasured(&r));
  return pk_copy_enclosures(&plan->copier);
}
