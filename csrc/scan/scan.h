/* What scanners have in common.
 *
 * A scanner runs the hot loop over an input and writes samples to a profile. When it
 * meets text that it has no answer for, it stops. Its driver works out what the text means, tells
 * it, and runs it again. So C never calls Lua, and Lua reads each distinct text once. */
#ifndef PK_SCAN_H
#define PK_SCAN_H

#include "core/writer.h"
#include "scan/buffer.h"
#include "scan/input.h"
#include "scan/simd.h"

typedef enum {
  PK_RUNNING,   /* not a stop */
  PK_ENDED,     /* the input is used up */
  PK_PAUSED,    /* so that the driver can show progress and be interrupted */
  PK_UNKNOWN,   /* `text` needs an answer */
  PK_MALFORMED, /* `text` was read, and does not fit */
} pk_stop_reason;

typedef struct {
  pk_stop_reason reason;
  pk_text text;
} pk_stop;

/* Bytes between pauses. */
#define PK_PAUSE_BYTES ((uint64_t)2 << 20)

/* Reads a line unless the input has ended or passed `pause`, which `stop` then says. */
static inline pk_status pk_scan_line(pk_input *input, uint64_t pause, pk_text *line,
                                     pk_stop *stop) {
  *line = (pk_text){0};
  if (pk_input_offset(input) >= pause) {
    stop->reason = PK_PAUSED;
    return PK_OK;
  }
  assert(input->window.bytes != NULL);
  /* Most lines are short, and calling memchr for each would slow Xdebug's files by a tenth. */
  pk_text unread = pk_input_unread(input);
  uint64_t newlines = pk_byte_mask_16(unread.bytes, '\n', '\n') |
                      pk_byte_mask_16(unread.bytes + 16, '\n', '\n') << 16;
  if (newlines != 0 && (size_t)__builtin_ctzll(newlines) < unread.size) {
    *line = pk_input_take_line(input, (size_t)__builtin_ctzll(newlines), true);
    return PK_OK;
  }
  PK_TRY(pk_input_line(input, line));
  stop->reason = line->bytes == NULL ? PK_ENDED : PK_RUNNING;
  return PK_OK;
}

static inline bool pk_is_digit(char c) {
  return c >= '0' && c <= '9';
}

static inline bool pk_is_blank(char c) {
  return c == ' ' || c == '\t';
}

static inline pk_text pk_trim_end(pk_text text) {
  while (text.size > 0 && pk_is_blank(text.bytes[text.size - 1])) {
    text.size--;
  }
  return text;
}

#endif
