/* Stacks of ids whose meaning comes later in the file. They are summed in a tree of their own as
 * they arrive, so memory follows the distinct stacks, and are moved to a profile at the end. */
#ifndef PK_PROVISIONAL_H
#define PK_PROVISIONAL_H

#include "core/profile.h"

enum { PK_MAX_VALUES = PK_MAX_METRICS + 1 }; /* one may count calls */

typedef struct {
  const uint64_t *ids;
  size_t depth;
  bool leaf_first;
  pk_text labels;
  size_t value_count;
  int64_t values[PK_MAX_VALUES];
} pk_provisional_sample;

/* The rest of a sample whose callers are in the queue. */
typedef struct {
  bool has_leaf;
  pk_id leaf, labels;
  size_t value_count;
  int64_t values[PK_MAX_VALUES];
} pk_waiting_sample;

/* Starts zeroed, and must not move once started. */
typedef struct {
  pk_table nodes, sites; /* a site has a column for each value */
  pk_strings labels;     /* as the file wrote them */
  pk_table large_ids;    /* those that need shortening to fit in a node */
  pk_table frames;       /* the distinct ids, shortened; once finished, nodes have rows of this */
  pk_ledger to_sites;
  pk_stack_queue queue;
  pk_waiting_sample waiting[PK_DESCENTS];
} pk_provisional;

/* What an id stands for: `count` functions, root first, and a line in the last of them. */
typedef struct {
  const pk_id *functions; /* if there are several */
  pk_id only, count;
  pk_id file;
  uint32_t line;
} pk_meaning;

/* Where a value goes: a column of the profile's sites, unless the factor is 0. */
typedef struct {
  size_t column;
  pk_number factor;
} pk_destination;

/* Everything in a profile's own terms. */
typedef struct {
  pk_meaning *meanings;         /* by row of `frames` */
  pk_id *labels;                /* by id in `labels` */
  pk_destination *destinations; /* by column of `sites` */
  pk_id no_stack;               /* the function that takes the cost of an empty stack */
  bool flat;                    /* only the leaf of each stack is kept */
} pk_resolution;

void pk_provisional_start(pk_provisional *stacks);

static inline bool pk_provisional_is_started(const pk_provisional *stacks) {
  return stacks->to_sites.table != NULL;
}

pk_status pk_provisional_add(pk_provisional *stacks, const pk_provisional_sample *sample);

/* Fills in `frames`. Called once, after the last stack and before resolving. */
pk_status pk_provisional_finish(pk_provisional *stacks);

/* The id for a row of `frames`. */
uint64_t pk_provisional_id(const pk_provisional *stacks, size_t row);

pk_status pk_provisional_resolve(const pk_provisional *stacks, const pk_resolution *resolution,
                                 pk_profile *profile, pk_pool *scratch);
size_t pk_provisional_bytes(const pk_provisional *stacks);
void pk_provisional_free(pk_provisional *stacks);

#endif
