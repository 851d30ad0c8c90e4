/* Writes gzip, a piece at a time. */
#include "bind/bind.h"

static const char DEFLATER[] = "profkit.core.Deflater";

/* The pieces of a profile are many and alike: more effort takes far longer and saves little. */
enum { LEVEL = Z_BEST_SPEED, GZIP_WRAPPER = 16, MEMORY_LEVEL = 8, BLOCK = 16 << 10 };

static int new_deflater(lua_State *L) {
  z_stream *stream = pk_new_object(L, DEFLATER, sizeof *stream, 0);
  int result = deflateInit2(stream, LEVEL, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
                            Z_DEFAULT_STRATEGY);
  pk_check_status(L, result == Z_OK ? PK_OK : PK_NO_MEMORY);
  return 1;
}

/* (bytes, is last) gives the compressed bytes that are ready. */
static int deflater_write(lua_State *L) {
  z_stream *stream = pk_check_object(L, 1, DEFLATER);
  pk_text left = pk_check_text(L, 2, "what is written");
  bool is_last = lua_toboolean(L, 3);
  luaL_Buffer output;
  luaL_buffinit(L, &output);
  do {
    stream->next_out = (Bytef *)luaL_prepbuffsize(&output, BLOCK);
    stream->avail_out = BLOCK;
    stream->next_in = (Bytef *)left.bytes;
    uInt offered = stream->avail_in = left.size < BLOCK ? (uInt)left.size : BLOCK;
    int result = deflate(stream, is_last && offered == left.size ? Z_FINISH : Z_NO_FLUSH);
    if (result == Z_STREAM_ERROR || (result == Z_BUF_ERROR && offered > 0)) {
      return pk_raise(L, "the gzip stream is closed");
    }
    size_t taken = offered - stream->avail_in;
    left = (pk_text){left.bytes + taken, left.size - taken};
    luaL_addsize(&output, BLOCK - stream->avail_out);
  } while (left.size > 0 || stream->avail_out == 0);
  luaL_pushresult(&output);
  return 1;
}

static int deflater_release(lua_State *L) {
  deflateEnd(pk_check_object(L, 1, DEFLATER)); /* harmless if it was never open, or is no longer */
  return 0;
}

void pk_open_gzip(lua_State *L) {
  static const luaL_Reg methods[] = {{"write", deflater_write}, {NULL, NULL}};
  pk_define_type(L, DEFLATER, methods, deflater_release);
  lua_pushcfunction(L, new_deflater);
  lua_setfield(L, -2, "deflater");
}
