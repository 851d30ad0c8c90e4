/* The program behind profiles/ledger.profkit: two clerks sleep while they hold a shared lock. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned balance;

static unsigned price(unsigned order) {
  for (int i = 0; i < 400000; i++) {
    order = order * 31 + (order >> 7);
  }
  return order;
}

static void flush_to_disk(void) {
  nanosleep(&(struct timespec){.tv_nsec = 8000000}, NULL);
}

static void post(unsigned amount) {
  pthread_mutex_lock(&lock);
  balance += amount;
  flush_to_disk();
  pthread_mutex_unlock(&lock);
}

static void *clerk(void *unused) {
  for (unsigned order = 1; order <= 50; order++) {
    post(price(order));
  }
  return unused;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, clerk, NULL);
  clerk(NULL);
  pthread_join(other, NULL);
  return printf("%u\n", balance) < 0;
}
