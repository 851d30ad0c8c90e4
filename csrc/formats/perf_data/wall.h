/* Follows each thread through its switches, and cuts its life into intervals: running, ready for a
 * core, or waiting. The intervals of a thread touch and never overlap.
 *
 * Time off the CPU has the stack that was sampled as the thread left. Time on it has the stack of
 * the clock's next sample, so it is held until that comes. */
#ifndef PK_PERF_DATA_WALL_H
#define PK_PERF_DATA_WALL_H

#include "core/writer.h"
#include "formats/perf_data/sample.h"

/* The waker of a thread that an interrupt woke, whichever thread that interrupted. */
#define PK_PERF_INTERRUPT UINT32_MAX

typedef enum {
  PK_PERF_NO_ACTIVITY, /* of an ordinary sample, or of a thread that has not been seen */
  PK_PERF_ON_CPU,
  PK_PERF_READY,
  PK_PERF_WAITING,
  PK_PERF_UNPAIRED, /* between two switches of the same direction */
  PK_PERF_EXITED,
} pk_perf_activity;

/* What an event's samples say about a thread. */
typedef enum { PK_PERF_NOTHING, PK_PERF_CLOCK, PK_PERF_SWITCH_STACK, PK_PERF_WAKE } pk_perf_use;

typedef struct {
  pk_when when;
  uint32_t pid, tid, waker; /* a tid, or 0 */
  pk_perf_activity activity;
  pk_id node; /* 0 if it has no stack */
  pk_id instruction;
} pk_perf_interval;

typedef struct {
  pk_perf_interval open;   /* has no duration yet */
  int64_t woken, executed; /* when; or 0 */
  pk_id sampled, leaving;  /* the nodes of the clock's last sample, and of the coming switch */
  pk_id instruction;       /* of the clock's last sample */
  pk_when *runs;           /* since the clock's last sample */
  size_t run_count, run_capacity;
} pk_perf_life;

/* The records that only this reads, as a bit for each type. */
enum {
  PK_PERF_WALL_RECORDS = 1 << PK_PERF_EXIT | 1 << PK_PERF_SWITCH | 1 << PK_PERF_SWITCH_CPU_WIDE,
};

/* Starts zeroed. */
typedef struct {
  bool has_clock;
  int64_t start, now; /* no record from `start` on is known to be lost */
  pk_table tids;
  pk_perf_life *lives; /* by row of `tids` */
  size_t life_capacity, run_bytes;
  pk_perf_interval *closed; /* for the caller to take */
  size_t closed_count, closed_capacity;
  uint64_t switches, stackless, unpaired; /* the first two count switches out */
} pk_perf_wall;

/* Takes any record but a sample. `fields` has its time and its thread. */
pk_status pk_perf_wall_record(pk_perf_wall *wall, const char *record, const pk_perf_sample *fields);
/* `node` is the sample's stack. */
pk_status pk_perf_wall_sample(pk_perf_wall *wall, const pk_perf_sample *sample, pk_perf_use use,
                              pk_id node, pk_id instruction);
/* `raw` is a tracepoint's data, which has the woken thread's id at `tid_offset`. */
pk_status pk_perf_wall_wake(pk_perf_wall *wall, const pk_perf_sample *sample, pk_text raw,
                            size_t tid_offset);
/* Closes the intervals of the threads that are still alive. A second call does nothing more. */
pk_status pk_perf_wall_finish(pk_perf_wall *wall);
size_t pk_perf_wall_bytes(const pk_perf_wall *wall);
void pk_perf_wall_free(pk_perf_wall *wall);

#endif
