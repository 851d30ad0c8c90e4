#include "formats/perf_data/queue.h"

#include <stdbool.h>
#include <stdlib.h>

/* Longer runs are split, so that memory is given back as they are used up. */
enum { RUN_BYTES = 120 << 10 };
enum { CACHE_LINE = 64, READ_AHEAD = 16 * CACHE_LINE };

typedef struct {
  uint64_t time, size;
} item_header;

static bool precedes(const pk_perf_run *a, const pk_perf_run *b) {
  return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static void swap(pk_perf_run *a, pk_perf_run *b) {
  pk_perf_run kept = *a;
  *a = *b;
  *b = kept;
}

static pk_status close_run(pk_perf_queue *queue) {
  if (queue->open.end == 0) {
    return PK_OK;
  }
  PK_TRY(PK_RESERVE(queue->heap, queue->capacity, queue->count + 1));
  pk_perf_run *heap = queue->heap;
  size_t at = queue->count++;
  heap[at] = queue->open;
  queue->bytes += queue->open.capacity;
  queue->open = (pk_perf_run){.number = queue->open.number + 1};
  for (; at > 0 && precedes(&heap[at], &heap[(at - 1) / 2]); at = (at - 1) / 2) {
    swap(&heap[at], &heap[(at - 1) / 2]);
  }
  return PK_OK;
}

static void sift_down(pk_perf_run *heap, size_t count) {
  for (size_t at = 0, child = 1; child < count; at = child, child = 2 * at + 1) {
    child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
    if (!precedes(&heap[child], &heap[at])) {
      return;
    }
    swap(&heap[child], &heap[at]);
  }
}

pk_status pk_perf_queue_add(pk_perf_queue *queue, uint64_t time, size_t size, void **item) {
  pk_perf_run *run = &queue->open;
  size = sizeof(item_header) + (size + 7) / 8 * 8;
  size_t needed = run->end + size;
  if (time < queue->last_time) {
    PK_TRY(close_run(queue));
    needed = size;
  } else if (needed > RUN_BYTES) {
    PK_TRY(close_run(queue));
    needed = size > RUN_BYTES ? size : RUN_BYTES; /* a run that was long is likely to go on */
  }
  PK_TRY(PK_RESERVE(run->bytes, run->capacity, needed));
  if (run->end == 0) {
    run->time = time;
  }
  item_header *header = (item_header *)(run->bytes + run->end);
  *header = (item_header){time, size};
  *item = header + 1;
  run->end += size;
  queue->last_time = time;
  return PK_OK;
}

pk_status pk_perf_queue_take(pk_perf_queue *queue, uint64_t limit, const void **item) {
  PK_TRY(close_run(queue));
  *item = NULL;
  pk_perf_run *first = queue->heap;
  if (queue->count == 0 || first->time > limit) {
    return PK_OK;
  }
  const item_header *header = (const item_header *)(first->bytes + first->start);
  *item = header + 1;
  first->start += header->size;
  if (first->start + READ_AHEAD < first->end) { /* it was written too long ago to be in the cache */
    for (size_t line = 0; line < 3; line++) {
      __builtin_prefetch(first->bytes + first->start + READ_AHEAD - line * CACHE_LINE);
    }
  }
  if (first->start < first->end) {
    first->time = ((const item_header *)(first->bytes + first->start))->time;
  } else {
    free(queue->spent);
    queue->spent = first->bytes;
    queue->bytes -= first->capacity;
    *first = queue->heap[--queue->count];
  }
  sift_down(queue->heap, queue->count);
  return PK_OK;
}

void pk_perf_queue_free(pk_perf_queue *queue) {
  for (size_t i = 0; i < queue->count; i++) {
    free(queue->heap[i].bytes);
  }
  free(queue->heap);
  free(queue->open.bytes);
  free(queue->spent);
}
