#include "formats/perf_data/batch.h"

pk_status pk_perf_batch_add(pk_perf_batch *batch, pk_profile *profile, pk_perf_charge charge,
                            size_t depth, pk_id **frames) {
  PK_TRY(depth <= PK_MAX_DEPTH ? PK_OK : PK_TOO_DEEP);
  PK_TRY(batch->count == PK_LOOKUPS ? pk_perf_batch_flush(batch, profile) : PK_OK);
  size_t start = batch->ends[batch->count];
  PK_TRY(PK_RESERVE(batch->frames, batch->capacity, start + depth));
  batch->charges[batch->count++] = charge;
  batch->ends[batch->count] = start + depth;
  *frames = batch->frames + start;
  return PK_OK;
}

pk_status pk_perf_batch_last_node(const pk_perf_batch *batch, pk_profile *profile, size_t dropped,
                                  pk_id *node) {
  *node = 0;
  for (size_t i = batch->ends[batch->count - 1]; i + dropped < batch->ends[batch->count]; i++) {
    PK_TRY(pk_profile_add_node(profile, *node, batch->frames[i], node));
  }
  return PK_OK;
}

/* Each step is a loop of its own, in which the processor can run ahead of a cache miss. */
pk_status pk_perf_batch_flush(pk_perf_batch *batch, pk_profile *profile) {
  pk_lookup paths[PK_LOOKUPS];
  pk_row rows[PK_LOOKUPS];
  size_t count = batch->count;
  batch->count = 0;
  for (size_t i = 0; i < count; i++) {
    paths[i] = (pk_lookup){0, batch->frames + batch->ends[i], batch->frames + batch->ends[i + 1]};
    /* A lookup does not find the nodes right under the root. */
    PK_TRY(pk_profile_add_node(profile, 0, *paths[i].frames++, &paths[i].node));
  }
  pk_write_look_up(profile, paths, count);
  for (pk_lookup *path = paths; path < paths + count; path++) {
    for (; path->frames < path->end; path->frames++) {
      PK_TRY(pk_profile_add_node(profile, path->node, *path->frames, &path->node));
    }
  }
  for (size_t i = 0; i < count; i++) {
    pk_sample sample = {.node = paths[i].node,
                        .labels = batch->charges[i].labels,
                        .instruction = batch->charges[i].instruction};
    PK_TRY(pk_write_sample(profile, sample, &rows[i]));
  }
  for (size_t i = 0; i < count; i++) {
    const pk_perf_charge *charge = &batch->charges[i];
    pk_when when = {(int64_t)charge->time, 0};
    PK_TRY(pk_write_event(profile, rows[i], PK_SELF(charge->metric), pk_integer(charge->amount),
                          charge->time > 0 && charge->time < PK_MAX_TIME ? &when : NULL));
  }
  return PK_OK;
}
