/* What lua/profkit/model/saved.lua needs: the sections of a store, zstd, and a checksum. */
#include <zlib.h>
#include <zstd.h>

#include "bind/bind.h"
#include "formats/profkit/sections.h"

static const char WRITER[] = "profkit.core.SectionWriter";

static pk_section check_section(lua_State *L, int index) {
  return (pk_section)(pk_check_id(L, index, PK_SECTION_COUNT, "a section") - 1);
}

static int writer_release(lua_State *L) {
  pk_section_writer_free(pk_check_object(L, 1, WRITER));
  return 0;
}

/* (store, section) gives its bytes. */
static int write_section(lua_State *L) {
  pk_section section = check_section(L, 2);
  pk_section_writer *writer = pk_new_object(L, WRITER, sizeof *writer, 0);
  lua_toclose(L, -1);
  pk_check_status(L, pk_section_write(writer, pk_check_profile(L, 1), section));
  lua_pushlstring(L, writer->section.bytes, writer->section.size);
  return 1;
}

/* (builder, section, bytes, shape) */
static int read_section(lua_State *L) {
  static const char *const shapes[] = {"stacks", "graph", "flat", NULL};
  pk_store *store = pk_check_builder(L, 1);
  store->profile.shape = (pk_shape)luaL_checkoption(L, 4, NULL, shapes);
  pk_note_status(
      L, store,
      pk_section_read(&store->profile, check_section(L, 2), pk_check_text(L, 3, "a section")));
  return 0;
}

/* (builder) says that the profile has spans, although their section is not read. */
static int mark_spans(lua_State *L) {
  pk_check_builder(L, 1)->profile.has_spans = true;
  return 0;
}

/* (bytes) */
static int compress_bytes(lua_State *L) {
  enum { LEVEL = 1 };
  pk_text from = pk_check_text(L, 1, "a section");
  luaL_Buffer buffer;
  size_t room = ZSTD_compressBound(from.size);
  size_t size =
      ZSTD_compress(luaL_buffinitsize(L, &buffer, room), room, from.bytes, from.size, LEVEL);
  pk_check_status(L, ZSTD_isError(size) ? PK_NO_MEMORY : PK_OK);
  luaL_pushresultsize(&buffer, size);
  return 1;
}

/* (bytes, the size that they must come to) */
static int decompress_bytes(lua_State *L) {
  pk_text from = pk_check_text(L, 1, "a section");
  size_t size = pk_check_limit(L, 2);
  pk_check_status(L,
                  ZSTD_getFrameContentSize(from.bytes, from.size) == size ? PK_OK : PK_BAD_SECTION);
  luaL_Buffer buffer;
  size_t found = ZSTD_decompress(luaL_buffinitsize(L, &buffer, size), size, from.bytes, from.size);
  pk_check_status(L, found == size ? PK_OK : PK_BAD_SECTION);
  luaL_pushresultsize(&buffer, size);
  return 1;
}

/* (bytes, the checksum of those before them) */
static int checksum(lua_State *L) {
  pk_text text = pk_check_text(L, 1, "a section");
  lua_pushinteger(L, (lua_Integer)crc32_z((uLong)luaL_checkinteger(L, 2), (const Bytef *)text.bytes,
                                          text.size));
  return 1;
}

void pk_open_saved(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"write_section", write_section},
      {"read_section", read_section},
      {"compress", compress_bytes},
      {"decompress", decompress_bytes},
      {"checksum", checksum},
      {"mark_spans", mark_spans},
      {NULL, NULL},
  };
  pk_define_type(L, WRITER, (const luaL_Reg[]){{NULL, NULL}}, writer_release);
  luaL_newlib(L, functions);
  lua_setfield(L, -2, "saved");
}
