#include "record/pending.h"

#include <stdlib.h>

enum {
  /* The tree has a root for each state of the collector, in Lua and in the host. So the samples of
   * one node differ only in time. */
  ROOTS = 2 * PK_COLLECTOR_STATES,
  MAX_NODES = 32768,
  /* So many samples with C stacks keep their own times. Any other joins the latest of its node. */
  MAX_TIMED = 32768,
};

struct pk_pending_node {
  pk_c_frame frame;
  pk_id parent, child, sibling;
  pk_id latest; /* of its samples, from 1 */
};

pk_status pk_pending_start(pk_pending *pending, bool has_c_stacks) {
  pending->has_c_stacks = has_c_stacks;
  pending->node_count = ROOTS;
  pending->items = calloc(has_c_stacks ? MAX_TIMED + MAX_NODES : ROOTS, sizeof *pending->items);
  pending->nodes = calloc(has_c_stacks ? MAX_NODES : ROOTS, sizeof *pending->nodes);
  return pending->items != NULL && pending->nodes != NULL ? PK_OK : PK_NO_MEMORY;
}

/* Puts the interrupted C stack under a root. With the tree full, it loses its new inner frames. */
static pk_id add_c_stack(pk_pending *pending, pk_id node) {
  struct pk_pending_node *nodes = pending->nodes;
  pk_c_stack stack;
  pk_unwind_interrupted(&stack);
  for (size_t i = 0; i < stack.depth; i++) {
    pk_id child = nodes[node].child;
    while (child != 0 && nodes[child].frame.address != stack.frames[i].address) {
      child = nodes[child].sibling;
    }
    if (child == 0 && pending->node_count == MAX_NODES) {
      break;
    }
    if (child == 0) {
      child = (pk_id)pending->node_count++;
      nodes[child] = (struct pk_pending_node){stack.frames[i], node, 0, nodes[node].child, 0};
      nodes[node].child = child;
    }
    node = child;
  }
  return node;
}

void pk_pending_add(pk_pending *pending, pk_pending_sample sample) {
  pk_id root = 2 * sample.state + sample.is_in_lua;
  sample.ticks.node = pending->has_c_stacks ? add_c_stack(pending, root) : root;
  pk_id *latest = &pending->nodes[sample.ticks.node].latest;
  if (*latest == 0 || (pending->has_c_stacks && pending->count < MAX_TIMED)) {
    pending->items[pending->count++] = sample;
    pending->has_any_in_lua = pending->has_any_in_lua || sample.is_in_lua;
    *latest = (pk_id)pending->count;
  } else {
    pending->items[*latest - 1].ticks.last = sample.ticks.last;
    pending->items[*latest - 1].ticks.amount += sample.ticks.amount;
  }
}

void pk_pending_c_stack(const pk_pending *pending, pk_id node, pk_c_stack *stack) {
  stack->depth = 0;
  for (pk_id at = node; at >= ROOTS; at = pending->nodes[at].parent) {
    stack->depth++;
  }
  for (size_t i = stack->depth; i > 0; node = pending->nodes[node].parent) {
    stack->frames[--i] = pending->nodes[node].frame;
  }
}

void pk_pending_clear(pk_pending *pending) {
  if (pending->count > 0) {
    memset(pending->nodes, 0, ROOTS * sizeof *pending->nodes);
  }
  pending->node_count = ROOTS;
  pending->count = 0;
  pending->has_any_in_lua = false;
}

void pk_pending_free(pk_pending *pending) {
  free(pending->nodes);
  free(pending->items);
  *pending = (pk_pending){0};
}
