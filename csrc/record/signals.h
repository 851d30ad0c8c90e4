/* Holds back the signals that end a process, until a profile has been written.
 * One owner in a process has them at a time: the first to ask. */
#ifndef PK_SIGNALS_H
#define PK_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* Those that end a process by default, and do not come from a fault in it. */
#define PK_ENDING_SIGNALS \
  SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPIPE, SIGXCPU, SIGXFSZ

/* Takes those of the ending signals that have no handler, and with `over_interpreter`
 * SIGINT even if it has one. `notify` runs in a signal handler, on the calling thread. */
void pk_signals_hold(void *owner, void (*notify)(void *owner), bool over_interpreter);

/* The signal that has been held back for this owner, or 0. */
int pk_signals_caught(const void *owner);

/* Puts the handlers back, and raises any signal that was caught. */
void pk_signals_release(const void *owner);

#endif
