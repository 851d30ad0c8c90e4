/* The C stacks of the ticks that no hook has charged yet.
 *
 * A signal handler adds to them, so all their memory is taken at the start. They share their outer
 * frames in a tree, as a host or a C function may run for hours between two hooks. */
#ifndef PK_C_SAMPLES_H
#define PK_C_SAMPLES_H

#include <signal.h>

#include "record/collector.h"
#include "record/history.h"
#include "record/unwinder.h"

typedef struct {
  pk_history_entry ticks; /* its node is of this tree */
  pk_collector_state state;
  bool is_in_lua;
} pk_c_sample;

/* Starts zeroed. */
typedef struct {
  struct pk_c_node *nodes; /* NULL unless C stacks are recorded; node 0 is the root */
  pk_c_sample *items;
  size_t node_count, count;
  bool has_any_in_lua;
  volatile sig_atomic_t is_being_read;
} pk_c_samples;

pk_status pk_c_samples_start(pk_c_samples *samples);

/* From a signal handler: adds ticks at the interrupted stack. False if there is no room. */
bool pk_c_samples_add(pk_c_samples *samples, pk_c_sample sample);

void pk_c_samples_stack(const pk_c_samples *samples, pk_id node, pk_c_stack *stack);
void pk_c_samples_clear(pk_c_samples *samples);
void pk_c_samples_free(pk_c_samples *samples);

#endif
