#include "formats/pprof/stacks.h"

#include <stdlib.h>

/* Most leaves call nothing, so a leaf has no node. An empty stack has the parent NO_STACK. */
typedef struct {
  pk_node leaf;
  pk_id labels;
} sample_key;

#define NO_STACK UINT32_MAX

/* A frame is its id if that is below this; otherwise this plus its row in `large_ids`. */
#define LARGE (UINT32_C(1) << 31)

static inline pk_status shorten(pk_pprof_stacks *stacks, uint64_t id, pk_id *frame) {
  if (id < LARGE) {
    *frame = (pk_id)id;
    return PK_OK;
  }
  PK_TRY(pk_table_intern(&stacks->large_ids, &id, sizeof id, frame));
  *frame += LARGE;
  return PK_OK;
}

uint64_t pk_pprof_stacks_id(const pk_pprof_stacks *stacks, size_t row) {
  pk_id frame = ((const pk_id *)stacks->frames.keys)[row];
  return frame < LARGE ? frame : ((const uint64_t *)stacks->large_ids.keys)[frame - LARGE];
}

static pk_status add_sample(pk_pprof_stacks *stacks, pk_lookup path,
                            const struct pk_queued_sample *sample) {
  for (; path.frames < path.end; path.frames++) {
    PK_TRY(pk_nodes_add(&stacks->nodes, path.node, *path.frames, &path.node));
  }
  sample_key key = {{sample->has_leaf ? path.node : NO_STACK, sample->leaf}, sample->labels};
  pk_id row;
  PK_TRY(pk_table_intern(&stacks->samples, &key, sizeof key, &row));
  for (size_t i = 0; i < sample->value_count; i++) {
    PK_TRY(pk_table_add(&stacks->samples, row, i,
                        pk_integer(stacks->queue.values[sample->first_value + i])));
  }
  return PK_OK;
}

static pk_status empty_queue(pk_pprof_stacks *stacks) {
  pk_lookup paths[PK_LOOKUPS];
  pk_sample_queue *queue = &stacks->queue;
  size_t count = queue->count;
  for (size_t i = 0; i < count; i++) {
    const pk_id *first = queue->frames + queue->samples[i].first_frame;
    paths[i] = (pk_lookup){0, first, first + queue->samples[i].callers};
  }
  queue->count = queue->frame_count = queue->value_count = 0;
  pk_nodes_look_up(&stacks->nodes, paths, count);
  for (size_t i = 0; i < count; i++) {
    PK_TRY(add_sample(stacks, paths[i], &queue->samples[i]));
  }
  return PK_OK;
}

pk_status pk_pprof_stacks_add(pk_pprof_stacks *stacks, const pk_pprof_sample *sample) {
  enum { MOST_QUEUED_FRAMES = 1 << 16 }; /* so that very deep stacks do not pile up */
  pk_sample_queue *queue = &stacks->queue;
  bool has_leaf = sample->depth > 0;
  size_t callers = sample->depth - has_leaf, count = sample->value_count;
  struct pk_queued_sample queued = {
      queue->frame_count, callers, queue->value_count, count, has_leaf, 0, 0};
  PK_TRY(pk_strings_intern(&stacks->labels, sample->labels, &queued.labels));
  PK_TRY(shorten(stacks, has_leaf ? sample->ids[0] : 0, &queued.leaf));
  PK_TRY(PK_RESERVE(queue->frames, queue->frame_capacity, queue->frame_count + callers + 1));
  PK_TRY(PK_RESERVE(queue->values, queue->value_capacity, queue->value_count + count + 1));
  pk_id *frames = queue->frames + queue->frame_count;
  for (size_t i = 0; i < callers; i++) {
    PK_TRY(shorten(stacks, sample->ids[callers - i], &frames[i]));
  }
  memcpy(queue->values + queue->value_count, sample->values, count * sizeof *sample->values);
  queue->frame_count += callers;
  queue->value_count += count;
  queue->samples[queue->count++] = queued;
  bool is_full = queue->count == PK_LOOKUPS || queue->frame_count > MOST_QUEUED_FRAMES;
  return is_full ? empty_queue(stacks) : PK_OK;
}

/* A step is a location under a parent: a node, or a sample's leaf. Steps are numbered from 1, those
 * of the nodes first. */
static size_t step_count(const pk_pprof_stacks *stacks) {
  return stacks->nodes.count + stacks->samples.count;
}

static pk_node *step_at(const pk_pprof_stacks *stacks, size_t at) {
  return at <= stacks->nodes.count
             ? &((pk_node *)stacks->nodes.keys)[at]
             : &((sample_key *)stacks->samples.keys)[at - stacks->nodes.count].leaf;
}

/* Lists the distinct ids. Most count up from 1, so an array finds their rows without hashing. */
static pk_status list_frames(pk_pprof_stacks *stacks, pk_pool *scratch) {
  size_t count = step_count(stacks);
  pk_id *rows;
  PK_TRY(PK_TAKE(scratch, rows, count + 1));
  for (size_t at = 1; at <= count; at++) {
    pk_node *step = step_at(stacks, at);
    pk_id frame = step->function;
    if (step->parent == NO_STACK) {
      *step = (pk_node){0};
    } else if (frame > count) {
      PK_TRY(pk_table_intern(&stacks->frames, &frame, sizeof frame, &step->function));
    } else {
      if (rows[frame] == 0) {
        PK_TRY(pk_table_push(&stacks->frames, &frame, sizeof frame));
        rows[frame] = (pk_id)stacks->frames.count;
      }
      step->function = rows[frame];
    }
  }
  return PK_OK;
}

