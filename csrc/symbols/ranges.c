#include "symbols/ranges.h"

#include <stdbool.h>
#include <stdlib.h>

pk_status pk_ranges_add(pk_ranges *ranges, uint64_t start, uint64_t end, pk_id item) {
  if (start < end) {
    PK_TRY(PK_RESERVE(ranges->items, ranges->capacity, ranges->count + 1));
    ranges->items[ranges->count++] = (pk_address_range){start, end, end, item};
  }
  return PK_OK;
}

static int compare_starts(const void *a, const void *b) {
  uint64_t x = ((const pk_address_range *)a)->start, y = ((const pk_address_range *)b)->start;
  return (x > y) - (x < y);
}

void pk_ranges_sort(pk_ranges *ranges) {
  pk_address_range *items = ranges->items;
  bool is_sorted = true;
  for (size_t i = 1; i < ranges->count && is_sorted; i++) {
    is_sorted = items[i - 1].start <= items[i].start;
  }
  if (!is_sorted) {
    qsort(items, ranges->count, sizeof *items, compare_starts);
  }
  uint64_t reach = 0;
  for (size_t i = 0; i < ranges->count; i++) {
    reach = items[i].end > reach ? items[i].end : reach;
    items[i].reach = reach;
  }
}

pk_id pk_ranges_find(const pk_ranges *ranges, uint64_t address) {
  const pk_address_range *items = ranges->items;
  size_t low = 0, high = ranges->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (items[middle].start > address) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  pk_id best = 0;
  for (; low > 0 && items[low - 1].reach > address; low--) {
    if (items[low - 1].end > address && items[low - 1].item > best) {
      best = items[low - 1].item;
    }
  }
  return best;
}
