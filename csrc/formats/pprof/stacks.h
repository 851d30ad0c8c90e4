/* A pprof sample is a stack of ids of locations, which are defined later in the file. Samples
 * are summed in a tree of their own as they arrive, so memory follows the distinct stacks, and are
 * moved to a profile at the end. */
#ifndef PK_PPROF_STACKS_H
#define PK_PPROF_STACKS_H

#include "core/writer.h"

enum { PK_MAX_VALUES = PK_MAX_METRICS + 1 }; /* one may count calls */

typedef struct {
  const uint64_t *ids;
  size_t depth;
  bool leaf_first;
  pk_text labels;
  size_t value_count;
  int64_t values[PK_MAX_VALUES];
} pk_pprof_sample;

/* Stacks that wait until there are enough to look up together. Starts zeroed. */
typedef struct {
  pk_id *frames;
  size_t count, capacity;
  size_t ends[PK_LOOKUPS + 1]; /* stack i has the frames from ends[i] up to ends[i + 1] */
} pk_stack_queue;

/* The rest of a sample whose callers are in the queue. */
typedef struct {
  bool has_leaf;
  pk_id leaf, labels;
  size_t value_count;
  int64_t values[PK_MAX_VALUES];
} pk_queued_sample;

/* Starts zeroed. */
typedef struct {
  pk_table nodes, samples; /* a sample has a column for each value */
  pk_strings labels;       /* as the file wrote them */
  pk_table large_ids;      /* those that need shortening to fit in a node */
  pk_table frames;         /* the distinct ids, shortened; once finished, nodes have rows of this */
  pk_stack_queue queue;
  pk_queued_sample waiting[PK_LOOKUPS];
} pk_pprof_stacks;

/* What an id stands for: `count` functions, root first, and a line in the last of them. */
typedef struct {
  const pk_id *functions; /* if there are several */
  pk_id only, count;
  pk_id file;
  uint32_t line;
} pk_pprof_location;

/* Where a value goes: a column of the profile's samples, unless the factor is 0. */
typedef struct {
  size_t column;
  pk_number factor;
} pk_destination;

/* Everything in a profile's own terms. */
typedef struct {
  pk_pprof_location *meanings;  /* by row of `frames` */
  pk_id *labels;                /* by id in `labels` */
  pk_destination *destinations; /* by column of `sites` */
  pk_id no_stack;               /* the function that takes the cost of an empty stack */
  bool flat;                    /* only the leaf of each stack is kept */
} pk_resolution;

pk_status pk_pprof_stacks_add(pk_pprof_stacks *stacks, const pk_pprof_sample *sample);

/* Fills in `frames`. Called once, after the last stack and before resolving. */
pk_status pk_pprof_stacks_finish(pk_pprof_stacks *stacks);

/* The id for a row of `frames`. */
uint64_t pk_pprof_stacks_id(const pk_pprof_stacks *stacks, size_t row);

pk_status pk_pprof_stacks_resolve(const pk_pprof_stacks *stacks, const pk_resolution *resolution,
                                  pk_profile *profile, pk_pool *scratch);
size_t pk_pprof_stacks_bytes(const pk_pprof_stacks *stacks);
void pk_pprof_stacks_free(pk_pprof_stacks *stacks);

#endif
