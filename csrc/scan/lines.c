#include "scan/lines.h"

#include "scan/simd.h"

static void split(pk_batch *batch, pk_text text) {
  enum { STEP = 64 };
  size_t count = 0;
  for (size_t at = 0; at < text.size && count + STEP <= PK_BATCH_LINES; at += STEP) {
    uint64_t newlines = pk_byte_mask_64(text.bytes + at, '\n', '\n');
    if (text.size - at < STEP) {
      newlines &= (UINT64_C(1) << (text.size - at)) - 1;
    }
    for (; newlines != 0; newlines &= newlines - 1) {
      batch->starts[++count] = (uint32_t)at + (uint32_t)__builtin_ctzll(newlines) + 1;
    }
  }
  batch->count = count;
}

static pk_status fill(pk_batch *batch, pk_input *input) {
  split(batch, pk_input_unread(input));
  if (batch->count == 0) {
    const char *newline;
    PK_TRY(pk_input_refill_line(input, &newline));
    split(batch, pk_input_unread(input));
  }
  batch->unterminated = batch->count == 0 && pk_input_unread(input).size > 0;
  if (batch->unterminated) {
    batch->starts[++batch->count] = (uint32_t)pk_input_unread(input).size + 1;
  }
  return PK_OK;
}

pk_status pk_batch_continue(pk_batch *batch, pk_input *input, uint64_t pause, pk_stop *stop) {
  uint64_t offset = pk_input_offset(input);
  if (offset >= pause) {
    stop->reason = PK_PAUSED;
    return PK_OK;
  }
  while (batch->next < batch->count && batch->offset + batch->starts[batch->next] < offset) {
    batch->next++; /* the driver has read it */
  }
  batch->is_fresh =
      batch->next == batch->count || batch->offset + batch->starts[batch->next] != offset;
  if (batch->is_fresh) {
    batch->next = batch->count = batch->starts[0] = 0;
    batch->offset = offset;
    PK_TRY(fill(batch, input));
  }
  /* The window may have dropped the lines that were read, so count from the next. */
  uint32_t passed = batch->starts[batch->next];
  if (passed > input->window.start) {
    for (size_t i = batch->next; i <= batch->count; i++) {
      batch->starts[i] -= passed;
    }
    batch->offset = offset;
  }
  batch->bytes = pk_input_unread(input).bytes - batch->starts[batch->next];
  stop->reason = batch->count > 0 ? PK_RUNNING : PK_ENDED;
  return PK_OK;
}

void pk_batch_pass(pk_batch *batch, pk_input *input, size_t end, pk_stop stop) {
  size_t last = end - 1;
  input->line += last - batch->next;
  pk_input_skip(input, batch->starts[last] - batch->starts[batch->next]);
  pk_input_take_line(input, batch->starts[end] - batch->starts[last] - 1, !batch->unterminated);
  batch->next = end;
  if (stop.reason == PK_UNKNOWN) {
    pk_input_put_back(input);
    batch->next = last;
  }
}
