/* Writes gzip, a piece at a time. Each is compressed while the caller makes the next. */
#include <stdlib.h>

#include "bind/bind.h"
#include "core/job.h"
#include "scan/buffer.h"

static const char DEFLATER[] = "profkit.core.Deflater";

/* The pieces of a profile are many and alike: more effort takes far longer and saves little. */
enum { LEVEL = Z_BEST_SPEED, GZIP_WRAPPER = 16, MEMORY_LEVEL = 8, BLOCK = 64 << 10 };

typedef struct {
  z_stream stream;
  pk_job job;
  pk_buffer from, to;
  bool is_open, is_last;
  pk_status status;
} deflater;

static int new_deflater(lua_State *L) {
  deflater *d = pk_new_object(L, DEFLATER, sizeof *d, 0);
  d->is_open = deflateInit2(&d->stream, LEVEL, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
                            Z_DEFAULT_STRATEGY) == Z_OK;
  pk_check_status(L, d->is_open ? PK_OK : PK_NO_MEMORY);
  return 1;
}

static pk_status compress_all(deflater *d) {
  z_stream *stream = &d->stream;
  size_t taken = 0;
  do {
    PK_TRY(PK_RESERVE(d->to.bytes, d->to.capacity, d->to.size + BLOCK));
    size_t left = d->from.size - taken;
    stream->next_out = (Bytef *)d->to.bytes + d->to.size;
    stream->avail_out = BLOCK;
    stream->next_in = (Bytef *)d->from.bytes + taken;
    uInt offered = stream->avail_in = left < BLOCK ? (uInt)left : BLOCK;
    deflate(stream, d->is_last && offered == left ? Z_FINISH : Z_NO_FLUSH);
    taken += offered - stream->avail_in;
    d->to.size += BLOCK - stream->avail_out;
  } while (taken < d->from.size || stream->avail_out == 0);
  return PK_OK;
}

static void *compress_piece(void *data) {
  deflater *d = data;
  d->status = compress_all(d);
  return NULL;
}

static deflater *check_deflater(lua_State *L) {
  deflater *d = pk_check_object(L, 1, DEFLATER);
  pk_job_wait(&d->job);
  if (!d->is_open || d->is_last) {
    pk_raise(L, "the gzip stream is closed");
  }
  pk_check_status(L, d->status);
  return d;
}

/* (bytes, is last) gives the compressed bytes that are ready. */
static int deflater_write(lua_State *L) {
  pk_text piece = pk_check_text(L, 2, "what is written");
  deflater *d = check_deflater(L);
  d->from.size = 0;
  pk_check_status(L, pk_buffer_add(&d->from, piece));
  d->is_last = lua_toboolean(L, 3);
  pk_check_status(L, d->is_last ? compress_all(d) : PK_OK);
  pk_text ready = pk_buffer_text(&d->to, 0, d->to.size);
  d->to.size = 0;
  lua_pushlstring(L, ready.bytes, ready.size);
  if (d->is_open && !d->is_last && !d->job.is_running) { /* a finalizer may have run */
    pk_job_start(&d->job, compress_piece, d);
  }
  return 1;
}

static int deflater_release(lua_State *L) {
  deflater *d = pk_check_object(L, 1, DEFLATER);
  pk_job_wait(&d->job);
  deflateEnd(&d->stream); /* harmless if it was never open, or is no longer */
  free(d->from.bytes);
  free(d->to.bytes);
  *d = (deflater){0};
  return 0;
}

void pk_open_gzip(lua_State *L) {
  static const luaL_Reg methods[] = {{"write", deflater_write}, {NULL, NULL}};
  pk_define_type(L, DEFLATER, methods, deflater_release);
  lua_pushcfunction(L, new_deflater);
  lua_setfield(L, -2, "deflater");
}
