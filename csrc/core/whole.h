/* Self costs as whole numbers, for formats that have no fractions. */
#ifndef PK_WHOLE_H
#define PK_WHOLE_H

#include "core/profile.h"

/* One metric's costs, multiplied by `factor`. */
typedef struct {
  size_t metric;
  int64_t factor;
  const int64_t *rounded; /* by sample; NULL if the costs are whole and the factor is 1 */
} pk_whole_costs;

/* The sum of gains and losses alike. */
double pk_size_of_costs(const pk_profile *profile, size_t metric, bool *has_fractions);

/* Rounds as one running sum through the functions, so that no function is out by 1, and nor is the
 * total. `rounded` has room for every sample, from 1. */
pk_status pk_round_costs(const pk_profile *profile, size_t metric, int64_t factor, int64_t *rounded,
                         pk_pool *scratch);

static inline int64_t pk_whole_cost(const pk_profile *profile, const pk_whole_costs *costs,
                                    pk_id sample) {
  return costs->rounded != NULL
             ? costs->rounded[sample]
             : pk_table_get(&profile->samples, sample, PK_SELF(costs->metric)).value.integer;
}

#endif
