#include "scan/input.h"

#include <errno.h>
#include <stdlib.h>

/* Small enough to stay in the processor's cache between the read and the scan. */
enum { BLOCK = 128 << 10 };
enum { LONGEST_MAGIC = 4 };
/* pzstd starts with a frame that decoders skip. */
static const char PZSTD_MAGIC[] = "\x50\x2a\x4d\x18";

static pk_status make_room(pk_window *window, size_t size) {
  if (window->start > 0) {
    memmove(window->bytes, window->bytes + window->start, window->end - window->start);
  }
  window->end -= window->start;
  window->start = 0;
  return PK_RESERVE(window->bytes, window->capacity, window->end + size + PK_OVERREAD);
}

static pk_status read_source(pk_input *input, pk_window *to) {
  PK_TRY(make_room(to, BLOCK));
  size_t size;
  if (input->file == NULL) {
    size_t left = input->text.size - (size_t)input->taken;
    size = left < BLOCK ? left : BLOCK;
    memcpy(to->bytes + to->end, input->text.bytes + input->taken, size);
    to->ended = size == left;
  } else {
    size = fread(to->bytes + to->end, 1, BLOCK, input->file);
    input->error = ferror(input->file) ? errno : 0;
    to->ended = feof(input->file);
    clearerr(input->file);
  }
  to->end += size;
  input->taken += size;
  return input->error == 0 ? PK_OK : PK_READ_FAILED;
}

/* The next block is decoded on a second thread while this one is scanned. */
static pk_status read_decoded(pk_input *input, pk_window *to) {
  pk_decoder *d = &input->decoder;
  pk_job_wait(&input->decoding);
  if (!input->is_ahead) {
    pk_decode(d);
    input->is_ahead = true;
  }
  PK_TRY(d->status);
  PK_TRY(make_room(to, d->to.end));
  memcpy(to->bytes + to->end, d->to.bytes, d->to.end);
  to->end += d->to.end;
  to->ended = d->to.ended;
  input->cut = to->ended && d->in_member;
  input->is_ahead = false;
  if (!to->ended) {
    PK_TRY(d->from.end - d->from.start < BLOCK && !d->from.ended ? read_source(input, &d->from)
                                                                 : PK_OK);
    pk_job_start(&input->decoding, pk_decode, d);
    input->is_ahead = true;
  }
  return PK_OK;
}

static pk_status read_bytes(pk_input *input, pk_window *to) {
  return input->is_compressed ? read_decoded(input, to) : read_source(input, to);
}

static pk_status read_converted(pk_input *input, pk_window *to) {
  enum { LONGEST_CHARACTER = 4 };
  pk_window *from = &input->wide;
  if (from->end - from->start < LONGEST_CHARACTER && !from->ended) {
    return read_bytes(input, from);
  }
  PK_TRY(make_room(to, BLOCK));
  char *in = from->bytes + from->start, *out = to->bytes + to->end;
  size_t in_left = from->end - from->start, out_left = BLOCK;
  int error = iconv(input->converter, &in, &in_left, &out, &out_left) == (size_t)-1 ? errno : 0;
  from->start = from->end - in_left;
  to->end += BLOCK - out_left;
  to->ended = from->ended && error != E2BIG;
  input->cut |= to->ended && in_left > 0;
  return error == EILSEQ ? PK_BAD_UTF16 : PK_OK;
}

pk_status pk_input_need(pk_input *input, size_t size) {
  pk_window *window = &input->window;
  while (window->end - window->start < size && !window->ended) {
    if (window->end - window->start > PK_MAX_RECORD) {
      return PK_TOO_LONG;
    }
    uint64_t offset = pk_input_offset(input);
    pk_status status = input->is_utf16 ? read_converted(input, window) : read_bytes(input, window);
    input->passed = offset - window->start;
    PK_TRY(status);
  }
  return PK_OK;
}

pk_status pk_input_refill_line(pk_input *input, const char **newline) {
  *newline = NULL;
  while (*newline == NULL && !input->window.ended) {
    size_t searched = pk_input_unread(input).size;
    PK_TRY(pk_input_need(input, searched + 1));
    pk_text unread = pk_input_unread(input);
    *newline = memchr(unread.bytes + searched, '\n', unread.size - searched);
  }
  input->window.bytes[input->window.end] = '\n';
  if (*newline == NULL && input->cut) {
    input->window.start = input->window.end; /* known to be partial, however whole it looks */
  }
  return PK_OK;
}

static bool starts_with(const pk_input *input, const char *magic) {
  pk_text head = pk_input_unread(input);
  return head.size >= strlen(magic) && memcmp(head.bytes, magic, strlen(magic)) == 0;
}

/* What has been read turns out to need decoding: it becomes the decoder's input. */
static pk_status start_again(pk_input *input, pk_window *encoded) {
  *encoded = input->window;
  input->window = (pk_window){0};
  PK_TRY(make_room(&input->window, BLOCK));
  return pk_input_need(input, LONGEST_MAGIC);
}

pk_status pk_input_open(pk_input *input) {
  PK_TRY(make_room(&input->window, BLOCK));
  PK_TRY(pk_input_need(input, LONGEST_MAGIC));
  bool is_gzip = starts_with(input, "\x1f\x8b");
  if (is_gzip || starts_with(input, "\x28\xb5\x2f\xfd") || starts_with(input, PZSTD_MAGIC)) {
    PK_TRY(pk_decoder_open(&input->decoder, is_gzip));
    input->is_compressed = true;
    PK_TRY(start_again(input, &input->decoder.from));
  }
  if (starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff")) {
    input->converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)input->converter == -1) {
      return errno == ENOMEM ? PK_NO_MEMORY : PK_BAD_UTF16;
    }
    input->is_utf16 = true;
    PK_TRY(start_again(input, &input->wide));
  }
  if (starts_with(input, "\xef\xbb\xbf")) {
    pk_input_skip(input, 3);
  }
  return PK_OK;
}

void pk_input_close(pk_input *input) {
  pk_job_wait(&input->decoding);
  pk_decoder_close(&input->decoder);
  if (input->is_utf16) {
    iconv_close(input->converter);
  }
  free(input->wide.bytes);
  free(input->window.bytes);
  *input = (pk_input){0};
}
