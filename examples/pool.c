/* The program behind profiles/pool.perf.gz: two workers read records, and then write a report. */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>

static unsigned checksum(unsigned value, int rounds) {
  for (int i = 0; i < rounds; i++) {
    value = value * 31 + (value >> 7);
  }
  return value;
}

static unsigned read_records(unsigned seed) {
  for (int i = 0; i < 60000; i++) {
    seed += checksum(seed + i, 1000);
  }
  return seed;
}

static unsigned write_report(unsigned seed) {
  for (int i = 0; i < 30000; i++) {
    seed += checksum(seed, 200);
    seed += checksum(seed, 2800);
  }
  return seed;
}

static void *work(void *name) {
  prctl(PR_SET_NAME, name);
  printf("%u\n", write_report(read_records(1)));
  return NULL;
}

int main(void) {
  pthread_t first, second;
  pthread_create(&first, NULL, work, "pool-1");
  pthread_create(&second, NULL, work, "pool-2");
  printf("%u\n", checksum(1, 30000000));
  pthread_join(first, NULL);
  return pthread_join(second, NULL);
}
