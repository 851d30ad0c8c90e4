#include "record/history.h"

#include <stdbool.h>
#include <stdlib.h>

enum { MAX_ENTRIES = 262144 };

static int by_node_and_time(const void *one, const void *other) {
  const pk_history_entry *a = one, *b = other;
  if (a->node != b->node) {
    return a->node < b->node ? -1 : 1;
  }
  return (a->first > b->first) - (a->first < b->first);
}

/* Merges the sorted entries that fit in one span of the resolution. Says whether any others might
 * merge at a coarser one. */
static bool merge_neighbours(pk_history *history) {
  pk_history_entry *kept = history->entries;
  bool has_repeats = false;
  for (size_t i = 1; i < history->count; i++) {
    pk_history_entry entry = history->entries[i];
    if (entry.node == kept->node && entry.last - kept->first <= history->resolution) {
      kept->last = entry.last > kept->last ? entry.last : kept->last;
      kept->amount += entry.amount;
    } else {
      has_repeats = has_repeats || entry.node == kept->node;
      *++kept = entry;
    }
  }
  history->count = (size_t)(kept - history->entries) + 1;
  return has_repeats;
}

/* Each node keeps an entry of its own, so a great many nodes raise the limit. */
void pk_history_trim(pk_history *history, size_t most) {
  if (history->count < most || history->count < history->limit) {
    return;
  }
  size_t wanted = history->count / 2;
  qsort(history->entries, history->count, sizeof *history->entries, by_node_and_time);
  while (merge_neighbours(history) && history->count > wanted) {
    history->resolution = 2 * history->resolution + 1000000;
  }
  history->limit = 2 * history->count;
}

static pk_status append(pk_history *history, pk_history_entry entry) {
  PK_TRY(PK_RESERVE(history->entries, history->capacity, history->count + 1));
  history->entries[history->count++] = entry;
  return PK_OK;
}

pk_status pk_history_add(pk_history *history, pk_history_entry entry) {
  pk_history_trim(history, MAX_ENTRIES);
  return append(history, entry);
}

pk_status pk_history_join(pk_history *history, pk_history_entry entry, int64_t since,
                          int64_t window) {
  pk_id place = pk_id_map_get(&history->latest, entry.node);
  if (place < history->count && history->entries[place].node == entry.node) {
    pk_history_entry *latest = &history->entries[place];
    int64_t first = entry.first < latest->first ? entry.first : latest->first;
    int64_t last = entry.last > latest->last ? entry.last : latest->last;
    if (last - first <= history->resolution || (first >= since && last - first <= window)) {
      *latest = (pk_history_entry){first, last, latest->amount + entry.amount, entry.node};
      return PK_OK;
    }
  }
  PK_TRY(pk_id_map_set(&history->latest, entry.node, (pk_id)history->count));
  return append(history, entry);
}

void pk_history_free(pk_history *history) {
  pk_id_map_free(&history->latest);
  free(history->entries);
  *history = (pk_history){0};
}
