/* Orders for a profile's sites, in which a report can sum or write them as they come. */
#ifndef PK_SITE_ORDER_H
#define PK_SITE_ORDER_H

#include "core/profile.h"

typedef enum {
  PK_BY_STACK, /* depth first, each stack before those that extend it */
  PK_BY_FUNCTION,
} pk_site_order;

/* Fills `sites` from 0 with every site. Ties keep their order of arrival. */
pk_status pk_sort_sites(const pk_profile *profile, pk_site_order order, pk_id *sites,
                        pk_pool *scratch);

#endif
