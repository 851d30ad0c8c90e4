#include "core/trim.h"

#include "core/tree.h"

typedef struct {
  pk_trimming *plan;
  const pk_profile *from;
  bool is_subset;
  pk_visit *visits;
  /* By old node. A weight is a share of the whole, in the metric where that share is largest. */
  double *own_weights, *subtree_weights;
  double *factors; /* in a subset, what the node's amounts are multiplied by */
  pk_id *placed;   /* its new node */
  pk_id *rows;     /* by old sample: its new row */
} trimmer;

/* The least weight that at most `limit` of the weights reach; 0 if there are no more than that.
 * Doubles that are not negative are ordered as their bits, so the top bits make a histogram. */
static double least_weight(const double *weights, size_t count, size_t limit) {
  enum { SHIFT = 50, BINS = 1 << (63 - SHIFT) };
  if (count <= limit) {
    return 0;
  }
  uint32_t bins[BINS] = {0};
  uint64_t bits;
  for (size_t i = 0; i < count; i++) {
    memcpy(&bits, &weights[i], sizeof bits);
    bins[(bits >> SHIFT) % BINS]++;
  }
  uint64_t bin = BINS - 1;
  for (size_t kept = 0; kept + bins[bin] <= limit; bin--) {
    kept += bins[bin];
  }
  double least;
  bits = (bin + 1) << SHIFT;
  memcpy(&least, &bits, sizeof least);
  return least;
}

/* The columns that a sample has amounts in: the calls at 0, and then each metric. */
static size_t column_at(size_t index) {
  return index == 0 ? PK_CALLS : PK_SELF(index - 1);
}

/* Calls have weight only in a subset, which must be a fair sample of them too. */
static pk_status weigh_nodes(trimmer *t, pk_pool *scratch) {
  const pk_profile *from = t->from;
  size_t count = from->nodes.count;
  double *sizes;
  PK_TRY(PK_TAKE(scratch, t->own_weights, t->is_subset ? count + 1 : 1));
  PK_TRY(PK_TAKE(scratch, t->subtree_weights, count + 1));
  PK_TRY(PK_TAKE(scratch, sizes, count + 1));
  for (size_t c = t->is_subset ? 0 : 1; c <= from->metric_count; c++) {
    double whole = 0;
    memset(sizes, 0, (count + 1) * sizeof *sizes);
    for (pk_id id = 1; id <= from->samples.count; id++) {
      double size = pk_number_size(pk_table_get(&from->samples, id, column_at(c)));
      sizes[pk_sample_at(from, id).node] += size;
      whole += size;
    }
    for (pk_id id = 1; id <= count && whole > 0 && t->is_subset; id++) {
      t->own_weights[id] = fmax(t->own_weights[id], sizes[id] / whole);
    }
    for (pk_id id = (pk_id)count; id > 0 && whole > 0; id--) {
      sizes[pk_node_at(from, id).parent] += sizes[id];
      t->subtree_weights[id] = fmax(t->subtree_weights[id], sizes[id] / whole);
    }
  }
  return PK_OK;
}

/* From 0 to under 1. The seed is fixed, so a profile always gives the same subset. */
static double next_random(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (double)(*state >> 11) * 0x1p-53;
}

/* Heavy nodes are kept as they are. The light ones are cut, depth first, into runs that weigh
 * `least`. One node of each run is drawn, with a chance in proportion to its weight, and is scaled
 * to the weight of the whole run. So any sum over the subset is right on average. */
static void draw_factors(trimmer *t) {
  size_t count = t->from->nodes.count;
  uint64_t random = 1;
  double run = 0;
  pk_id drawn = 0;
  for (pk_id i = 1; i <= count; i++) {
    pk_id node = t->visits[i].node;
    bool is_heavy = t->subtree_weights[node] >= t->plan->least;
    t->factors[node] = is_heavy ? 1 : 0;
    if (!is_heavy) {
      run += t->own_weights[node];
      drawn = next_random(&random) * run < t->own_weights[node] ? node : drawn;
    }
    if (drawn != 0 && (run >= t->plan->least || i == count)) {
      t->factors[drawn] = run / t->own_weights[drawn];
      drawn = 0;
      run = 0;
    }
  }
}

/* Raises `least` until the drawn nodes and their ancestors, marked in `placed`, fit the limit. */
static void draw_subset(trimmer *t) {
  pk_trimming *plan = t->plan;
  size_t count = t->from->nodes.count;
  for (;;) {
    size_t needed = 0;
    draw_factors(t);
    memset(t->placed, 0, (count + 1) * sizeof *t->placed);
    for (pk_id id = (pk_id)count; id > 0; id--) {
      if (t->factors[id] > 0 || t->placed[id] != 0) {
        t->placed[id] = t->placed[pk_node_at(t->from, id).parent] = 1;
        needed++;
      }
    }
    if (needed <= plan->limit || plan->least >= 1) {
      t->placed[0] = 0;
      return;
    }
    plan->least = fmax(plan->least, 1 / (double)count) * 1.2 * (double)needed / (double)plan->limit;
  }
}

static bool is_merged(const trimmer *t, pk_id node) {
  return !t->is_subset && node != 0 && t->subtree_weights[node] < t->plan->least;
}

