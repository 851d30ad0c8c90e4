/* Waits in known ways, and prints how many ns each of its functions took by its own clock.
 * With an argument, two threads contend for a lock. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#define FRAME __attribute__((noinline)) static

enum { ROUNDS = 20, MS = 1000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_held;

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000LL * MS + time.tv_nsec;
}

static long long sleep_for(long duration) {
  long long start = now();
  nanosleep(&(struct timespec){.tv_nsec = duration}, NULL);
  return now() - start;
}

FRAME void compute(long long *total) {
  long long start = now();
  while (now() - start < 10LL * MS) {
  }
  *total += now() - start;
}

FRAME void sleep_long(long long *total) {
  *total += sleep_for(30L * MS);
}

FRAME void sleep_short(long long *total) {
  *total += sleep_for(10L * MS);
}

FRAME void take_lock(long long *total) {
  long long start = now();
  pthread_mutex_lock(&lock);
  *total += now() - start;
  pthread_mutex_unlock(&lock);
}

FRAME void *hold_lock(void *total) {
  for (int i = 0; i < ROUNDS; i++) {
    pthread_mutex_lock(&lock);
    pthread_barrier_wait(&is_held);
    *(long long *)total += sleep_for(30L * MS);
    pthread_mutex_unlock(&lock);
    pthread_barrier_wait(&is_held);
  }
  return NULL;
}

int main(int argc, char **argv) {
  (void)argv;
  long long computed = 0, slept_long = 0, slept_short = 0, locked = 0, held = 0, start = now();
  pthread_t holder;
  if (argc > 1) {
    pthread_barrier_init(&is_held, NULL, 2);
    pthread_create(&holder, NULL, hold_lock, &held);
  }
  for (int i = 0; i < ROUNDS; i++) {
    if (argc > 1) {
      pthread_barrier_wait(&is_held);
      take_lock(&locked);
      pthread_barrier_wait(&is_held);
    } else {
      sleep_long(&slept_long);
    }
    compute(&computed);
    sleep_short(&slept_short);
  }
  if (argc > 1) {
    pthread_join(holder, NULL);
  }
  printf("compute %lld\nsleep_long %lld\nsleep_short %lld\ntake_lock %lld\nmain %lld\n", computed,
         slept_long, slept_short, locked, now() - start);
  return 0;
}
