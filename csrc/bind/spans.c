/* Spans of time, to be nested into a builder's stacks. */
#include "scan/spans.h"
#include "bind/bind.h"

static const char SPANS[] = "profkit.core.Spans";

/* (input, builder, nanoseconds in a unit of time) */
static int new_spans(lua_State *L) {
  lua_settop(L, 3);
  luaL_argcheck(L, pk_check_builder(L, 2)->profile.metric_count > 0, 2, "has no metric");
  pk_spans *spans = pk_new_object(L, SPANS, sizeof *spans, 2);
  spans->nanoseconds = pk_optional_id(L, 3, INT32_MAX, "a unit");
  return 1;
}

static pk_track *check_track(lua_State *L, pk_spans *spans) {
  return &spans->tracks[pk_check_id(L, 2, spans->track_count, "a track") - 1];
}

static int64_t check_time(lua_State *L, int index, int64_t least, int64_t most) {
  pk_number time = pk_check_number(L, index, "a time");
  if (time.is_real || time.value.integer < least || time.value.integer > most) {
    pk_raise(L, "a time must be a whole number within 2^62 of 0, and a duration 0 or more");
  }
  return time.value.integer;
}

static int spans_add_track(lua_State *L) {
  pk_spans *spans = pk_check_object(L, 1, SPANS);
  pk_check_status(L, pk_spans_add_track(spans));
  lua_pushinteger(L, (lua_Integer)spans->track_count);
  return 1;
}

static int add(lua_State *L, bool is_mark, bool is_end) {
  pk_spans *spans = pk_check_object(L, 1, SPANS);
  const pk_profile *profile = &pk_scanner_builder(L)->profile;
  pk_span span = {
      .start = check_time(L, 4, -PK_MAX_TIME, PK_MAX_TIME), .end = PK_UNCLOSED, .is_end = is_end};
  if (!is_end || !lua_isnil(L, 3)) {
    span.function = pk_check_frame(L, 3, profile);
  }
  if (!is_mark && !lua_isnoneornil(L, 5)) {
    span.end = span.start + check_time(L, 5, 0, PK_MAX_TIME - span.start);
  }
  pk_track *track = check_track(L, spans);
  pk_check_status(
      L, pk_spans_add(spans, is_mark ? &track->marks : &track->whole, span, profile->byte_limit));
  return 0;
}

/* (track, function, start, duration or nil) */
static int spans_add(lua_State *L) {
  return add(L, false, false);
}

/* (track, function (optional in an end), time, whether it is an end) */
static int spans_mark(lua_State *L) {
  return add(L, true, lua_toboolean(L, 5));
}

/* (track, labels) */
static int spans_nest(lua_State *L) {
  pk_spans *spans = pk_check_object(L, 1, SPANS);
  pk_store *store = pk_scanner_builder(L);
  pk_id labels = pk_optional_id(L, 3, store->profile.strings.count, "a handle of labels");
  pk_note_status(L, store, pk_spans_nest(spans, check_track(L, spans), &store->profile, labels));
  return 0;
}

/* Gives the counts of stray ends, unclosed spans and overlapping ones, the time cut, and the count
 * of misnamed ends. */
static int spans_faults(lua_State *L) {
  const pk_spans *spans = pk_check_object(L, 1, SPANS);
  lua_pushinteger(L, spans->faults.stray);
  lua_pushinteger(L, spans->faults.unclosed);
  lua_pushinteger(L, spans->faults.overlapping);
  pk_push_number(L, spans->faults.cut);
  lua_pushinteger(L, spans->faults.misnamed);
  return 5;
}

static int spans_release(lua_State *L) {
  pk_spans_free(pk_check_object(L, 1, SPANS));
  return 0;
}

void pk_open_spans(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"add_track", spans_add_track}, {"add", spans_add},       {"mark", spans_mark},
      {"nest", spans_nest},           {"faults", spans_faults}, {NULL, NULL},
  };
  pk_define_type(L, SPANS, methods, spans_release);
  lua_pushcfunction(L, new_spans);
  lua_setfield(L, -2, "spans");
}
