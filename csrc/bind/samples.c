/* The samples and nodes of a finished store: one by one, or as columns. */
#include "bind/column.h"
#include "core/column_reader.h"
#include "core/sample_order.h"

typedef struct {
  size_t metric, at;
  const pk_whole_costs *whole; /* or NULL */
  bool is_sorted;
  pk_id samples[]; /* if it is */
} cursor;

/* (list) gives the next sample's node, function, cost, line, file, labels and calls. A list gets
 * the cost in every metric. Its upvalues are the store, a cursor and its whole costs. */
static int next_sample(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, lua_upvalueindex(1));
  cursor *c = lua_touserdata(L, lua_upvalueindex(2));
  bool all_metrics = lua_istable(L, 1);
  if (c->at == profile->samples.count) {
    return 0;
  }
  pk_id id = c->is_sorted ? c->samples[c->at] : (pk_id)c->at + 1;
  c->at++;
  for (size_t metric = 0; all_metrics && metric < profile->metric_count; metric++) {
    pk_push_number(L, pk_table_get(&profile->samples, id, PK_SELF(metric)));
    lua_rawseti(L, 1, (lua_Integer)metric + 1);
  }
  pk_sample sample = pk_sample_at(profile, id);
  lua_pushinteger(L, sample.node);
  lua_pushinteger(L, pk_sample_function(profile, id));
  pk_push_number(L, c->whole != NULL ? pk_integer(pk_whole_cost(profile, c->whole, id))
                                     : pk_table_get(&profile->samples, id, PK_SELF(c->metric)));
  pk_push_optional(L, sample.line);
  lua_pushinteger(L, sample.file);
  lua_pushinteger(L, sample.labels);
  pk_push_number(L, pk_table_get(&profile->samples, id, PK_CALLS));
  return 7;
}

/* (metric, order, whole costs or nil) gives an iterator. With no order, the samples come as they
 * were added. */
static int profile_samples(lua_State *L) {
  static const char *const orders[] = {"stack", "function", NULL};
  lua_settop(L, 4);
  const pk_whole_costs *whole =
      lua_isnil(L, 4) ? NULL : pk_check_whole_costs(L, 4, pk_check_profile(L, 1));
  bool is_sorted = !lua_isnoneornil(L, 3);
  pk_sample_order order = (pk_sample_order)luaL_checkoption(L, 3, orders[0], orders);
  size_t metric = pk_check_id(L, 2, pk_check_profile(L, 1)->metric_count, "a metric") - 1;
  size_t count = is_sorted ? pk_check_profile(L, 1)->samples.count : 0;
  pk_pool *scratch = pk_new_pool(L);
  lua_pushvalue(L, 1);
  cursor *c = lua_newuserdatauv(L, sizeof *c + count * sizeof *c->samples, 0);
  *c = (cursor){metric, 0, whole, is_sorted};
  const pk_profile *profile = pk_check_profile(L, 1); /* again: a finalizer may have run */
  pk_check_status(L, is_sorted ? pk_sort_samples(profile, order, c->samples, scratch) : PK_OK);
  lua_pushvalue(L, 4);
  lua_pushcclosure(L, next_sample, 3);
  return 1;
}

/* (field) */
static int profile_field(lua_State *L) {
  static const char *const fields[] = {"nodes.parent",
                                       "nodes.fn",
                                       "nodes.line",
                                       "nodes.file",
                                       "nodes.depth",
                                       "samples.node",
                                       "samples.fn",
                                       "samples.line",
                                       "samples.file",
                                       "samples.labels",
                                       "samples.calls",
                                       "samples.instruction",
                                       NULL};
  pk_field field = (pk_field)luaL_checkoption(L, 2, NULL, fields);
  pk_column *result = pk_new_column(L);
  pk_keep_column(L, -1, pk_read_field(result, pk_check_profile(L, 1), field));
  return 1;
}

/* (metric, whole costs or nil) */
static int profile_costs(lua_State *L) {
  lua_settop(L, 3);
  pk_column *result = pk_new_column(L);
  const pk_profile *profile = pk_check_profile(L, 1);
  size_t metric = pk_check_id(L, 2, profile->metric_count, "a metric") - 1;
  const pk_whole_costs *whole = lua_isnil(L, 3) ? NULL : pk_check_whole_costs(L, 3, profile);
  pk_keep_column(L, -1, pk_read_costs(result, profile, metric, whole));
  return 1;
}

void pk_open_samples(lua_State *L) {
  static const luaL_Reg methods[] = {{"samples", profile_samples},
                                     {"field", profile_field},
                                     {"costs", profile_costs},
                                     {NULL, NULL}};
  pk_define_type(L, PK_STORE, methods, NULL);
}
