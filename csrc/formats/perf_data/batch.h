/* Samples on their way into the profile. They wait until there are enough to look up their stacks
 * in lockstep, so that their cache misses overlap. */
#ifndef PK_PERF_DATA_BATCH_H
#define PK_PERF_DATA_BATCH_H

#include "core/writer.h"

typedef struct {
  pk_id labels, instruction, metric; /* the metric counts from 0 */
  int64_t amount;
  uint64_t time; /* 0 if it has none */
} pk_perf_charge;

/* Starts zeroed. Stack i is frames[ends[i]] up to frames[ends[i + 1]], root first. */
typedef struct {
  pk_perf_charge charges[PK_LOOKUPS];
  size_t ends[PK_LOOKUPS + 1], count;
  pk_id *frames;
  size_t capacity;
} pk_perf_batch;

/* Gives room for the `depth` frames of its stack, one or more, to be filled before the next call.
 */
pk_status pk_perf_batch_add(pk_perf_batch *batch, pk_profile *profile, pk_perf_charge charge,
                            size_t depth, pk_id **frames);
/* The node of the stack that was added last, without its `dropped` innermost frames. */
pk_status pk_perf_batch_last_node(const pk_perf_batch *batch, pk_profile *profile, size_t dropped,
                                  pk_id *node);
pk_status pk_perf_batch_flush(pk_perf_batch *batch, pk_profile *profile);

#endif
