/* The lines that come next in an input. A scanner that sees many at once can have the processor
 * fetch all their answers from a memo together, and need not wait for each in turn. */
#ifndef PK_BATCH_H
#define PK_BATCH_H

#include "scan/scan.h"

enum { PK_BATCH_LINES = 320 };

/* Starts zeroed. It outlasts a stop, unless someone else reads from the input meanwhile. */
typedef struct {
  size_t next, count;
  bool is_fresh;     /* the last pk_batch_continue found these lines */
  bool unterminated; /* the one line is the input's last, and has no newline */
  const char *bytes; /* from which `starts` count */
  uint64_t offset;   /* of those in the input */
  uint32_t starts[PK_BATCH_LINES + 1];
} pk_batch;

/* Makes sure of some lines from `next` on, unless the input has ended or passed `pause`, which
 * `stop` then says. They are valid until anything else reads from the input. */
pk_status pk_batch_continue(pk_batch *batch, pk_input *input, uint64_t pause, pk_stop *stop);

/* Reads the input on to line `end`, which is past `next`. If the scanner has stopped for an answer,
 * the last of those lines is put back. */
void pk_batch_pass(pk_batch *batch, pk_input *input, size_t end, pk_stop stop);

static inline void pk_batch_drop(pk_batch *batch) {
  batch->next = batch->count;
}

/* As pk_input_line would give it. */
static inline pk_text pk_batch_line(const pk_batch *batch, size_t i) {
  pk_text line = {batch->bytes + batch->starts[i], batch->starts[i + 1] - batch->starts[i] - 1};
  return pk_without_returns(line);
}

#endif
