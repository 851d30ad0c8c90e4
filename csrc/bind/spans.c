/* Spans of time, to be nested into a builder's stacks. */
#include "scan/spans.h"
#include "bind/column.h"
#include "bind/json_texts.h"
#include "core/column_writer.h"

static const char SPANS[] = "profkit.core.Spans";

/* (input, builder, nanoseconds in a unit of time) */
static int new_spans(lua_State *L) {
  lua_settop(L, 3);
  luaL_argcheck(L, pk_check_builder(L, 2)->profile.metric_count > 0, 2, "has no metric");
  pk_spans *spans = pk_new_object(L, SPANS, sizeof *spans, 2);
  spans->nanoseconds = pk_optional_id(L, 3, INT32_MAX, "a unit");
  return 1;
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

/* `texts` is the strings of the object at `index`, or NULL if a list is there. */
static pk_text arguments_at(lua_State *L, int index, const pk_strings *texts,
                            const pk_operand *places, size_t cell) {
  pk_id place;
  if (texts == NULL) {
    return pk_check_arguments(L, index, places, cell);
  }
  pk_check_status(L, pk_operand_id(places, cell, texts->count, &place) ? PK_OK : PK_BAD_PLACE);
  return pk_strings_get(texts, place);
}

/* (tracks, functions, times, durations, edges, keys, arguments, the texts that those are places
 * in). All but the last are a column or one value. An edge is 1 where a span begins, -1 where one
 * ends, and none for a whole span. A cell with a key is an async mark, whose edge is a
 * pk_async_edge. Cells with no track are passed over.
 */
static int spans_add(lua_State *L) {
  enum { TEXTS = 9 };
  lua_settop(L, TEXTS);
  pk_spans *spans = pk_check_object(L, 1, SPANS);
  pk_profile *profile = &pk_scanner_builder(L)->profile;
  size_t count = SIZE_MAX;
  pk_operand tracks = pk_check_operand(L, 2, &count, "a track"),
             functions = pk_check_operand(L, 3, &count, "a frame");
  pk_operand times = pk_check_operand(L, 4, &count, "a time"),
             durations = pk_check_operand(L, 5, &count, "a duration");
  pk_operand edges = pk_check_operand(L, 6, &count, "an edge"),
             keys = pk_check_operand(L, 7, &count, "a key");
  pk_operand arguments = pk_check_operand(L, 8, &count, "the arguments");
  const pk_strings *texts = pk_test_texts(L, TEXTS);
  for (size_t i = 0; i < (count != SIZE_MAX ? count : 1); i++) {
    pk_id track, function;
    pk_number time, duration, edge, key;
    if (!pk_operand_id(&tracks, i, spans->track_count, &track) ||
        (track == 0 && count == SIZE_MAX)) {
      return pk_raise(L, "a track must be one that spans:track gave");
    }
    if (track == 0) {
      continue;
    }
    bool is_mark = pk_operand_at(&edges, i, &edge), is_async = pk_operand_at(&keys, i, &key);
    if (is_async &&
        !(is_mark && is_within(edge, PK_ASYNC_STEP_END, PK_ASYNC_STEP) && !key.is_real)) {
      return pk_raise(L, "an async span needs a whole number as its key, and an edge from -2 to 2");
    }
    bool is_end = is_async ? edge.value.integer == PK_ASYNC_END : pk_number_real(edge) < 0;
    bool has_end = !is_mark && pk_operand_at(&durations, i, &duration);
    bool has_frame = pk_operand_frame(&functions, i, profile, &function) &&
                     (function != 0 || is_end || (is_async && profile->skips_spans));
    pk_check_status(L, has_frame ? PK_OK : PK_BAD_HANDLE);
    if (!pk_operand_at(&times, i, &time) || !is_within(time, -PK_MAX_TIME, PK_MAX_TIME) ||
        (has_end && !is_within(duration, 0, PK_MAX_TIME - time.value.integer))) {
      return pk_raise(L,
                      "a time must be a whole number within 2^62 of 0, and a duration 0 or more");
    }
    pk_pending_span span = {.start = time.value.integer, .function = function, .is_end = is_end};
    span.end = has_end ? span.start + duration.value.integer : PK_UNCLOSED;
    pk_track *to = &spans->tracks[track - 1];
    pk_text text = pk_operand_is_absent(&arguments) ? (pk_text){"", 0}
                                                    : arguments_at(L, TEXTS, texts, &arguments, i);
    if (is_async) {
      pk_async_mark mark = {span, span.start, .track = track,
                            .edge = (pk_async_edge)edge.value.integer};
      pk_check_status(L, pk_spans_add_async(spans, profile, mark, key.value.integer, text));
    } else {
      pk_check_status(L,
                      pk_spans_add(spans, profile, is_mark ? &to->marks : &to->whole, span, text));
    }
  }
  return 0;
}

/* (track, labels) */
static int spans_label(lua_State *L) {
  pk_spans *spans = pk_check_object(L, 1, SPANS);
  size_t most = pk_scanner_builder(L)->profile.strings.count;
  spans->tracks[pk_check_id(L, 2, spans->track_count, "a track") - 1].labels =
      pk_optional_id(L, 3, most, "a handle of labels");
  return 0;
}

static void set_count(lua_State *L, const char *name, pk_number count) {
  pk_push_number(L, count);
  lua_setfield(L, -2, name);
}

/* Nests the spans, forgets them and their tracks, and gives pk_span_faults as a table. */
static int spans_finish(lua_State *L) {
  pk_spans *spans = pk_check_object(L, 1, SPANS);
  pk_store *store = pk_scanner_builder(L);
  pk_status status = pk_spans_finish(spans, &store->profile);
  pk_span_faults faults = spans->faults;
  int64_t nanoseconds = spans->nanoseconds;
  pk_spans_free(spans);
  spans->nanoseconds = nanoseconds;
  pk_note_status(L, store, status);
  lua_newtable(L);
  set_count(L, "stray", pk_integer(faults.stray));
  set_count(L, "misnamed", pk_integer(faults.misnamed));
  set_count(L, "unclosed", pk_integer(faults.unclosed));
  set_count(L, "overlapping", pk_integer(faults.overlapping));
  set_count(L, "cut", faults.cut);
  set_count(L, "unpaired", pk_integer(faults.unpaired));
  set_count(L, "bare", pk_integer(faults.bare));
  return 1;
}

static int spans_release(lua_State *L) {
  pk_spans_free(pk_check_object(L, 1, SPANS));
  return 0;
}

void pk_open_spans(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"add_track", spans_add_track}, {"add", spans_add}, {"label", spans_label},
      {"finish", spans_finish},       {NULL, NULL},
  };
  pk_define_type(L, SPANS, methods, spans_release);
  lua_pushcfunction(L, new_spans);
  lua_setfield(L, -2, "spans");
}
