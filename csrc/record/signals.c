#include "record/signals.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "record/clock.h"

/* A signal that is repeated later than this takes effect at once. Sooner, it is a duplicate:
 * timeout(1) signals both its child and their group. */
enum { REPEAT_DELAY = 500000000 };

static const int NUMBERS[] = {PK_ENDING_SIGNALS};
enum { COUNT = sizeof NUMBERS / sizeof *NUMBERS };

/* The kernel and timers repeat the others, with nobody insisting. */
static bool is_request_to_end(int number) {
  return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

static struct {
  void *_Atomic owner;
  void (*notify)(void *owner);
  pthread_t thread;
  struct sigaction previous[COUNT];
  volatile sig_atomic_t caught;
  int64_t caught_at;
} held;

static void on_signal(int number) {
  int error = errno;
  void *owner = held.owner;
  if (owner != NULL && !pthread_equal(held.thread, pthread_self())) {
    pthread_kill(held.thread, number);
  } else if (owner != NULL && held.caught == 0) {
    held.caught = number;
    held.caught_at = pk_nanoseconds(false);
    held.notify(owner);
  } else if (is_request_to_end(number) && pk_nanoseconds(false) - held.caught_at > REPEAT_DELAY) {
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    (void)raise(number);
  }
  errno = error;
}

void pk_signals_hold(void *owner, void (*notify)(void *owner), bool over_interpreter) {
  void *current = NULL;
  if (!atomic_compare_exchange_strong(&held.owner, &current, owner) && current != owner) {
    return;
  }
  held.notify = notify;
  held.thread = pthread_self();
  /* Without SA_RESTART, so that a program that waits for input returns to Lua. */
  struct sigaction ours = {.sa_handler = on_signal}, found;
  sigfillset(&ours.sa_mask);
  for (int i = 0; i < COUNT; i++) {
    sigaction(NUMBERS[i], NULL, &found);
    if (found.sa_handler == SIG_DFL ||
        (over_interpreter && NUMBERS[i] == SIGINT && found.sa_handler != on_signal)) {
      sigaction(NUMBERS[i], &ours, &held.previous[i]);
    }
  }
}

int pk_signals_caught(const void *owner) {
  return held.owner == owner ? held.caught : 0;
}

void pk_signals_release(const void *owner) {
  if (held.owner != owner) {
    return;
  }
  for (int i = 0; i < COUNT; i++) {
    struct sigaction found;
    sigaction(NUMBERS[i], NULL, &found);
    if (found.sa_handler == on_signal) {
      sigaction(NUMBERS[i], &held.previous[i], NULL);
    }
  }
  int caught = held.caught;
  held.caught = 0;
  held.owner = NULL;
  if (caught != 0) {
    (void)raise(caught);
  }
}
