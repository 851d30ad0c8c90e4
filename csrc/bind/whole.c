/* A finished store's costs as whole numbers, for formats that have no fractions. */
#include "bind/bind.h"

static const char WHOLE[] = "profkit.core.WholeCosts";

/* It pins its store. */
typedef struct {
  const pk_profile *profile;
  pk_whole_costs costs;
  bool waits;
  int64_t rounded[];
} whole_object;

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

void *pk_new_export(lua_State *L, const char *type, size_t size) {
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_Unsigned count = lua_rawlen(L, 2);
  luaL_argcheck(L, count > 0 && count <= PK_MAX_METRICS, 2, "is empty or too long");
  lua_createtable(L, (int)count, 0); /* a copy, which no script can change */
  for (lua_Integer i = 1; i <= (lua_Integer)count; i++) {
    lua_rawgeti(L, 2, i);
    lua_rawseti(L, -2, i);
  }
  lua_replace(L, 2);
  pk_export *e = pk_new_object(L, type, size, 2);
  e->count = (size_t)count;
  for (size_t i = 0; i < e->count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, (lua_Integer)i + 1);
    e->costs[i] = *pk_check_whole_costs(L, -1, pk_check_profile(L, 1));
    e->waits[i] = ((const whole_object *)lua_touserdata(L, -1))->waits;
  }
  return e;
}

pk_text pk_export_text(lua_State *L, pk_export *e, int index, lua_Integer key) {
  luaL_checktype(L, index, LUA_TTABLE);
  pk_text text = {"", 0};
  if (lua_rawgeti(L, index, key) != LUA_TNIL) {
    text = pk_check_text(L, -1, "a text to export");
    char *copy;
    pk_check_status(L, PK_TAKE(&e->pool, copy, text.size));
    text.bytes = memcpy(copy, text.bytes, text.size);
  }
  lua_pop(L, 1);
  return text;
}

void *pk_check_export(lua_State *L, const char *type) {
  pk_export *e = pk_check_object(L, 1, type);
  luaL_argcheck(L, e->is_started, 1, "is closed");
  lua_getiuservalue(L, 1, 2);
  pk_check_profile(L, -1);
  return e;
}

int pk_push_piece(lua_State *L, pk_buffer *piece) {
  size_t size = piece->size;
  piece->size = 0;
  lua_pushlstring(L, piece->bytes, size);
  return size > 0;
}

void pk_open_whole_costs(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"size_of_costs", profile_size_of_costs},
      {"whole_costs", profile_whole_costs},
      {NULL, NULL},
  };
  pk_define_type(L, PK_STORE, methods, NULL);
  pk_define_type(L, WHOLE, (const luaL_Reg[]){{NULL, NULL}}, NULL);
}
