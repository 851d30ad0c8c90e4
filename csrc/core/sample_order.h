/* Orders for a profile's samples, in which a report can sum or write them as they come. */
#ifndef PK_SAMPLE_ORDER_H
#define PK_SAMPLE_ORDER_H

#include "core/profile.h"

typedef enum {
  PK_BY_STACK, /* depth first, each stack before those that extend it */
  PK_BY_FUNCTION,
} pk_sample_order;

/* Fills `sites` from 0 with every sample. Ties keep their order of arrival. */
pk_status pk_sort_samples(const pk_profile *profile, pk_sample_order order, pk_id *samples,
                          pk_pool *scratch);

#endif
