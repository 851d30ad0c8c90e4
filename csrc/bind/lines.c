/* The figures of a finished store's source lines. */
#include "core/lines.h"
#include "bind/column.h"

static const char LINES[] = "profkit.core.Lines";

static int lines_release(lua_State *L) {
  pk_table_free(&((pk_lines *)pk_check_object(L, 1, LINES))->rows);
  return 0;
}

/* (metric, set of wanted functions or nil, graph or nil, are calls, limit) gives how many there are
 * without the limit, the self cost with no line, and then the columns of pk_lines_list. */
static int profile_lines(lua_State *L) {
  enum { METRIC = 2, WANTED, GRAPH, ARE_CALLS, LIMIT };
  lua_settop(L, LIMIT);
  pk_pool *pool = pk_new_pool(L);
  pk_lines *lines = pk_new_object(L, LINES, sizeof *lines, 0);
  lua_toclose(L, -1);
  pk_column *results = pk_new_results(L);
  const pk_profile *profile = pk_check_profile(L, 1);
  lines->metric = pk_check_id(L, METRIC, profile->metric_count, "a metric") - 1;
  lines->graph = lua_isnil(L, GRAPH) ? NULL : pk_check_graph_of(L, GRAPH, profile);
  bool picks = lua_istable(L, WANTED), *wanted;
  pk_check_status(L, PK_TAKE(pool, wanted, profile->functions.count + 1));
  for (pk_id f = 1; f <= profile->functions.count; f++, lua_pop(L, picks)) {
    wanted[f] = !picks || lua_rawgeti(L, WANTED, f) != LUA_TNIL;
  }
  lines->wanted = wanted;
  lines->only_calls = lua_toboolean(L, ARE_CALLS);
  size_t all, limit = pk_optional_id(L, LIMIT, INT32_MAX, "the limit");
  pk_check_status(L, pk_lines_fill(lines, profile, pool));
  pk_check_status(L, pk_lines_list(results, &all, lines, profile, limit, pool));
  lua_pushinteger(L, (lua_Integer)all);
  pk_push_number(L, lines->unplaced);
  return 2 + pk_push_results(L, results, PK_LISTED_COLUMNS);
}

/* Gives whether any sample has a line, and whether any call has. */
static int profile_has_lines(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  bool has_own = false, has_calls = profile->call_locations != NULL;
  for (pk_id id = 1; id <= profile->samples.count && !has_own; id++) {
    has_own = pk_sample_at(profile, id).line != 0;
  }
  for (pk_id id = 1; profile->node_locations != NULL && id <= profile->nodes.count && !has_calls;
       id++) {
    has_calls = profile->node_locations[pk_node_at(profile, id).parent] != 0;
  }
  lua_pushboolean(L, has_own);
  lua_pushboolean(L, has_calls);
  return 2;
}

/* Gives function, line and file, or nothing past the last. */
static int profile_location_at(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  pk_id id = pk_check_id(L, 2, INT32_MAX, "a location");
  if (id > profile->locations.count) {
    return 0;
  }
  pk_location at = pk_location_at(profile, id);
  lua_pushinteger(L, at.function);
  lua_pushinteger(L, at.line);
  pk_push_string(L, profile, pk_location_file(profile, at));
  return 3;
}

/* (node) gives its line and that line's file, and its parent. */
static int profile_node_at(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  pk_id node = pk_check_id(L, 2, profile->nodes.count, "a node");
  pk_location at = pk_node_location(profile, node);
  pk_push_optional(L, at.line);
  pk_push_string(L, profile, pk_location_file(profile, at));
  lua_pushinteger(L, pk_node_at(profile, node).parent);
  return 3;
}

void pk_open_lines(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"lines", profile_lines},
      {"has_lines", profile_has_lines},
      {"location_at", profile_location_at},
      {"node_at", profile_node_at},
      {NULL, NULL},
  };
  pk_define_type(L, PK_STORE, methods, NULL);
  pk_define_type(L, LINES, (const luaL_Reg[]){{NULL, NULL}}, lines_release);
}
