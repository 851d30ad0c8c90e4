/* The stack tree as a report shows it: heaviest first, top-down or inverted, small parts left out.
 */
#ifndef PK_OUTLINE_H
#define PK_OUTLINE_H

#include "core/profile.h"

typedef struct {
  pk_id function;
  uint32_t depth;
  pk_number self, total;
  int64_t calls;
  uint32_t omitted; /* children left out, and what they cost */
  pk_number omitted_cost;
} pk_outline_entry;

/* Starts zeroed. Entries are in preorder; entry 0 is the root, at depth 0. */
typedef struct {
  pk_outline_entry *entries;
  size_t count, capacity;
  bool is_signed; /* some stack, listed or not, has a negative cost */
} pk_outline;

typedef struct {
  size_t metric;
  double least; /* the smallest size of cost that is shown */
  uint32_t max_depth;
  bool inverted;
} pk_outline_options;

/* The outline must be freed whether or not this succeeds. */
pk_status pk_outline_build(pk_outline *outline, const pk_profile *profile,
                           pk_outline_options options);
void pk_outline_free(pk_outline *outline);

#endif
