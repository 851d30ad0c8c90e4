/* A pprof sample is a stack of ids of locations, which are defined later in the file. Samples
 * are summed in a tree of their own as they arrive, so memory follows the distinct stacks, and are
 * moved to a profile at the end. */
#ifndef PK_PPROF_STACKS_H
#define PK_PPROF_STACKS_H

#include "core/writer.h"

enum { PK_MAX_VALUES = PK_MAX_METRICS + 1 }; /* one may count calls */

typedef struct {
  const uint64_t *ids; /* leaf first */
  size_t depth;
  pk_text labels;
  size_t value_count;
  int64_t values[PK_MAX_VALUES];
} pk_pprof_sample;

/* Samples that wait until there are enough to look their callers up together. Starts zeroed. */
typedef struct {
  pk_id *frames; /* the callers of each in turn, root first */
  int64_t *values;
  size_t count, frame_count, frame_capacity, value_count, value_capacity;
  struct pk_queued_sample {
    size_t first_frame, callers, first_value, value_count;
    bool has_leaf;
    pk_id leaf, labels;
  } samples[PK_LOOKUPS];
} pk_sample_queue;

/* Starts zeroed. */
typedef struct {
  pk_table nodes, samples; /* a sample has a column for each value */
  pk_strings labels;       /* as the file wrote them */
  pk_table large_ids;      /* those that need shortening to fit in a node */
  pk_table frames;         /* the distinct ids, shortened; once finished, nodes have rows of this */
  pk_sample_queue queue;
} pk_pprof_stacks;

/* A location's frames, root first. There are several where calls were inlined. */
typedef struct {
  const pk_id *frames; /* if there are several */
  pk_id only, count;
  pk_id kept; /* how many come before the first that `drop_frames` matches; `count` if none does */
  pk_id instruction;
} pk_pprof_location;

/* Where a value goes: a column of the profile's samples. */
typedef struct {
  size_t column;
  pk_number factor;
} pk_destination;

/* What the file's locations, labels and values become in the profile. */
typedef struct {
  pk_pprof_location *locations; /* by row of `frames` */
  pk_id *labels;                /* by id in `labels` */
  pk_destination *destinations; /* by column of `samples` */
  pk_id no_stack;               /* the function that takes the cost of an empty stack */
  bool flat;                    /* only the leaf of each stack is kept */
} pk_resolution;

pk_status pk_pprof_stacks_add(pk_pprof_stacks *stacks, const pk_pprof_sample *sample);

/* Fills in `frames`. Called once, after the last stack and before resolving. */
pk_status pk_pprof_stacks_finish(pk_pprof_stacks *stacks);

/* The id for a row of `frames`. */
uint64_t pk_pprof_stacks_id(const pk_pprof_stacks *stacks, size_t row);

/* Marks the rows of `frames` that some stack ends in. */
void pk_pprof_stacks_find_leaves(const pk_pprof_stacks *stacks, bool *is_leaf);

pk_status pk_pprof_stacks_resolve(const pk_pprof_stacks *stacks, const pk_resolution *resolution,
                                  pk_profile *profile, pk_pool *scratch);
size_t pk_pprof_stacks_bytes(const pk_pprof_stacks *stacks);
void pk_pprof_stacks_free(pk_pprof_stacks *stacks);

#endif
