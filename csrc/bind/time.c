/* The time log of a finished store. Times in Lua count from the log's start. */
#include "bind/column.h"
#include "core/column_reader.h"
#include "core/timeline.h"

int64_t pk_check_time(lua_State *L, int index, const char *what) {
  pk_number time = pk_check_number(L, index, what);
  if (pk_number_size(time) >= (double)PK_MAX_TIME) {
    pk_raise(L, "%s must be within 2^62 ns of 0", what);
  }
  return time.is_real ? llround(time.value.real) : time.value.integer;
}

int64_t pk_check_offset(lua_State *L, int index, const pk_time_log *log) {
  int64_t offset = luaL_checkinteger(L, index), most = log->end - log->start + 1;
  return log->start + (offset < 0 ? 0 : offset < most ? offset : most);
}

/* Gives the duration, or nothing. */
static int profile_duration(lua_State *L) {
  const pk_time_log *log = &pk_check_profile(L, 1)->log;
  lua_pushinteger(L, log->end - log->start);
  return log->has_time;
}

/* (metric, or 0 for calls) gives the columns of pk_read_events. */
static int profile_events(lua_State *L) {
  lua_settop(L, 2);
  pk_column *results = pk_new_results(L);
  const pk_profile *profile = pk_check_profile(L, 1);
  pk_id metric = pk_optional_id(L, 2, profile->metric_count, "a metric");
  pk_check_status(
      L, pk_read_events(results, &profile->log, metric > 0 ? PK_SELF(metric - 1) : PK_CALLS));
  return pk_push_results(L, results, PK_EVENT_COLUMNS);
}

/* Gives the columns of pk_read_spans. */
static int profile_spans(lua_State *L) {
  pk_column *results = pk_new_results(L);
  pk_check_status(L, pk_read_spans(results, pk_check_profile(L, 1)));
  return pk_push_results(L, results, PK_SPAN_COLUMNS);
}

/* Gives whether the file had spans, how many are kept and were dropped, and the duration from which
 * none was. */
static int profile_span_counts(lua_State *L) {
  const pk_profile *profile = pk_check_profile(L, 1);
  lua_pushboolean(L, profile->has_spans);
  lua_pushinteger(L, (lua_Integer)profile->spans.count);
  lua_pushinteger(L, profile->spans.dropped);
  lua_pushinteger(L, profile->spans.least);
  return 4;
}

/* (id) */
static int profile_arguments_at(lua_State *L) {
  const pk_strings *arguments = &pk_check_profile(L, 1)->spans.arguments;
  pk_text text = pk_strings_get(arguments, pk_check_id(L, 2, arguments->count, "arguments"));
  lua_pushlstring(L, text.bytes, text.size);
  return 1;
}

enum { METRIC = 2, EDGES, SERIES, SERIES_COUNT, KIND };

/* (metric, edges, series by function or by label set, how many series, what they are of) gives a
 * list of costs for each series, from 0, and whether they are estimates. */
static int profile_timeline(lua_State *L) {
  enum { SELF, TOTAL, LABELS, MAX_COSTS = 1 << 24 };
  int kind =
      luaL_checkoption(L, KIND, NULL, (const char *const[]){"self", "total", "labels", NULL});
  luaL_checktype(L, EDGES, LUA_TTABLE);
  luaL_checktype(L, SERIES, LUA_TTABLE);
  luaL_argcheck(L, lua_rawlen(L, EDGES) > 1, EDGES, "has no bucket");
  pk_pool *pool = pk_new_pool(L);
  const pk_profile *profile = pk_check_profile(L, 1);
  pk_timeline t = {.metric = pk_check_id(L, METRIC, profile->metric_count, "a metric") - 1,
                   .bucket_count = lua_rawlen(L, EDGES) - 1,
                   .series_count = pk_optional_id(L, SERIES_COUNT, INT32_MAX, "a count"),
                   .is_inclusive = kind == TOTAL};
  if (t.bucket_count > MAX_COSTS / (t.series_count + 1)) {
    return pk_raise(L, "over the limit of %d buckets in all series", MAX_COSTS);
  }
  size_t most = kind == LABELS ? profile->strings.count : profile->functions.count;
  int64_t *edges;
  pk_id *series;
  pk_check_status(L, PK_TAKE(pool, edges, t.bucket_count + 1));
  pk_check_status(L, PK_TAKE(pool, series, most + 1));
  pk_check_status(L, PK_TAKE(pool, t.costs, (t.series_count + 1) * t.bucket_count));
  for (size_t i = 0; i <= t.bucket_count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, EDGES, (lua_Integer)i + 1);
    edges[i] = pk_check_offset(L, -1, &profile->log);
  }
  for (lua_pushnil(L); lua_next(L, SERIES); lua_pop(L, 1)) {
    series[pk_optional_id(L, -2, most, "an id")] = pk_check_id(L, -1, t.series_count, "a series");
  }
  t.edges = edges;
  *(kind == LABELS ? &t.by_labels : &t.by_function) = series;
  pk_check_status(L, pk_timeline_fill(&t, profile, pool));
  lua_createtable(L, (int)t.series_count, 1);
  for (size_t s = 0; s <= t.series_count; s++) {
    lua_createtable(L, (int)t.bucket_count, 0);
    for (size_t b = 0; b < t.bucket_count; b++) {
      pk_push_number(L, t.costs[s * t.bucket_count + b]);
      lua_rawseti(L, -2, (lua_Integer)b + 1);
    }
    lua_rawseti(L, -2, (lua_Integer)s);
  }
  lua_pushboolean(L, t.is_estimate);
  return 2;
}

void pk_open_time(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"duration", profile_duration},
      {"events", profile_events},
      {"spans", profile_spans},
      {"span_counts", profile_span_counts},
      {"arguments_at", profile_arguments_at},
      {"timeline", profile_timeline},
      {NULL, NULL},
  };
  pk_define_type(L, PK_STORE, methods, NULL);
}