/* The light children of a node become one node, which also takes everything below them. */
static pk_status copy_nodes(trimmer *t) {
  const pk_profile *from = t->from;
  for (pk_id i = 1; i <= from->nodes.count; i++) {
    pk_id node = t->visits[i].node, parent = pk_node_at(from, node).parent, frame = t->plan->merged;
    if (is_merged(t, parent)) {
      t->placed[node] = t->placed[parent];
    } else if (!t->is_subset || t->placed[node] != 0) {
      pk_id location = from->node_locations != NULL ? from->node_locations[node] : 0;
      if (!is_merged(t, node)) {
        PK_TRY(pk_copy_frame(&t->plan->copier, t->visits[i].function, location, &frame));
      }
      PK_TRY(pk_profile_add_node(t->plan->copier.to, t->placed[parent], frame, &t->placed[node]));
    }
  }
  return PK_OK;
}

static double factor_of(const trimmer *t, pk_id sample) {
  return t->is_subset ? t->factors[pk_sample_at(t->from, sample).node] : 1;
}

/* Counts of calls stay whole numbers. */
static pk_status scale(pk_number *amount, size_t column, double factor) {
  if (factor != 1) {
    double scaled = pk_number_real(*amount) * factor;
    PK_TRY(column != PK_CALLS || fabs(scaled) < 0x1p63 ? PK_OK : PK_OVERFLOW);
    *amount = column == PK_CALLS ? pk_integer(llround(scaled)) : pk_real(scaled);
  }
  return PK_OK;
}

static pk_status copy_sample(trimmer *t, pk_id id, pk_id node) {
  pk_sample key;
  pk_row row;
  bool has_line = !is_merged(t, pk_sample_at(t->from, id).node);
  PK_TRY(pk_copy_sample(&t->plan->copier, id, node, has_line, &key));
  key.instruction = 0;
  PK_TRY(pk_write_sample(t->plan->copier.to, key, &row));
  t->rows[id] = row.id;
  for (size_t c = 0; c <= t->from->metric_count; c++) {
    pk_number amount = pk_table_get(&t->from->samples, id, column_at(c));
    PK_TRY(scale(&amount, column_at(c), factor_of(t, id)));
    PK_TRY(pk_write_amount(row, column_at(c), amount));
  }
  return PK_OK;
}

static pk_status copy_samples(trimmer *t, pk_pool *scratch) {
  size_t count = t->from->samples.count, nodes = t->plan->copier.to->nodes.count;
  pk_id *first, *next; /* the old samples of each new node, as a linked list */
  PK_TRY(PK_TAKE(scratch, t->rows, count + 1));
  PK_TRY(PK_TAKE(scratch, first, nodes + 1));
  PK_TRY(PK_TAKE(scratch, next, count + 1));
  for (pk_id id = (pk_id)count; id > 0; id--) {
    pk_id node = factor_of(t, id) > 0 ? t->placed[pk_sample_at(t->from, id).node] : 0;
    next[id] = first[node];
    first[node] = id;
  }
  for (pk_id node = 1; node <= nodes; node++) {
    for (pk_id id = first[node]; id != 0; id = next[id]) {
      PK_TRY(copy_sample(t, id, node));
    }
  }
  return PK_OK;
}

static pk_status copy_events(const trimmer *t) {
  enum { EVENT_BYTES = 10 };
  const pk_time_log *from = &t->from->log;
  pk_time_log *to = &t->plan->copier.to->log;
  bool is_lower = t->plan->limit < from->byte_limit / EVENT_BYTES;
  *to = (pk_time_log){.byte_limit = is_lower ? t->plan->limit * EVENT_BYTES : from->byte_limit,
                      .has_time = from->has_time,
                      .start = from->start,
                      .end = from->end,
                      .resolution = from->resolution};
  for (pk_event_reader reader = {0}; pk_time_log_next(from, &reader);) {
    pk_event *event = &reader.event;
    if (t->rows[event->sample] != 0) {
      PK_TRY(scale(&event->amount, event->column, factor_of(t, event->sample)));
      event->sample = t->rows[event->sample];
      PK_TRY(pk_time_log_add(to, event));
    }
  }
  return PK_OK;
}

pk_status pk_trim(pk_trimming *trimming, pk_pool *scratch) {
  trimmer t = {.plan = trimming, .from = trimming->copier.from, .is_subset = trimming->merged == 0};
  pk_tree tree = pk_tree_of(&t.from->nodes);
  PK_TRY(weigh_nodes(&t, scratch));
  PK_TRY(pk_tree_list_preorder(&tree, &t.visits, scratch));
  PK_TRY(PK_TAKE(scratch, t.placed, tree.count + 1));
  trimming->least = least_weight(t.subtree_weights + 1, tree.count, trimming->limit);
  if (t.is_subset) {
    PK_TRY(PK_TAKE(scratch, t.factors, tree.count + 1));
    draw_subset(&t);
  }
  PK_TRY(copy_nodes(&t));
  PK_TRY(copy_samples(&t, scratch));
  PK_TRY(copy_events(&t));
  return pk_copy_enclosures(&trimming->copier);
}
