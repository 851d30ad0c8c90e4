#if defined(__linux__) && !defined(PK_PORTABLE)
#define PER_THREAD 1
#endif

#include "record/timer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { MAX_TIMERS = 256, BILLION = 1000000000 };

/* Slots are static, so a signal that outlives its timer finds nothing worse than an empty one. */
struct pk_timer_slot {
  atomic_bool is_taken;
  pk_timer_plan plan;
  pthread_t thread;
#ifdef PER_THREAD
  timer_t id;
#endif
};

static struct pk_timer_slot slots[MAX_TIMERS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

#ifdef PER_THREAD
#include <sys/syscall.h>

enum { SOONEST = 50000 }; /* nanoseconds, by when the caller has finished starting */

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

static int signal_for(bool is_cpu) {
  (void)is_cpu;
  return SIGPROF;
}

static pk_timer free_slot(bool is_cpu) {
  (void)is_cpu;
  for (pk_timer slot = slots; slot < slots + MAX_TIMERS; slot++) {
    if (!slot->is_taken) {
      return slot;
    }
  }
  return NULL;
}

static void deliver(int number, const siginfo_t *info) {
  (void)number;
  unsigned at = (unsigned)info->si_value.sival_int;
  if (info->si_code == SI_TIMER && at < MAX_TIMERS && slots[at].is_taken &&
      pthread_equal(slots[at].thread, pthread_self())) {
    slots[at].plan.tick(slots[at].plan.context, 1 + info->si_overrun);
  }
}

static struct timespec to_timespec(int64_t nanoseconds) {
  return (struct timespec){nanoseconds / BILLION, nanoseconds % BILLION};
}

/* A tick should come in the middle of the period that it stands for. The kernel looks at CPU timers
 * only on its own ticks, so half of one of those late. */
static int64_t first_delay(pk_timer_plan plan) {
  struct timespec kernel_tick = {0};
  if (plan.is_cpu) {
    clock_getres(CLOCK_MONOTONIC_COARSE, &kernel_tick);
  }
  int64_t delay = plan.repeats ? (plan.nanoseconds - kernel_tick.tv_nsec) / 2 : plan.nanoseconds;
  return delay > SOONEST ? delay : SOONEST;
}

static int start_slot(pk_timer slot) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
  event.sigev_value.sival_int = (int)(slot - slots);
  event.sigev_notify_thread_id = (pid_t)syscall(SYS_gettid);
  struct itimerspec times = {to_timespec(slot->plan.repeats ? slot->plan.nanoseconds : 0),
                             to_timespec(first_delay(slot->plan))};
  if (timer_create(slot->plan.is_cpu ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &event,
                   &slot->id) != 0) {
    return errno;
  }
  timer_settime(slot->id, 0, &times, NULL);
  return 0;
}

static void stop_slot(pk_timer slot) {
  timer_delete(slot->id);
}

#else
#include "record/clock.h"

static int64_t counted_until[2];

static int signal_for(bool is_cpu) {
  return is_cpu ? SIGPROF : SIGALRM;
}

static pk_timer free_slot(bool is_cpu) {
  return slots[is_cpu].is_taken ? NULL : &slots[is_cpu];
}

/* These timers do not say how many ticks were lost, so the clock is asked. */
static void deliver(int number, const siginfo_t *info) {
  (void)info;
  bool is_cpu = number == SIGPROF;
  pk_timer slot = &slots[is_cpu];
  if (slot->is_taken && !pthread_equal(slot->thread, pthread_self())) {
    pthread_kill(slot->thread, number);
  } else if (slot->is_taken) {
    int64_t ticks = (pk_nanoseconds(is_cpu) - counted_until[is_cpu]) / slot->plan.nanoseconds;
    counted_until[is_cpu] += ticks * slot->plan.nanoseconds;
    slot->plan.tick(slot->plan.context, (int)ticks);
  }
}

static int start_slot(pk_timer slot) {
  int64_t rounded = slot->plan.nanoseconds + 999;
  struct timeval delay = {rounded / BILLION, (suseconds_t)(rounded % BILLION / 1000)};
  struct itimerval times = {slot->plan.repeats ? delay : (struct timeval){0}, delay};
  counted_until[slot->plan.is_cpu] = pk_nanoseconds(slot->plan.is_cpu);
  return setitimer(slot->plan.is_cpu ? ITIMER_PROF : ITIMER_REAL, &times, NULL) == 0 ? 0 : errno;
}

static void stop_slot(pk_timer slot) {
  setitimer(slot->plan.is_cpu ? ITIMER_PROF : ITIMER_REAL, &(struct itimerval){0}, NULL);
}
#endif

static void on_signal(int number, siginfo_t *info, void *unused) {
  (void)unused;
  int error = errno;
  deliver(number, info);
  errno = error;
}

/* The first user of a signal installs the handler, and the last puts back what was there. */
static void count_user(int number, int change) {
  static struct {
    int users;
    struct sigaction previous;
  } handlers[2];
  int which = number == SIGPROF;
  handlers[which].users += change;
  if (change > 0 && handlers[which].users == 1) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, &handlers[which].previous);
  } else if (handlers[which].users == 0) {
    /* Ignoring discards a signal that is still on its way, and would end the process. */
    sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(number, &handlers[which].previous, NULL);
  }
}

static void release_slot(pk_timer slot) {
  slot->is_taken = false;
  count_user(signal_for(slot->plan.is_cpu), -1);
}

int pk_timer_start(pk_timer *timer, pk_timer_plan plan) {
  pthread_mutex_lock(&lock);
  pk_timer slot = free_slot(plan.is_cpu);
  int error = EBUSY;
  if (slot != NULL) {
    slot->plan = plan;
    slot->thread = pthread_self();
    slot->is_taken = true;
    count_user(signal_for(plan.is_cpu), 1);
    error = start_slot(slot);
    if (error != 0) {
      release_slot(slot);
    }
  }
  pthread_mutex_unlock(&lock);
  *timer = error == 0 ? slot : NULL;
  return error;
}

void pk_timer_stop(pk_timer *timer) {
  if (*timer != NULL) {
    pthread_mutex_lock(&lock);
    stop_slot(*timer);
    release_slot(*timer);
    pthread_mutex_unlock(&lock);
    *timer = NULL;
  }
}
