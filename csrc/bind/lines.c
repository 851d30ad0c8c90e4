/* The figures of a finished store's source lines. */
#include <stdlib.h>

#include "bind/bind.h"
#include "core/lines.h"

static const char LINES[] = "profkit.core.Lines";

static int lines_release(lua_State *L) {
  pk_table_free(&((pk_lines *)pk_check_object(L, 1, LINES))->rows);
  return 0;
}

typedef struct {
  pk_number self, total;
  pk_id row;
} ranked;

static int hottest_first(const void *left, const void *right) {
  const ranked *a = left, *b = right;
  int order = pk_number_compare(b->self, a->self);
  order = order != 0 ? order : pk_number_compare(b->total, a->total);
  return order != 0 ? order : (a->row > b->row) - (a->row < b->row);
}

enum { METRIC = 2, RECORDS, WANTED, GRAPH, ARE_CALLS, LIMIT };
enum { FN, FILE_NAME, LINE, CALLEE, SELF, TOTAL, CALLS, ESTIMATED, LISTS };

/* Sets place `i` of the lists on top of the stack. */
static void put_row(lua_State *L, const pk_profile *profile, const pk_table *rows, ranked r,
                    lua_Integer i) {
  int first = lua_gettop(L) - LISTS + 1;
  pk_line key = ((const pk_line *)rows->keys)[r.row];
  lua_rawgeti(L, RECORDS, key.at.function);
  if (key.at.file != 0) {
    pk_push_string(L, profile, key.at.file);
  } else if (lua_istable(L, -1)) { /* the record has the string already */
    lua_pushliteral(L, "file");
    lua_rawget(L, -2);
  } else {
    lua_pushnil(L);
  }
  lua_pushinteger(L, key.at.line);
  lua_rawgeti(L, RECORDS, key.callee);
  pk_push_number(L, r.self);
  pk_push_number(L, r.total);
  if (pk_number_is_zero(pk_table_get(rows, r.row, PK_LINE_IS_COUNTED))) {
    lua_pushnil(L);
  } else {
    pk_push_number(L, pk_table_get(rows, r.row, PK_LINE_CALLS));
  }
  if (pk_number_is_zero(pk_table_get(rows, r.row, PK_LINE_IS_ESTIMATE))) {
    lua_pushnil(L);
  } else {
    lua_pushboolean(L, true);
  }
  for (int list = LISTS - 1; list >= 0; list--) {
    lua_rawseti(L, first + list, i);
  }
}

/* Lists the calls in order of arrival, or the lines that have a cost, hottest first. `order` has
 * room for twice `limit`, and one more. Gives how many there are in all. */
static size_t list_rows(const pk_lines *lines, ranked *order, size_t limit) {
  const pk_table *rows = &lines->rows;
  size_t count = 0, all = 0;
  for (pk_id row = 1; row <= rows->count; row++) {
    ranked r = {pk_table_get(rows, row, PK_LINE_SELF), pk_table_get(rows, row, PK_LINE_TOTAL), row};
    bool is_call = ((const pk_line *)rows->keys)[row].callee != 0;
    if (!lines->only_calls &&
        (is_call || (pk_number_is_zero(r.self) && pk_number_is_zero(r.total)))) {
      continue;
    }
    bool is_outranked = all++ > count && hottest_first(&r, &order[limit - 1]) > 0;
    order[count] = r;
    count += !is_outranked;
    if (count > 2 * limit) {
      qsort(order, count, sizeof *order, hottest_first);
      count = limit;
    }
  }
  qsort(order, lines->only_calls ? 0 : count, sizeof *order, hottest_first);
  return all;
}

/* (metric, records by function, set of wanted functions or nil, graph or nil, are calls, limit)
 * gives how many are listed, how many there are, the self cost with no line, and then lists: see
 * the enum. */
static int profile_lines(lua_State *L) {
  lua_settop(L, LIMIT);
  luaL_checktype(L, RECORDS, LUA_TTABLE);
  bool are_calls = lua_toboolean(L, ARE_CALLS), *wanted;
  pk_pool *pool = pk_new_pool(L);
  pk_lines *lines = pk_new_object(L, LINES, sizeof *lines, 0);
  lua_toclose(L, -1);
  const pk_profile *profile = pk_check_profile(L, 1);
  lines->metric = pk_check_id(L, METRIC, profile->metric_count, "a metric") - 1;
  lines->graph = lua_isnil(L, GRAPH) ? NULL : pk_check_graph_of(L, GRAPH, profile);
  pk_check_status(L, PK_TAKE(pool, wanted, profile->functions.count + 1));
  bool picks = lua_istable(L, WANTED);
  for (pk_id f = 1; f <= profile->functions.count; f++, lua_pop(L, picks)) {
    wanted[f] = !picks || lua_rawgeti(L, WANTED, f) != LUA_TNIL;
  }
  lines->wanted = wanted;
  lines->only_calls = are_calls;
  pk_check_status(L, pk_lines_fill(lines, profile, pool));
  const pk_table *rows = &lines->rows;
  ranked *order;
  size_t limit = are_calls ? 0 : pk_optional_id(L, LIMIT, INT32_MAX, "the limit");
  limit = limit != 0 && limit < rows->count ? limit : rows->count;
  pk_check_status(L, PK_TAKE(pool, order, 2 * limit + 1));
  size_t all = list_rows(lines, order, limit), count = all < limit ? all : limit;
  pk_check_room(L, 2 * LISTS + 3);
  lua_pushinteger(L, (lua_Integer)count);
  lua_pushinteger(L, (lua_Integer)all);
  pk_push_number(L, lines->unplaced);
  for (int list = 0; list < LISTS; list++) {
    bool is_full = list != ESTIMATED && (are_calls || (list != CALLEE && list != CALLS));
    lua_createtable(L, is_full ? (int)count : 0, 0);
  }
  for (size_t i = 0; i < count; i++) {
    put_row(L, pk_check_profile(L, 1), rows, order[i], (lua_Integer)i + 1);
  }
  return 3 + LISTS;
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
