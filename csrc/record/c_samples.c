#include "record/c_samples.h"

#include <stdlib.h>

/* The first MAX_TIMED samples keep their own times. Later ones join another of their stack. */
enum { MAX_NODES = 32768, MAX_TIMED = 32768, MAX_SAMPLES = MAX_TIMED + MAX_NODES };

struct pk_c_node {
  pk_c_frame frame;
  pk_id parent, child, sibling;
  pk_id latest; /* of its samples, from 1 */
};

pk_status pk_c_samples_start(pk_c_samples *samples) {
  samples->items = calloc(MAX_SAMPLES, sizeof *samples->items);
  samples->nodes = samples->items != NULL ? calloc(MAX_NODES + 1, sizeof *samples->nodes) : NULL;
  return samples->nodes != NULL ? PK_OK : PK_NO_MEMORY;
}

/* With the tree full, a stack loses the inner frames that are new. */
static pk_id intern(pk_c_samples *samples, const pk_c_stack *stack) {
  struct pk_c_node *nodes = samples->nodes;
  pk_id node = 0;
  for (size_t i = 0; i < stack->depth; i++) {
    pk_id child = nodes[node].child;
    while (child != 0 && nodes[child].frame.address != stack->frames[i].address) {
      child = nodes[child].sibling;
    }
    if (child == 0 && samples->node_count == MAX_NODES) {
      break;
    }
    if (child == 0) {
      child = (pk_id)++samples->node_count;
      nodes[child] = (struct pk_c_node){stack->frames[i], node, 0, nodes[node].child, 0};
      nodes[node].child = child;
    }
    node = child;
  }
  return node;
}

bool pk_c_samples_add(pk_c_samples *samples, pk_c_sample sample) {
  pk_c_stack stack;
  pk_unwind_interrupted(&stack);
  sample.ticks.node = intern(samples, &stack);
  pk_id *latest = &samples->nodes[sample.ticks.node].latest;
  if (samples->count >= MAX_TIMED && *latest != 0) {
    pk_c_sample *same = &samples->items[*latest - 1];
    if (same->state == sample.state && same->is_in_lua == sample.is_in_lua) {
      same->ticks.last = sample.ticks.last;
      same->ticks.amount += sample.ticks.amount;
      return true;
    }
  }
  if (samples->count == MAX_SAMPLES) {
    return false;
  }
  samples->items[samples->count++] = sample;
  samples->has_any_in_lua = samples->has_any_in_lua || sample.is_in_lua;
  *latest = (pk_id)samples->count;
  return true;
}

void pk_c_samples_stack(const pk_c_samples *samples, pk_id node, pk_c_stack *stack) {
  stack->depth = 0;
  for (pk_id at = node; at != 0; at = samples->nodes[at].parent) {
    stack->depth++;
  }
  for (size_t i = stack->depth; i > 0; node = samples->nodes[node].parent) {
    stack->frames[--i] = samples->nodes[node].frame;
  }
}

void pk_c_samples_clear(pk_c_samples *samples) {
  if (samples->nodes != NULL) {
    samples->nodes[0] = (struct pk_c_node){0};
  }
  samples->node_count = samples->count = 0;
  samples->has_any_in_lua = false;
}

void pk_c_samples_free(pk_c_samples *samples) {
  free(samples->nodes);
  free(samples->items);
  *samples = (pk_c_samples){0};
}
