/* Puts a profile's functions in order, so that a report need not fetch them all to show twenty. */
#ifndef PK_RANK_H
#define PK_RANK_H

#include "core/graph.h"

typedef enum {
  PK_BY_SELF,
  PK_BY_TOTAL,
  PK_BY_CALLS,
  PK_BY_SELF_PER_CALL,
  PK_BY_TOTAL_PER_CALL,
  PK_BY_NAME,
} pk_rank_key;

typedef struct {
  pk_number key, total;
  pk_text name;
  pk_id function;
} pk_rank;

/* Fills `ranks`, which has room for every function, and returns how many are present. Only the
 * first `limit` are put in order. Figures go largest first and unknown last; ties go by total, then
 * name, then order of arrival. */
size_t pk_rank_functions(const pk_profile *profile, const pk_graph *graph, pk_rank_key key,
                         size_t limit, pk_rank *ranks);

#endif
