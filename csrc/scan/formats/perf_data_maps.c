#include "scan/formats/perf_data_maps.h"

#include <stdbool.h>
#include <string.h>

static size_t first_ending_after(const pk_maps *maps, uint64_t address) {
  size_t low = 0, high = maps->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (maps->items[middle].end > address) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

pk_status pk_maps_add(pk_maps *maps, pk_mapping mapping) {
  if (mapping.start >= mapping.end) {
    return PK_OK;
  }
  PK_TRY(PK_RESERVE(maps->items, maps->capacity, maps->count + 2));
  pk_mapping *items = maps->items, pieces[3];
  size_t first = first_ending_after(maps, mapping.start), count = 0;
  size_t after = first_ending_after(maps, mapping.end);
  if (first < maps->count && items[first].start < mapping.start) {
    pieces[count] = items[first];
    pieces[count++].end = mapping.start;
  }
  pieces[count++] = mapping;
  if (after < maps->count && items[after].start < mapping.end) {
    pieces[count] = items[after++];
    pieces[count++].start = mapping.end;
  }
  memmove(items + first + count, items + after, (maps->count - after) * sizeof *items);
  memcpy(items + first, pieces, count * sizeof *items);
  maps->count = first + count + (maps->count - after);
  return PK_OK;
}

pk_status pk_maps_copy(pk_maps *to, const pk_maps *from) {
  PK_TRY(PK_RESERVE(to->items, to->capacity, from->count));
  for (size_t i = 0; i < from->count; i++) {
    to->items[i] = from->items[i];
  }
  to->count = from->count;
  return PK_OK;
}

pk_mapping pk_maps_find(const pk_maps *maps, uint64_t address) {
  size_t at = first_ending_after(maps, address);
  bool is_mapped = at < maps->count && maps->items[at].start <= address;
  return is_mapped ? maps->items[at] : (pk_mapping){0};
}
