/* Puts records in order of time. perf writes each processor's buffer in turn, so they come in long
 * runs that are each in order, and a heap of the runs merges them. Equal times keep their order. */
#ifndef PK_PERF_DATA_QUEUE_H
#define PK_PERF_DATA_QUEUE_H

#include "core/memory.h"

typedef struct {
  uint64_t time;   /* of the item at `start` */
  uint64_t number; /* in order of arrival */
  char *bytes;
  size_t start, end, capacity;
} pk_perf_run;

/* Starts zeroed. */
typedef struct {
  pk_perf_run open; /* the run that is being added to */
  uint64_t last_time;
  pk_perf_run *heap;
  size_t count, capacity;
  char *spent; /* the run of the last item taken, if that was its last */
  size_t bytes;
} pk_perf_queue;

/* Gives room for an item, aligned to 8 bytes. */
pk_status pk_perf_queue_add(pk_perf_queue *queue, uint64_t time, size_t size, void **item);

/* The earliest item if it is no later than `limit`, or NULL. It is valid until the next is taken.
 */
pk_status pk_perf_queue_take(pk_perf_queue *queue, uint64_t limit, const void **item);
void pk_perf_queue_free(pk_perf_queue *queue);

#endif