pk_status pk_pprof_stacks_finish(pk_pprof_stacks *stacks) {
  PK_TRY(empty_queue(stacks));
  pk_index_free(&stacks->nodes.index);
  pk_index_free(&stacks->samples.index);
  pk_pool scratch = {0};
  pk_status status = list_frames(stacks, &scratch);
  pk_pool_free(&scratch);
  return status;
}

void pk_pprof_stacks_find_leaves(const pk_pprof_stacks *stacks, bool *is_leaf) {
  for (size_t at = stacks->nodes.count + 1; at <= step_count(stacks); at++) {
    is_leaf[step_at(stacks, at)->function] = true;
  }
}

/* What became of a step. */
typedef struct {
  pk_id node;
  uint32_t depth : 30;
  bool may_drop : 1;   /* it or a caller is a location with no frame to drop */
  bool is_dropped : 1; /* its callees are left out */
} placement;

typedef struct {
  const pk_pprof_stacks *stacks;
  const pk_resolution *resolution;
  pk_profile *profile;
  placement *placed; /* by step */
} resolving;

/* Starts to place a step whose parent is placed, and gives the frames that it adds. As in pprof,
 * a stack ends at a frame to drop, unless every location above it has one too. */
static inline pk_lookup start_step(const resolving *r, size_t at) {
  const pk_node *step = step_at(r->stacks, at);
  const pk_pprof_location *location = &r->resolution->locations[step->function];
  placement above = r->placed[step->parent];
  bool has_match = location->kept < location->count, ends = has_match && above.may_drop;
  pk_id count = location->kept > 0 || ends ? location->kept : location->count;
  count = above.is_dropped ? 0 : count;
  r->placed[at] =
      (placement){0, above.depth + count, above.may_drop || !has_match, above.is_dropped || ends};
  const pk_id *frames = location->count > 1 ? location->frames : &location->only;
  return (pk_lookup){above.node, frames, frames + count};
}

/* `path` may have been followed in part. */
static pk_status place(const resolving *r, size_t at, pk_lookup path) {
  if (r->placed[at].depth > PK_MAX_DEPTH) {
    return PK_TOO_DEEP;
  }
  for (; path.frames < path.end; path.frames++) {
    PK_TRY(pk_profile_add_node(r->profile, r->resolution->flat ? 0 : path.node, *path.frames,
                               &path.node));
  }
  r->placed[at].node = path.node;
  return PK_OK;
}

static pk_status move_sample(const resolving *r, pk_id row) {
  const pk_table *from = &r->stacks->samples;
  size_t at = r->stacks->nodes.count + row;
  pk_id labels = ((const sample_key *)from->keys)[row].labels;
  pk_sample sample = {.node = r->placed[at].node, .labels = r->resolution->labels[labels]};
  if (!r->placed[at].is_dropped) {
    sample.instruction = r->resolution->locations[step_at(r->stacks, at)->function].instruction;
  }
  if (sample.node == 0) {
    PK_TRY(pk_profile_add_node(r->profile, 0, r->resolution->no_stack, &sample.node));
  }
  pk_row written;
  PK_TRY(pk_write_sample(r->profile, sample, &written));
  for (size_t value = 0; value < from->column_count; value++) {
    pk_destination to = r->resolution->destinations[value];
    pk_number amount;
    if (!pk_number_multiply(pk_table_get(from, row, value), to.factor, &amount)) {
      return PK_OVERFLOW;
    }
    PK_TRY(pk_write_amount(written, to.column, amount));
  }
  return PK_OK;
}

/* Steps whose parents are placed are looked up together. */
static pk_status place_some(const resolving *r, size_t first, size_t count) {
  pk_lookup paths[PK_LOOKUPS];
  for (size_t i = 0; i < count; i++) {
    paths[i] = start_step(r, first + i);
    paths[i].end = step_at(r->stacks, first + i)->parent < first ? paths[i].end : paths[i].frames;
  }
  pk_write_look_up(r->profile, paths, r->resolution->flat ? 0 : count);
  for (size_t i = 0, at = first; i < count; i++, at++) {
    PK_TRY(place(r, at, step_at(r->stacks, at)->parent < first ? paths[i] : start_step(r, at)));
    if (at > r->stacks->nodes.count) {
      PK_TRY(move_sample(r, (pk_id)(at - r->stacks->nodes.count)));
    }
  }
  return PK_OK;
}

pk_status pk_pprof_stacks_resolve(const pk_pprof_stacks *stacks, const pk_resolution *resolution,
                                  pk_profile *profile, pk_pool *scratch) {
  resolving r = {stacks, resolution, profile, NULL};
  size_t count = step_count(stacks);
  PK_TRY(PK_TAKE(scratch, r.placed, count + 1));
  for (size_t first = 1; first <= count; first += PK_LOOKUPS) {
    size_t end = first + PK_LOOKUPS <= count ? first + PK_LOOKUPS : count + 1;
    PK_TRY(place_some(&r, first, end - first));
  }
  return PK_OK;
}

size_t pk_pprof_stacks_bytes(const pk_pprof_stacks *stacks) {
  return pk_table_bytes(&stacks->nodes) + pk_table_bytes(&stacks->samples) +
         pk_table_bytes(&stacks->large_ids) + pk_strings_bytes(&stacks->labels);
}

void pk_pprof_stacks_free(pk_pprof_stacks *stacks) {
  pk_table_free(&stacks->nodes);
  pk_table_free(&stacks->samples);
  pk_strings_free(&stacks->labels);
  pk_table_free(&stacks->large_ids);
  pk_table_free(&stacks->frames);
  free(stacks->queue.frames);
  free(stacks->queue.values);
  *stacks = (pk_pprof_stacks){0};
}
