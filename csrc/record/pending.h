/* The samples that no hook has charged yet, with their C stacks if those are recorded.
 *
 * A signal handler adds to them, so all their memory is taken at the start. They share their outer
 * frames in a tree, as a host or a C function may run for hours between two hooks. */
#ifndef PK_PENDING_H
#define PK_PENDING_H

#include <signal.h>

#include "record/collector.h"
#include "record/history.h"
#include "record/unwinder.h"

typedef struct {
  pk_history_entry ticks; /* its node is of this tree */
  pk_collector_state state;
  bool is_in_lua;
} pk_pending_sample;

/* Starts zeroed. */
typedef struct {
  struct pk_pending_node *nodes;
  pk_pending_sample *items;
  size_t node_count, count;
  bool has_c_stacks, has_any_in_lua;
  volatile sig_atomic_t is_being_read;
} pk_pending;

pk_status pk_pending_start(pk_pending *pending, bool has_c_stacks);

/* From a signal handler: adds ticks at the interrupted stack. */
void pk_pending_add(pk_pending *pending, pk_pending_sample sample);

void pk_pending_c_stack(const pk_pending *pending, pk_id node, pk_c_stack *stack);
void pk_pending_clear(pk_pending *pending);
void pk_pending_free(pk_pending *pending);

#endif
