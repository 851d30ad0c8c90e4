/* A finished store's costs as whole numbers, and the fast paths that write them in a format. */
#include "bind/bind.h"
#include "formats/callgrind/writer.h"
#include "formats/pprof/writer.h"

static const char WHOLE[] = "profkit.core.WholeCosts", EXPORT[] = "profkit.core.Export";

/* It pins its store. */
typedef struct {
  const pk_profile *profile;
  pk_whole_costs costs;
  bool waits;
  int64_t rounded[];
} whole_object;

/* It pins its store and its list of whole costs, and uses one of the writers. */
typedef struct {
  pk_pool pool;
  pk_pprof_writer pprof;
  pk_callgrind_writer callgrind;
  bool is_started;
} export_object;

/* (metric) gives the sum of gains and losses alike, and whether any has a fraction. */
static int profile_size_of_costs(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  size_t metric = pk_check_id(L, 2, profile->metric_count, "a metric") - 1;
  bool has_fractions;
  lua_pushnumber(L, pk_size_of_costs(profile, metric, &has_fractions));
  lua_pushboolean(L, has_fractions);
  return 2;
}

/* (metric, the factor to round them with or nil if they are whole, waits) */
static int profile_whole_costs(lua_State *L) {
  size_t metric = pk_check_id(L, 2, pk_check_profile(L, 1)->metric_count, "a metric") - 1;
  pk_id factor = pk_optional_id(L, 3, INT32_MAX, "a factor");
  size_t count = factor != 0 ? pk_check_profile(L, 1)->samples.count + 1 : 0;
  bool waits = lua_toboolean(L, 4);
  pk_pool *scratch = pk_new_pool(L);
  whole_object *whole = pk_new_object(L, WHOLE, sizeof *whole + count * sizeof *whole->rounded, 1);
  whole->profile = pk_check_profile(L, 1);
  whole->costs = (pk_whole_costs){metric, 1, NULL};
  whole->waits = waits;
  if (factor != 0) {
    whole->costs = (pk_whole_costs){metric, factor, whole->rounded};
    pk_check_status(L, pk_round_costs(whole->profile, metric, factor, whole->rounded, scratch));
  }
  return 1;
}

const pk_whole_costs *pk_check_whole_costs(lua_State *L, int index, const pk_profile *profile) {
  const whole_object *whole = pk_check_object(L, index, WHOLE);
  if (whole->profile != profile) {
    pk_raise(L, "the whole costs are another profile's");
  }
  return &whole->costs;
}

/* Pushes an export of the store at index 1, for the list of whole costs at index 2. */
static export_object *new_export(lua_State *L, const pk_whole_costs **costs, const bool **waits,
                                 size_t *count) {
  luaL_checktype(L, 2, LUA_TTABLE);
  *count = lua_rawlen(L, 2);
  luaL_argcheck(L, *count > 0 && *count < INT32_MAX, 2, "is empty or too long");
  lua_createtable(L, (int)*count, 0); /* a copy, which no script can change */
  for (lua_Integer i = 1; i <= (lua_Integer)*count; i++) {
    lua_rawgeti(L, 2, i);
    lua_rawseti(L, -2, i);
  }
  lua_replace(L, 2);
  export_object *e = pk_new_object(L, EXPORT, sizeof *e, 2);
  pk_whole_costs *list;
  bool *waiting;
  pk_check_status(L, PK_TAKE(&e->pool, list, *count));
  pk_check_status(L, PK_TAKE(&e->pool, waiting, *count));
  for (size_t i = 0; i < *count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, (lua_Integer)i + 1);
    list[i] = *pk_check_whole_costs(L, -1, pk_check_profile(L, 1));
    waiting[i] = ((const whole_object *)lua_touserdata(L, -1))->waits;
  }
  *costs = list;
  *waits = waiting;
  return e;
}

