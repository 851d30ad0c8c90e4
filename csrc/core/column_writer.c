#include "core/column_writer.h"

/* How many cells before their turn ids are prefetched. */
enum { AHEAD = 8 };

/* The cell that is `steps` times AHEAD further on, unchecked; or 0. */
static size_t id_ahead(const pk_value *cells, size_t count, size_t index, size_t steps) {
  index += steps * AHEAD;
  return cells != NULL && index < count ? (pk_id)cells[index].integer : 0;
}

static pk_status extend(pk_profile *profile, pk_id *node, const pk_operand *frames, size_t index) {
  pk_id frame;
  PK_TRY(pk_operand_frame(frames, index, profile, &frame) ? PK_OK : PK_BAD_HANDLE);
  return frame != 0 ? pk_profile_add_node(profile, *node, frame, node) : PK_OK;
}

pk_status pk_write_tree(pk_profile *profile, pk_tree_columns *tree, const pk_column *wanted,
                        pk_column *nodes, pk_pool *scratch) {
  enum { NEW, PENDING, DONE };
  struct {
    pk_id node, child, state;
  } * entries;
  PK_TRY(PK_TAKE(scratch, entries, tree->count + 1));
  PK_TRY(pk_column_make(nodes, wanted->count, false));
  entries[0].state = DONE;
  pk_operand places = pk_operand_of(wanted);
  for (size_t i = 0; i < wanted->count; i++) {
    pk_prefetch(entries, id_ahead(wanted->cells, wanted->count, i, 2) * sizeof *entries);
    /* Climb to an entry that has its node, then come back down by the same way. */
    pk_id first, child = 0;
    PK_TRY(pk_operand_id(&places, i, tree->count, &first) ? PK_OK : PK_BAD_PLACE);
    pk_id at = first;
    while (entries[at].state == NEW) {
      entries[at].state = PENDING;
      entries[at].child = child;
      child = at;
      PK_TRY(pk_operand_id(&tree->parents, at - 1, tree->count, &at) ? PK_OK : PK_BAD_PLACE);
    }
    if (entries[at].state == PENDING) {
      tree->looping = at;
      return PK_OK;
    }
    for (pk_id node = entries[at].node; child != 0; child = entries[child].child) {
      PK_TRY(extend(profile, &node, &tree->frames, child - 1));
      entries[child].node = node;
      entries[child].state = DONE;
    }
    nodes->cells[i].integer = entries[first].node != 0 ? entries[first].node : PK_EMPTY;
  }
  return PK_OK;
}

pk_status pk_write_stacks(pk_profile *profile, const pk_column *frames, const pk_column *depths,
                          bool is_leaf_first, pk_column *nodes, pk_pool *scratch) {
  /* Neighbouring stacks tend to share a long start, which need not be looked up again. */
  struct {
    int64_t frame;
    pk_id node;
  } * last;
  pk_operand frame_cells = pk_operand_of(frames), depth_cells = pk_operand_of(depths);
  PK_TRY(PK_TAKE(scratch, last, frames->count < PK_MAX_DEPTH ? frames->count : PK_MAX_DEPTH));
  PK_TRY(pk_column_make(nodes, depths->count, false));
  for (size_t i = 0, first = 0, known = 0; i < depths->count; i++) {
    pk_id depth, node = 0;
    PK_TRY(pk_operand_id(&depth_cells, i, frames->count - first, &depth) ? PK_OK : PK_BAD_COUNT);
    PK_TRY(depth <= PK_MAX_DEPTH ? PK_OK : PK_TOO_DEEP);
    for (size_t level = 0; level < depth; level++) {
      size_t index = first + (is_leaf_first ? depth - 1 - level : level);
      if (level >= known || last[level].frame != frames->cells[index].integer) {
        PK_TRY(extend(profile, &node, &frame_cells, index));
        last[level].frame = frames->cells[index].integer;
        last[level].node = node;
        known = level + 1;
      }
      node = last[level].node;
    }
    nodes->cells[i].integer = node != 0 ? node : PK_EMPTY;
    first += depth;
  }
  return PK_OK;
}

static bool to_nanoseconds(pk_number time, int64_t nanoseconds, int64_t *result) {
  bool fits = pk_number_size(time) * (double)nanoseconds < (double)PK_MAX_TIME;
  *result = !fits          ? 0
            : time.is_real ? llround(time.value.real * (double)nanoseconds)
                           : time.value.integer * nanoseconds;
  return fits;
}

