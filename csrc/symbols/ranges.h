/* An index from addresses to the items whose ranges hold them. Ranges may overlap, and then the
 * item with the highest id wins. */
#ifndef PK_RANGES_H
#define PK_RANGES_H

#include "core/memory.h"

typedef struct {
  uint64_t start, end;
  uint64_t reach; /* the highest end up to here, once sorted */
  pk_id item;
} pk_address_range;

/* Starts zeroed. */
typedef struct {
  pk_address_range *items;
  size_t count, capacity;
} pk_ranges;

pk_status pk_ranges_add(pk_ranges *ranges, uint64_t start, uint64_t end, pk_id item);

/* Comes between adding and finding. */
void pk_ranges_sort(pk_ranges *ranges);
pk_id pk_ranges_find(const pk_ranges *ranges, uint64_t address);

#endif