/* (whole costs, encoded labels by the id of their set, the last string written) */
static int profile_export_pprof(lua_State *L) {
  enum { LABELS = 3, STRING_COUNT };
  luaL_checktype(L, LABELS, LUA_TTABLE);
  pk_pprof_writer w = {.string_count = pk_optional_id(L, STRING_COUNT, INT32_MAX, "a count")};
  const bool *waits;
  export_object *e = new_export(L, &w.metrics, &waits, &w.metric_count);
  w.profile = pk_check_profile(L, 1);
  pk_text *labels;
  pk_check_status(L, PK_TAKE(&e->pool, labels, w.profile->strings.count + 1));
  for (size_t id = 0; id <= w.profile->strings.count; id++, lua_pop(L, 1)) {
    labels[id] = (pk_text){"", 0};
    if (lua_rawgeti(L, LABELS, (lua_Integer)id) != LUA_TNIL) {
      pk_text text = pk_check_text(L, -1, "a set of labels");
      char *copy;
      pk_check_status(L, PK_TAKE(&e->pool, copy, text.size));
      labels[id] = (pk_text){memcpy(copy, text.bytes, text.size), text.size};
    }
  }
  w.labels = labels;
  e->pprof = w;
  pk_check_status(L, pk_pprof_writer_start(&e->pprof, &e->pool));
  e->is_started = true;
  return 1;
}

/* (whole costs, is every total an estimate) also gives the events' totals, and whether calls are
 * counted and estimated unless a comment says otherwise. */
static int profile_export_callgrind(lua_State *L) {
  pk_callgrind_graph g = {.is_estimated = lua_toboolean(L, 3)};
  export_object *e = new_export(L, &g.events, &g.waits, &g.event_count);
  lua_createtable(L, (int)g.event_count, 0);
  g.profile = pk_check_profile(L, 1);
  e->callgrind.g = g;
  pk_check_status(L, pk_callgrind_writer_start(&e->callgrind, &e->pool));
  e->is_started = true;
  for (size_t event = 0; event < g.event_count; event++) {
    lua_pushinteger(L, e->callgrind.totals[event]);
    lua_rawseti(L, -2, (lua_Integer)event + 1);
  }
  lua_pushboolean(L, e->callgrind.marks.are_counted);
  lua_pushboolean(L, e->callgrind.marks.are_estimated);
  return 4;
}

/* Gives the next piece of the file, or nothing at its end. */
static int export_next_piece(lua_State *L) {
  export_object *e = pk_check_object(L, 1, EXPORT);
  if (!e->is_started) {
    return pk_raise(L, "the export is closed");
  }
  lua_getiuservalue(L, 1, 2);
  pk_check_profile(L, -1);
  bool is_pprof = e->pprof.profile != NULL;
  pk_output *out = is_pprof ? &e->pprof.out : &e->callgrind.out;
  pk_check_status(L, is_pprof ? pk_pprof_write(&e->pprof) : pk_callgrind_write(&e->callgrind));
  pk_text piece = pk_output_text(out);
  out->buffer.size = 0;
  lua_pushlstring(L, piece.bytes, piece.size);
  return piece.size > 0;
}

static int export_release(lua_State *L) {
  export_object *e = pk_check_object(L, 1, EXPORT);
  pk_pprof_writer_free(&e->pprof);
  pk_callgrind_writer_free(&e->callgrind);
  pk_pool_free(&e->pool);
  e->is_started = false;
  return 0;
}

void pk_open_export(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"size_of_costs", profile_size_of_costs},
      {"whole_costs", profile_whole_costs},
      {"export_pprof", profile_export_pprof},
      {"export_callgrind", profile_export_callgrind},
      {NULL, NULL},
  };
  pk_define_type(L, PK_STORE, methods, NULL);
  pk_define_type(L, WHOLE, (const luaL_Reg[]){{NULL, NULL}}, NULL);
  pk_define_type(L, EXPORT, (const luaL_Reg[]){{"next_piece", export_next_piece}, {NULL, NULL}},
                 export_release);
}
