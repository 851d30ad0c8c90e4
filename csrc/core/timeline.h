/* One metric's cost over time, summed into buckets, for several series at once. */
#ifndef PK_TIMELINE_H
#define PK_TIMELINE_H

#include "core/profile.h"

/* Series are numbered from 1. Series 0 gets every cost. */
typedef struct {
  size_t metric;
  size_t bucket_count, series_count;
  const int64_t *edges;     /* bucket i runs from edges[i] up to edges[i + 1] */
  const pk_id *by_function; /* the series of a function, or 0 */
  const pk_id *by_labels;   /* or, if not NULL, that of a label set */
  bool is_inclusive;        /* a function's series also gets the cost of what it calls */

  pk_number *costs; /* by series, then bucket; zeroed by the caller */
  bool is_estimate; /* an edge cut through a merged event */
} pk_timeline;

pk_status pk_timeline_fill(pk_timeline *timeline, const pk_profile *profile, pk_pool *scratch);

#endif
