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

typedef struct {
  pk_rank_key key;
  size_t limit; /* how many are wanted */
  double least; /* a function is left out if its self and total costs are both smaller in size */
} pk_ranking;

/* Fills `ranks`, which has room for every function, and returns how many it gave. Figures go
 * largest first and unknown last; ties go by total, then name, then order of arrival. */
size_t pk_rank_functions(const pk_profile *profile, const pk_graph *graph, pk_ranking ranking,
                         pk_rank *ranks);

/* How many functions are present. */
size_t pk_count_functions(const pk_graph *graph);

#endif
