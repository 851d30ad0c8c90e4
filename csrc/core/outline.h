/* The stack tree as a report shows it: heaviest first, top-down or inverted, small parts left out.
 */
#ifndef PK_OUTLINE_H
#define PK_OUTLINE_H

#include "core/profile.h"

typedef struct {
  pk_id function;
  uint32_t depth;
  pk_number self, total;
  pk_number width, base; /* only if the outline `has_widths` */
  int64_t calls;
  uint32_t omitted; /* children left out, and their total or else their width */
  pk_number omitted_cost;
} pk_outline_entry;

/* Starts zeroed. Entries are in preorder; entry 0 is the root, at depth 0. */
typedef struct {
  pk_outline_entry *entries;
  size_t count, capacity;
  bool is_signed;  /* some stack, listed or not, has a negative cost */
  bool has_widths; /* there is a base; or they were wanted, and some cost is negative */
} pk_outline;

/* A stack's width is its absolute cost, on the costlier side if there is a base, so that nothing
 * cancels out. Widths take the place of totals in ordering and in leaving out. */
typedef struct {
  size_t metric, base_metric;
  double least; /* the smallest share that is shown: of `whole`, or of all the widths */
  double whole;
  uint32_t max_depth;
  bool inverted, wants_widths, has_base;
} pk_outline_options;

/* The outline must be freed whether or not this succeeds. */
pk_status pk_outline_build(pk_outline *outline, const pk_profile *profile,
                           pk_outline_options options);
void pk_outline_free(pk_outline *outline);

#endif
