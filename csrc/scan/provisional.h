/* Stacks of ids whose meaning comes later in the file. They are summed in a tree of their own as
 * they arrive, so memory follows the distinct stacks, and are moved to a profile at the end. */
#ifndef PK_PROVISIONAL_H
#define PK_PROVISIONAL_H

#include "core/profile.h"

/* Starts zeroed. */
typedef struct {
  pk_table nodes, sites; /* a site has a column for each value */
  pk_strings labels;     /* as the file wrote them */
  pk_table ids;          /* the distinct ones, of uint64_t; see pk_provisional_list_ids */
  pk_id *id_rows;        /* by node, and then by site */
} pk_provisional;

/* What an id stands for: `count` functions, root first, and a line in the last of them. */
typedef struct {
  const pk_id *functions;
  size_t count;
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
  pk_meaning *meanings;         /* by row of `ids` */
  pk_id *labels;                /* by id in `labels` */
  pk_destination *destinations; /* by column of `sites` */
  pk_id no_stack;               /* the function that takes the cost of an empty stack */
  bool flat;                    /* only the leaf of each stack is kept */
} pk_resolution;

/* The site of a stack, root first. */
pk_status pk_provisional_add(pk_provisional *stacks, const uint64_t *ids, size_t depth,
                             pk_text labels, pk_id *site);

/* Fills in `ids`. Called once, after the last stack and before resolving. */
pk_status pk_provisional_list_ids(pk_provisional *stacks);

pk_status pk_provisional_resolve(const pk_provisional *stacks, const pk_resolution *resolution,
                                 pk_profile *profile, pk_pool *scratch);
size_t pk_provisional_bytes(const pk_provisional *stacks);
void pk_provisional_free(pk_provisional *stacks);

#endif
