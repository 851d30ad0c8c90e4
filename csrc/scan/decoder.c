#include "scan/decoder.h"

#include <stdlib.h>
#include <zstd_errors.h>

/* Enough work to be worth a thread. */
enum { DECODED_BLOCK = 512 << 10 };

/* Members may follow one another, as `cat a.gz b.gz` leaves them, and zeros may pad them. */
static pk_status inflate_some(pk_decoder *d) {
  pk_window *from = &d->from, *to = &d->to;
  while (!d->in_member && from->start < from->end && from->bytes[from->start] == 0) {
    from->start++;
  }
  z_stream *stream = &d->inflater;
  stream->next_in = (Bytef *)from->bytes + from->start;
  stream->avail_in = (uInt)(from->end - from->start);
  stream->next_out = (Bytef *)to->bytes + to->end;
  stream->avail_out = (uInt)(DECODED_BLOCK - to->end);
  int result = inflate(stream, Z_NO_FLUSH);
  from->start = from->end - stream->avail_in;
  to->end = DECODED_BLOCK - stream->avail_out;
  switch (result) {
  case Z_OK:
    d->in_member = true;
    return PK_OK;
  case Z_STREAM_END:
    d->in_member = false;
    return inflateReset(stream) == Z_OK ? PK_OK : PK_BAD_GZIP;
  case Z_BUF_ERROR: /* it needs more */
    return PK_OK;
  default:
    return result == Z_MEM_ERROR ? PK_NO_MEMORY : PK_BAD_GZIP;
  }
}

static pk_status decompress_some(pk_decoder *d) {
  ZSTD_inBuffer in = {d->from.bytes, d->from.end, d->from.start};
  ZSTD_outBuffer out = {d->to.bytes, DECODED_BLOCK, d->to.end};
  size_t result = ZSTD_decompressStream(d->zstd, &out, &in);
  if (ZSTD_isError(result)) {
    return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? PK_NO_MEMORY : PK_BAD_ZSTD;
  }
  if (in.pos > d->from.start || out.pos > d->to.end) {
    d->in_member = result != 0;
  }
  d->from.start = in.pos;
  d->to.end = out.pos;
  return PK_OK;
}

void *pk_decode(void *decoder) {
  pk_decoder *d = decoder;
  d->to.end = 0;
  do {
    d->status = d->is_gzip ? inflate_some(d) : decompress_some(d);
  } while (d->status == PK_OK && d->to.end < DECODED_BLOCK && d->from.start < d->from.end);
  d->to.ended = d->from.ended && d->to.end < DECODED_BLOCK;
  return NULL;
}

pk_status pk_decoder_open(pk_decoder *decoder, bool is_gzip) {
  if (is_gzip) {
    decoder->is_gzip = inflateInit2(&decoder->inflater, MAX_WBITS + 16) == Z_OK;
  } else {
    decoder->zstd = ZSTD_createDStream();
  }
  PK_TRY(decoder->is_gzip || decoder->zstd != NULL ? PK_OK : PK_NO_MEMORY);
  decoder->to.bytes = malloc(DECODED_BLOCK);
  return decoder->to.bytes != NULL ? PK_OK : PK_NO_MEMORY;
}

void pk_decoder_close(pk_decoder *decoder) {
  if (decoder->is_gzip) {
    inflateEnd(&decoder->inflater);
  }
  ZSTD_freeDStream(decoder->zstd);
  free(decoder->from.bytes);
  free(decoder->to.bytes);
  *decoder = (pk_decoder){0};
}
