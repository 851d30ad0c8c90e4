/* Work that goes on in a second thread. The caller leaves its data alone until it has waited. */
#ifndef PK_JOB_H
#define PK_JOB_H

#include <pthread.h>
#include <stdbool.h>

/* Starts zeroed. */
typedef struct {
  pthread_t thread;
  bool is_running;
} pk_job;

/* Where no thread can be had, the work is done before this returns. */
void pk_job_start(pk_job *job, void *(*work)(void *), void *data);

/* Harmless if none is running. */
void pk_job_wait(pk_job *job);

#endif