static pk_status read_when(const pk_sample_columns *s, size_t i, pk_when *when, bool *has_time) {
  pk_number time, duration;
  *has_time = pk_operand_at(&s->time, i, &time);
  pk_operand_at(&s->duration, i, &duration);
  bool fits = to_nanoseconds(time, s->nanoseconds, &when->time) &&
              to_nanoseconds(duration, s->nanoseconds, &when->duration) && when->duration >= 0 &&
              when->time + when->duration < PK_MAX_TIME;
  return fits ? PK_OK : PK_BAD_TIME;
}

static pk_status add_no_stack(pk_profile *profile, pk_text name, pk_id *node) {
  pk_function function = {0};
  pk_id id;
  PK_TRY(pk_profile_add_string(profile, name, &function.name));
  PK_TRY(pk_profile_add_function(profile, function, &id));
  return pk_profile_add_node(profile, 0, id, node);
}

static pk_status read_sample(pk_profile *profile, const pk_sample_columns *s, size_t i,
                             pk_sample *sample) {
  *sample = (pk_sample){0};
  PK_TRY(pk_operand_id(&s->node, i, profile->nodes.count, &sample->node) &&
                 pk_operand_id(&s->labels, i, profile->strings.count, &sample->labels) &&
                 pk_operand_id(&s->instruction, i, profile->strings.count, &sample->instruction)
             ? PK_OK
             : PK_BAD_HANDLE);
  PK_TRY(pk_operand_id(&s->line, i, UINT32_MAX, &sample->line) ? PK_OK : PK_BAD_LINE);
  return sample->node == 0 ? add_no_stack(profile, s->no_stack, &sample->node) : PK_OK;
}

/* Samples come in no order, so each step from a node to its row's costs is a cache miss. */
static void prefetch_rows(const pk_profile *profile, const pk_sample_columns *s, size_t i) {
  const pk_table *samples = &profile->samples;
  pk_prefetch(profile->first_on.items, id_ahead(s->node.cells, s->count, i, 2) * sizeof(pk_id));
  pk_id row = pk_id_map_get(&profile->first_on, id_ahead(s->node.cells, s->count, i, 1));
  pk_table_prefetch(samples, row, sizeof(pk_sample));
}

pk_status pk_write_samples(pk_profile *profile, const pk_sample_columns *samples) {
  bool times_differ = samples->time.cells != NULL || samples->duration.cells != NULL;
  bool has_times = !pk_operand_is_absent(&samples->time), has_time = false;
  pk_when when = {0};
  for (size_t i = 0; i < samples->count; i++) {
    pk_sample sample;
    pk_row row;
    pk_number amount;
    prefetch_rows(profile, samples, i);
    PK_TRY(has_times && (i == 0 || times_differ) ? read_when(samples, i, &when, &has_time) : PK_OK);
    PK_TRY(read_sample(profile, samples, i, &sample));
    PK_TRY(pk_write_sample(profile, sample, &row));
    if (pk_operand_at(&samples->calls, i, &amount)) {
      PK_TRY(!amount.is_real && amount.value.integer >= 0 ? PK_OK : PK_BAD_COUNT);
      PK_TRY(pk_write_event(profile, row, PK_CALLS, amount,
                            has_time ? &(pk_when){when.time, 0} : NULL));
    }
    for (size_t metric = 0; metric < profile->metric_count; metric++) {
      if (pk_operand_at(&samples->costs[metric], i, &amount)) {
        PK_TRY(pk_write_event(profile, row, PK_SELF(metric), amount, has_time ? &when : NULL));
      }
    }
  }
  return PK_OK;
}

pk_status pk_write_span_at(pk_profile *profile, const pk_sample_columns *spans, size_t index,
                           pk_text arguments) {
  pk_span span = {0};
  bool has_time;
  PK_TRY(read_when(spans, index, &span.when, &has_time));
  PK_TRY(pk_operand_id(&spans->node, index, profile->nodes.count, &span.node) &&
                 pk_operand_id(&spans->labels, index, profile->strings.count, &span.labels)
             ? PK_OK
             : PK_BAD_HANDLE);
  return has_time && span.node != 0 ? pk_write_span(profile, span, arguments) : PK_OK;
}
