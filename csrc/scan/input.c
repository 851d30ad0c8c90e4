#include "scan/input.h"

#include <errno.h>
#include <stdlib.h>
#include <zstd_errors.h>

/* Small enough to stay in the processor's cache between the read and the scan. */
enum { BLOCK = 128 << 10 };
enum { LONGEST_MAGIC = 4 };
/* pzstd starts with a frame that decoders skip. */
static const char PZSTD_MAGIC[] = "\x50\x2a\x4d\x18";

static pk_status make_room(pk_window *window) {
  if (window->start > 0) {
    memmove(window->bytes, window->bytes + window->start, window->end - window->start);
  }
  window->end -= window->start;
  window->start = 0;
  return PK_RESERVE(window->bytes, window->capacity, window->end + BLOCK + PK_OVERREAD);
}

static pk_status read_source(pk_input *input, pk_window *to) {
  PK_TRY(make_room(to));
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

/* Members may follow one another, as `cat a.gz b.gz` leaves them, and zeros may pad them. */
static pk_status read_inflated(pk_input *input, pk_window *to) {
  pk_window *from = &input->zipped;
  while (!input->in_member && from->start < from->end && from->bytes[from->start] == 0) {
    from->start++;
  }
  if (from->start == from->end && !from->ended) {
    return read_source(input, from);
  }
  PK_TRY(make_room(to));
  z_stream *stream = &input->inflater;
  stream->next_in = (Bytef *)from->bytes + from->start;
  stream->avail_in = (uInt)(from->end - from->start);
  stream->next_out = (Bytef *)to->bytes + to->end;
  stream->avail_out = BLOCK;
  int result = inflate(stream, Z_NO_FLUSH);
  from->start = from->end - stream->avail_in;
  to->end += BLOCK - stream->avail_out;
  switch (result) {
  case Z_OK:
    input->in_member = true;
    return PK_OK;
  case Z_STREAM_END:
    input->in_member = false;
    return inflateReset(stream) == Z_OK ? PK_OK : PK_BAD_GZIP;
  case Z_BUF_ERROR:
    to->ended = true;
    input->cut = input->in_member;
    return PK_OK;
  default:
    return result == Z_MEM_ERROR ? PK_NO_MEMORY : PK_BAD_GZIP;
  }
}

static pk_status read_zstd(pk_input *input, pk_window *to) {
  pk_window *from = &input->zipped;
  if (from->start == from->end && !from->ended) {
    return read_source(input, from);
  }
  PK_TRY(make_room(to));
  ZSTD_inBuffer in = {from->bytes, from->end, from->start};
  ZSTD_outBuffer out = {to->bytes + to->end, BLOCK, 0};
  size_t result = ZSTD_decompressStream(input->zstd, &out, &in);
  if (ZSTD_isError(result)) {
    return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? PK_NO_MEMORY : PK_BAD_ZSTD;
  }
  if (out.pos == 0 && from->start == from->end) {
    to->ended = true;
    input->cut = input->in_member;
  }
  input->in_member = result != 0;
  from->start = in.pos;
  to->end += out.pos;
  return PK_OK;
}

static pk_status read_bytes(pk_input *input, pk_window *to) {
  if (input->zstd != NULL) {
    return read_zstd(input, to);
  }
  return input->is_gzip ? read_inflated(input, to) : read_source(input, to);
}

static pk_status read_converted(pk_input *input, pk_window *to) {
  enum { LONGEST_CHARACTER = 4 };
  pk_window *from = &input->wide;
  if (from->end - from->start < LONGEST_CHARACTER && !from->ended) {
    return read_bytes(input, from);
  }
  PK_TRY(make_room(to));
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
  PK_TRY(make_room(&input->window));
  return pk_input_need(input, LONGEST_MAGIC);
}

pk_status pk_input_open(pk_input *input) {
  PK_TRY(make_room(&input->window));
  PK_TRY(pk_input_need(input, LONGEST_MAGIC));
  if (starts_with(input, "\x1f\x8b")) {
    if (inflateInit2(&input->inflater, MAX_WBITS + 16) != Z_OK) {
      return PK_NO_MEMORY;
    }
    input->is_gzip = true;
    PK_TRY(start_again(input, &input->zipped));
  } else if (starts_with(input, "\x28\xb5\x2f\xfd") || starts_with(input, PZSTD_MAGIC)) {
    input->zstd = ZSTD_createDStream();
    if (input->zstd == NULL) {
      return PK_NO_MEMORY;
    }
    PK_TRY(start_again(input, &input->zipped));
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
  if (input->is_gzip) {
    inflateEnd(&input->inflater);
  }
  if (input->is_utf16) {
    iconv_close(input->converter);
  }
  ZSTD_freeDStream(input->zstd);
  free(input->zipped.bytes);
  free(input->wide.bytes);
  free(input->window.bytes);
  *input = (pk_input){0};
}
