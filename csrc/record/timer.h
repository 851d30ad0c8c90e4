/* Timers that interrupt the thread that started them.
 *
 * On Linux each thread has its own. Elsewhere, or with PK_PORTABLE, a process has one on each
 * clock, and CPU time is that of the whole process. */
#ifndef PK_TIMER_H
#define PK_TIMER_H

#include <stdbool.h>
#include <stdint.h>

/* Runs in a signal handler. `ticks` is more than 1 if some came too fast to be delivered. */
typedef void pk_tick(void *context, int ticks);

typedef struct {
  bool is_cpu, repeats;
  int64_t nanoseconds;
  pk_tick *tick;
  void *context;
} pk_timer_plan;

/* NULL when stopped. */
typedef struct pk_timer_slot *pk_timer;

/* Gives 0 or an errno. */
int pk_timer_start(pk_timer *timer, pk_timer_plan plan);
void pk_timer_stop(pk_timer *timer);

#endif
