#include "record/clock.h"

#include <time.h>

static bool has_steady_cycles;

#ifdef PK_HAS_CYCLES
#include <cpuid.h>

/* An "invariant" counter keeps its rate whatever the processor's speed and state of sleep. */
__attribute__((constructor)) static void ask_processor(void) {
  unsigned a = 0, b = 0, c = 0, d = 0;
  has_steady_cycles = __get_cpuid(0x80000007U, &a, &b, &c, &d) && (d & 1U << 8) != 0;
}
#endif

int64_t pk_nanoseconds(bool is_cpu) {
  struct timespec now = {0};
  clock_gettime(is_cpu ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

pk_clock pk_clock_start(bool is_cpu) {
  pk_clock clock = {.is_cpu = is_cpu, .in_cycles = !is_cpu && has_steady_cycles};
  clock.first_nanosecond = pk_nanoseconds(is_cpu);
  clock.first_tick = pk_clock_ticks(&clock);
  return clock;
}

double pk_clock_scale(const pk_clock *clock) {
  int64_t elapsed = pk_nanoseconds(clock->is_cpu) - clock->first_nanosecond;
  int64_t ticks = pk_clock_ticks(clock) - clock->first_tick;
  return clock->in_cycles && ticks > 0 ? (double)elapsed / (double)ticks : 1;
}
