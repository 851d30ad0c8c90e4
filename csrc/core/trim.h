/* Copies stacks into a profile of bounded size. Branches that are too light to keep are merged, or
 * are represented by a random subset of them. Neighbouring events are merged until they fit. */
#ifndef PK_TRIM_H
#define PK_TRIM_H

#include "core/copier.h"

typedef struct {
  pk_copier copier;
  size_t limit; /* of nodes, apart from the merged ones; and roughly of events */
  pk_id merged; /* the new profile's function for merged branches, or 0 to draw a subset */
  double least; /* is set to the share of the cost below which a branch is light */
} pk_trimming;

/* The new nodes are in depth-first order, and the new samples in the order of their nodes. */
pk_status pk_trim(pk_trimming *trimming, pk_pool *scratch);

#endif
