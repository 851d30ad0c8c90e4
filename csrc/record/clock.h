/* The clocks that calls are timed by. PK_PORTABLE leaves out the processor's cycle counter. */
#ifndef PK_CLOCK_H
#define PK_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__) && !defined(PK_PORTABLE)
#define PK_HAS_CYCLES 1
#endif

typedef struct {
  bool is_cpu; /* the calling thread's CPU time; otherwise wall time */
  bool in_cycles;
  int64_t first_tick, first_nanosecond;
} pk_clock;

/* Safe in a signal handler. */
int64_t pk_nanoseconds(bool is_cpu);

pk_clock pk_clock_start(bool is_cpu);

/* The nanoseconds in one tick, as measured since the start. */
double pk_clock_scale(const pk_clock *clock);

static inline int64_t pk_clock_ticks(const pk_clock *clock) {
#ifdef PK_HAS_CYCLES
  if (clock->in_cycles) {
    return (int64_t)__builtin_ia32_rdtsc();
  }
#endif
  return pk_nanoseconds(clock->is_cpu);
}

#endif
