/* store:export_pprof, which gives what writer.h writes a piece at a time. */
#include "bind/bind.h"
#include "formats/pprof/writer.h"

static const char EXPORT[] = "profkit.core.PprofExport";

typedef struct {
  pk_export base;
  pk_pprof_writer writer;
} export_object;

static void release(export_object *e) {
  pk_pprof_writer_free(&e->writer);
  pk_pool_free(&e->base.pool);
  e->base.is_started = false;
}

/* (whole costs, encoded labels by the id of their set, the last string written, the export of the
 * store before or nil) closes that export, and goes on with its file. */
static int new_export(lua_State *L) {
  enum { LABELS = 3, STRING_COUNT, BEFORE };
  pk_id string_count = pk_optional_id(L, STRING_COUNT, INT32_MAX, "a count");
  export_object *before = lua_isnoneornil(L, BEFORE) ? NULL : pk_check_object(L, BEFORE, EXPORT);
  export_object *e = pk_new_export(L, EXPORT, sizeof *e);
  const pk_profile *profile = pk_check_profile(L, 1);
  pk_text *labels;
  pk_check_status(L, PK_TAKE(&e->base.pool, labels, profile->strings.count + 1));
  for (size_t id = 0; id <= profile->strings.count; id++) {
    labels[id] = pk_export_text(L, &e->base, LABELS, (lua_Integer)id);
  }
  e->writer = (pk_pprof_writer){.profile = profile,
                                .metrics = e->base.costs,
                                .metric_count = e->base.count,
                                .labels = labels,
                                .defined.profile.byte_limit = SIZE_MAX};
  if (before != NULL) {
    luaL_argcheck(L, before->base.is_started, BEFORE, "is closed");
    e->writer.defined = before->writer.defined;
    before->writer.defined = (pk_pprof_defined){0};
    release(before);
  }
  e->writer.defined.string_count = string_count;
  pk_check_status(L, pk_pprof_writer_start(&e->writer, &e->base.pool));
  e->base.is_started = true;
  return 1;
}

/* Also gives the last string written. */
static int export_next_piece(lua_State *L) {
  export_object *e = pk_check_export(L, EXPORT);
  pk_check_status(L, pk_pprof_write(&e->writer));
  bool has_piece = pk_push_piece(L, &e->writer.out.buffer);
  lua_pushinteger(L, e->writer.defined.string_count);
  return has_piece ? 2 : 0;
}

static int export_release(lua_State *L) {
  release(pk_check_object(L, 1, EXPORT));
  return 0;
}

void pk_open_pprof_export(lua_State *L) {
  pk_define_type(L, PK_STORE, (const luaL_Reg[]){{"export_pprof", new_export}, {NULL, NULL}}, NULL);
  pk_define_type(L, EXPORT, (const luaL_Reg[]){{"next_piece", export_next_piece}, {NULL, NULL}},
                 export_release);
}
