/* A stream of bytes from a file or a string, with gzip, zstd, UTF-16 and a byte order mark undone.
 *
 * Only a window of it is held. Text handed out points into that window, and is valid until the
 * next call that reads. */
#ifndef PK_INPUT_H
#define PK_INPUT_H

#include <assert.h>
#define LIBICONV_PLUG /* FreeBSD's own iconv, even if GNU's header comes first */
#include <iconv.h>
#include <stdio.h>

#include "core/job.h"
#include "core/strings.h"
#include "scan/decoder.h"

/* So many bytes past the end of a window can be read, whatever they hold: see simd.h. */
enum { PK_OVERREAD = 80 };

/* Starts zeroed, but for `file` or `text`, which it borrows. Must not move once opened. */
typedef struct {
  FILE *file;
  pk_text text;
  uint64_t taken; /* bytes of the file or string so far */
  int error;      /* errno, after PK_READ_FAILED */

  bool is_compressed, is_utf16;
  pk_decoder decoder;
  pk_job decoding;
  bool is_ahead; /* the decoder has been started on the next block */
  iconv_t converter;
  pk_window wide, window;

  uint64_t passed; /* bytes that have left the window */
  uint64_t line;   /* the number of the last line read */
  size_t line_start;
  bool unterminated; /* that line had no newline */
  bool cut;          /* the compressed or UTF-16 data stopped short */
} pk_input;

/* The input must be closed whether or not this succeeds. */
pk_status pk_input_open(pk_input *input);
void pk_input_close(pk_input *input);

/* Reads until `size` bytes are unread or the input ends. */
pk_status pk_input_need(pk_input *input, size_t size);
pk_status pk_input_refill_line(pk_input *input, const char **newline);

static inline pk_text pk_input_unread(const pk_input *input) {
  return (pk_text){input->window.bytes + input->window.start,
                   input->window.end - input->window.start};
}

static inline void pk_input_skip(pk_input *input, size_t size) {
  input->window.start += size;
}

/* Undoes a skip, if nothing has been read since. */
static inline void pk_input_step_back(pk_input *input, size_t size) {
  input->window.start -= size;
}

static inline uint64_t pk_input_offset(const pk_input *input) {
  return input->passed + input->window.start;
}

static inline pk_text pk_without_returns(pk_text line) {
  while (line.size > 0 && line.bytes[line.size - 1] == '\r') {
    line.size--;
  }
  return line;
}

/* Reads a line that is known to be in the window, and to have `size` bytes before any newline. */
static inline pk_text pk_input_take_line(pk_input *input, size_t size, bool has_newline) {
  pk_text line = {pk_input_unread(input).bytes, size};
  input->line++;
  input->line_start = input->window.start;
  input->unterminated = !has_newline;
  pk_input_skip(input, size + has_newline);
  return pk_without_returns(line);
}

/* The next line without its LF or CRLF. At the end, line->bytes is NULL. The byte after a line can
 * be read, and is a CR or an LF. */
static inline pk_status pk_input_line(pk_input *input, pk_text *line) {
  assert(input->window.bytes != NULL);
  *line = pk_input_unread(input);
  const char *newline = memchr(line->bytes, '\n', line->size);
  if (newline == NULL) {
    PK_TRY(pk_input_refill_line(input, &newline));
    *line = pk_input_unread(input);
    if (line->size == 0) {
      line->bytes = NULL;
      return PK_OK;
    }
  }
  *line = pk_input_take_line(input, newline != NULL ? (size_t)(newline - line->bytes) : line->size,
                             newline != NULL);
  return PK_OK;
}

/* Puts back the line that was just read. */
static inline void pk_input_put_back(pk_input *input) {
  input->window.start = input->line_start;
  input->line--;
}

#endif
