#include "core/job.h"

#include <signal.h>

void pk_job_start(pk_job *job, void *(*work)(void *), void *data) {
  /* Signals stay with the host's threads: Ctrl-C and the recorder's timer act on a Lua state. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  job->is_running = pthread_create(&job->thread, NULL, work, data) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!job->is_running) {
    work(data);
  }
}

void pk_job_wait(pk_job *job) {
  if (job->is_running) {
    pthread_join(job->thread, NULL);
    job->is_running = false;
  }
}
