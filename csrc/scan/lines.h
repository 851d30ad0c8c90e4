/* The lines that come next in an input. A scanner that sees many at once can have the processor
 * fetch all their answers from a memo together, and need not wait for each in turn. */
#ifndef PK_LINES_H
#define PK_LINES_H

#include "scan/scan.h"

enum { PK_BATCH_LINES = 320 };

/* Starts zeroed. It outlasts a stop, even if whole lines are read from the input meanwhile. */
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

/* As pk_input_line would give it. */
static inline pk_text pk_batch_line(const pk_batch *batch, size_t i) {
  pk_text line = {batch->bytes + batch->starts[i], batch->starts[i + 1] - batch->starts[i] - 1};
  return pk_without_returns(line);
}

/* Runs a scanner to its next stop: `look_ahead` on each new batch, and `scan` on each line of it.
 * Inline, so that those are too. */
PK_INLINE pk_status pk_batch_run(pk_batch *batch, pk_input *input,
                                 pk_status look_ahead(void *scanner),
                                 pk_status scan(void *scanner, pk_profile *profile, size_t line,
                                                pk_stop *stop),
                                 void *scanner, pk_profile *profile, pk_stop *stop) {
  uint64_t pause = pk_input_offset(input) + PK_PAUSE_BYTES;
  pk_status status = PK_OK;
  while (status == PK_OK && stop->reason == PK_RUNNING) {
    PK_TRY(pk_batch_continue(batch, input, pause, stop));
    if (stop->reason != PK_RUNNING) {
      break;
    }
    status = batch->is_fresh ? look_ahead(scanner) : PK_OK;
    if (status != PK_OK) {
      batch->next = batch->count;
      break;
    }
    pk_stop found = {0};
    size_t i = batch->next;
    for (size_t end = batch->count; i < end && status == PK_OK && found.reason == PK_RUNNING; i++) {
      status = scan(scanner, profile, i, &found);
    }
    pk_batch_pass(batch, input, i, found);
    *stop = found;
  }
  return status;
}

#endif
