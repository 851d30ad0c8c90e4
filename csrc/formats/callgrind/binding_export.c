/* store:export_callgrind, which gives what writer.h writes a piece at a time. */
#include "bind/bind.h"
#include "formats/callgrind/writer.h"

static const char EXPORT[] = "profkit.core.CallgrindExport";

typedef struct {
  pk_export base;
  pk_callgrind_writer writer;
} export_object;

/* (whole costs, is every total an estimate, the words of comments) also gives the events' totals,
 * and whether calls are counted and estimated unless a comment says otherwise. */
static int new_export(lua_State *L) {
  bool is_estimated = lua_toboolean(L, 3);
  export_object *e = pk_new_export(L, EXPORT, sizeof *e);
  for (int i = 0; i < PK_COMMENT_WORDS; i++) {
    e->writer.words[i] = pk_export_text(L, &e->base, 4, i + 1);
  }
  lua_createtable(L, (int)e->base.count, 0);
  e->writer.g = (pk_callgrind_graph){.profile = pk_check_profile(L, 1),
                                     .events = e->base.costs,
                                     .waits = e->base.waits,
                                     .event_count = e->base.count,
                                     .is_estimated = is_estimated};
  pk_check_status(L, pk_callgrind_writer_start(&e->writer, &e->base.pool));
  e->base.is_started = true;
  for (size_t event = 0; event < e->base.count; event++) {
    lua_pushinteger(L, e->writer.totals[event]);
    lua_rawseti(L, -2, (lua_Integer)event + 1);
  }
  lua_pushboolean(L, e->writer.marks.are_counted);
  lua_pushboolean(L, e->writer.marks.are_estimated);
  return 4;
}

static int export_next_piece(lua_State *L) {
  export_object *e = pk_check_export(L, EXPORT);
  pk_check_status(L, pk_callgrind_write(&e->writer));
  return pk_push_piece(L, &e->writer.out.buffer);
}

static int export_release(lua_State *L) {
  export_object *e = pk_check_object(L, 1, EXPORT);
  pk_callgrind_writer_free(&e->writer);
  pk_pool_free(&e->base.pool);
  e->base.is_started = false;
  return 0;
}

void pk_open_callgrind_export(lua_State *L) {
  pk_define_type(L, PK_STORE, (const luaL_Reg[]){{"export_callgrind", new_export}, {NULL, NULL}},
                 NULL);
  pk_define_type(L, EXPORT, (const luaL_Reg[]){{"next_piece", export_next_piece}, {NULL, NULL}},
                 export_release);
}
