/* Spans of time, to be nested into a builder's stacks. */
#include "scan/spans.h"
#include "bind/column.h"
#include "core/column_writer.h"

static const char SPANS[] = "profkit.core.Spans";

/* (input, builder, nanoseconds in a unit of time) */
static int new_spans(lua_State *L) {
  lua_settop(L, 3);
  luaL_argcheck(L, pk_check_builder(L, 2)->profile.metric_count > 0, 2, "has no metric");
  pk_spans *spans = pk_new_object(L, SPANS, sizeof *spans, 2);
  spans->has_details = !pk_check_builder(L, 2)->profile.skips_spans;
  spans->nanoseconds = pk_optional_id(L, 3, INT32_MAX, "a unit");
  return 1;
}

static pk_track *check_track(lua_State *L, pk_spans *spans) {
  return &spans->tracks[pk_check_id(L, 2, spans->track_count, "a track") - 1];
}

static int spans_add_track(lua_State *L) {
  pk_spans *spans = pk_check_object(L, 1, SPANS);
  pk_check_status(L, pk_spans_add_track(spans));
  lua_pushinteger(L, (lua_Integer)spans->track_count);
  return 1;
}

static bool is_within(pk_number time, int64_t least, int64_t most) {
  return !time.is_real && time.value.integer >= least && time.value.integer <= most;
}

/* (tracks, functions, times, durations, edges, arguments, the list of texts that those are places
 * in). All but the last are a column or one value. An edge is 1 where a span begins, -1 where one
 * ends, and none for a whole span. Cells with no track are passed over.
 */
static int spans_add(lua_State *L) {
  pk_spans *spans = pk_check_object(L, 1, SPANS);
  const pk_profile *profile = &pk_scanner_builder(L)->profile;
  size_t count = SIZE_MAX;
  pk_operand tracks = pk_check_operand(L, 2, &count, "a track"),
             functions = pk_check_operand(L, 3, &count, "a frame");
  pk_operand times = pk_check_operand(L, 4, &count, "a time"),
             durations = pk_check_operand(L, 5, &count, "a duration");
  pk_operand edges = pk_check_operand(L, 6, &count, "an edge");
  pk_operand arguments = pk_check_operand(L, 7, &count, "the arguments");
  for (size_t i = 0; i < (count != SIZE_MAX ? count : 1); i++) {
    pk_id track, function;
    pk_number time, duration, edge;
    if (!pk_operand_id(&tracks, i, spans->track_count, &track) ||
        (track == 0 && count == SIZE_MAX)) {
      return pk_raise(L, "a track must be one that spans:track gave");
    }
    if (track == 0) {
      continue;
    }
    bool is_mark = pk_operand_at(&edges, i, &edge), is_end = pk_number_real(edge) < 0;
    bool has_end = !is_mark && pk_operand_at(&durations, i, &duration);
    bool has_frame =
        pk_operand_frame(&functions, i, profile, &function) && (function != 0 || is_end);
    pk_check_status(L, has_frame ? PK_OK : PK_BAD_HANDLE);
    if (!pk_operand_at(&times, i, &time) || !is_within(time, -PK_MAX_TIME, PK_MAX_TIME) ||
        (has_end && !is_within(duration, 0, PK_MAX_TIME - time.value.integer))) {
      return pk_raise(L,
                      "a time must be a whole number within 2^62 of 0, and a duration 0 or more");
    }
    pk_pending_span span = {.start = time.value.integer, .function = function, .is_end = is_end};
    span.end = has_end ? span.start + duration.value.integer : PK_UNCLOSED;
    pk_track *to = &spans->tracks[track - 1];
    pk_check_status(L, pk_spans_add(spans, is_mark ? &to->marks : &to->whole, span,
                                    pk_check_arguments(L, 8, &arguments, i), profile->byte_limit));
  }
  return 0;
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
      {"add_track", spans_add_track}, {"add", spans_add}, {"nest", spans_nest},
      {"faults", spans_faults},       {NULL, NULL},
  };
  pk_define_type(L, SPANS, methods, spans_release);
  lua_pushcfunction(L, new_spans);
  lua_setfield(L, -2, "spans");
}
