/* Undoes gzip or zstd, from one window into another. It reads no file, so it can run as a job. */
#ifndef PK_DECODER_H
#define PK_DECODER_H

#include <stdbool.h>
#include <zlib.h>
#include <zstd.h>

#include "core/memory.h"

/* The bytes from `start` up to `end` are unread. */
typedef struct {
  char *bytes;
  size_t start, end, capacity;
  bool ended; /* no more will come */
} pk_window;

/* Starts zeroed. Must not move once opened. */
typedef struct {
  bool is_gzip;
  z_stream inflater;
  ZSTD_DStream *zstd; /* NULL unless the source is zstd */
  pk_window from, to;
  bool in_member; /* at the end: the data stopped short */
  pk_status status;
} pk_decoder;

/* The decoder must be closed whether or not this succeeds. */
pk_status pk_decoder_open(pk_decoder *decoder, bool is_gzip);
void pk_decoder_close(pk_decoder *decoder);

/* Fills `to` anew, until it is full or `from` is used up. It is a job's work, on a pk_decoder. */
void *pk_decode(void *decoder);

#endif
