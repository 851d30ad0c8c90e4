/* The scanner of one chunk of a Java Flight Recorder file. Lua knows a type by its row. */
#include "bind/bind.h"
#include "formats/jfr/reader.h"
#include "formats/jfr/records.h"

static const char JFR[] = "profkit.core.Jfr";
static const char TIMELINE[] = "profkit.core.JfrTimeline";
static const char *const ENCODINGS[] = {"record", "varint", "byte", "float",
                                        "double", "string", NULL};
static const char *const ROLES[] = {"unused",    "time",   "duration", "weight",       "multiplier",
                                    "stack",     "thread", "detail",   "other_thread", "address",
                                    "truncated", "frames", "method",   "line",         NULL};
static const char *const HOLDS[] = {"none", "all", "first of thread", NULL};
static const char *const USES[] = {"alone",  "sample", "outside waits", "wait",
                                   "nested", "block",  "free",          NULL};

enum { MAX_ELEMENT_NESTING = 16 };

static pk_jfr *check_jfr(lua_State *L) {
  return pk_check_object(L, 1, JFR);
}

static pk_id check_type(lua_State *L, int index, const pk_jfr *jfr) {
  return pk_check_id(L, index, jfr->type_ids.count, "a type");
}

/* (input, builder, timeline, the functions for no stack and for the root of a truncated one,
 * start in ns, start in ticks, ns a tick) */
static int new_jfr(lua_State *L) {
  pk_check_input(L, 1);
  const pk_profile *profile = &pk_check_builder(L, 2)->profile;
  pk_jfr_timeline *timeline = pk_check_object(L, 3, TIMELINE);
  pk_jfr settings = {.byte_limit = timeline->byte_limit,
                     .timeline = timeline,
                     .no_stack = pk_check_frame(L, 4, profile),
                     .truncated = pk_check_frame(L, 5, profile),
                     .start_time = luaL_checkinteger(L, 6),
                     .start_ticks = luaL_checkinteger(L, 7),
                     .tick = luaL_checknumber(L, 8)};
  luaL_argcheck(L, settings.tick > 0 && isfinite(settings.tick), 8, "is not a time");
  *(pk_jfr *)pk_new_object(L, JFR, sizeof settings, 3) = settings;
  return 1;
}

/* (size) gives how many bytes the chunk now has. */
static int jfr_fill(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  pk_input *input = pk_scanner_input(L);
  pk_check_read(L, input, pk_jfr_fill(jfr, input, pk_check_limit(L, 2)));
  lua_pushinteger(L, (lua_Integer)jfr->chunk.size);
  return 1;
}

/* Pushes a string, the id of one in the pool, or nil. Surrogates are encoded one by one. */
static void push_string(lua_State *L, pk_jfr_cursor *c) {
  uint64_t encoding = pk_jfr_byte(c);
  if (encoding == PK_JFR_POOLED) {
    lua_pushinteger(L, (lua_Integer)pk_jfr_varint(c));
  } else if (encoding == PK_JFR_EMPTY) {
    lua_pushliteral(L, "");
  } else if (encoding == PK_JFR_UTF8) {
    size_t size = pk_jfr_count(c);
    lua_pushlstring(L, (const char *)c->at, size);
    pk_jfr_skip(c, size);
  } else if (encoding == PK_JFR_UTF16 || encoding == PK_JFR_LATIN1) {
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (size_t count = pk_jfr_count(c); count > 0; count--) {
      uint16_t code = (uint16_t)(encoding == PK_JFR_UTF16 ? pk_jfr_varint(c) : pk_jfr_byte(c));
      if (code < 0x80) {
        luaL_addchar(&text, (char)code);
      } else {
        lua_pushfstring(L, "%U", (long)code);
        luaL_addvalue(&text);
      }
    }
    luaL_pushresult(&text);
  } else {
    lua_pushnil(L);
    if (encoding != PK_JFR_NULL) {
      pk_jfr_fail(c);
    }
  }
}

static void push_listed_string(lua_State *L, pk_jfr_cursor *c, int strings) {
  if (lua_rawgeti(L, strings, (lua_Integer)pk_jfr_varint(c)) != LUA_TSTRING) {
    pk_jfr_fail(c);
    lua_pop(L, 1);
    lua_pushliteral(L, "");
  }
}

/* Pushes a table of an element's attributes, with its tag at 0 and its children from 1. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_ELEMENT_NESTING deep. */
static void push_element(lua_State *L, pk_jfr_cursor *c, int strings, int nesting) {
  pk_check_room(L, 4);
  lua_createtable(L, 0, 4);
  push_listed_string(L, c, strings);
  lua_rawseti(L, -2, 0);
  for (size_t count = pk_jfr_count(c); count > 0 && !c->has_failed; count--) {
    push_listed_string(L, c, strings);
    push_listed_string(L, c, strings);
    lua_rawset(L, -3);
  }
  size_t count = nesting < MAX_ELEMENT_NESTING ? pk_jfr_count(c) : pk_jfr_fail(c);
  for (size_t i = 1; i <= count && !c->has_failed; i++) {
    push_element(L, c, strings, nesting + 1);
    lua_rawseti(L, -2, (lua_Integer)i);
  }
}

static int push_damage(lua_State *L, size_t offset) {
  luaL_pushfail(L);
  lua_pushinteger(L, (lua_Integer)offset);
  return 2;
}

/* (is whole) gives the root element; or nothing; or nil and the place of damage. */
static int jfr_metadata(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  pk_jfr_cursor c;
  pk_check_status(L, pk_jfr_find_metadata(jfr, lua_toboolean(L, 2), &c));
  if (jfr->stop == PK_JFR_DAMAGED) {
    return push_damage(L, jfr->offset);
  }
  if (c.at == NULL) {
    return 0;
  }
  size_t offset = (size_t)((const char *)c.at - jfr->chunk.bytes);
  lua_newtable(L);
  for (size_t i = 0, count = pk_jfr_count(&c); i < count && !c.has_failed; i++) {
    push_string(L, &c);
    lua_rawseti(L, -2, (lua_Integer)i);
  }
  push_element(L, &c, lua_gettop(L), 0);
  return c.has_failed ? push_damage(L, offset) : 1;
}

/* Gives the set of the ids of the events' types. */
static int jfr_event_ids(lua_State *L) {
  const pk_table *ids = &check_jfr(L)->event_ids;
  lua_newtable(L);
  for (size_t row = 1; row <= ids->count; row++) {
    lua_pushboolean(L, true);
    lua_rawseti(L, -2, (lua_Integer)((const uint64_t *)ids->keys)[row]);
  }
  return 1;
}

/* (id, encoding, which events to hold) gives the type. */
static int jfr_add_type(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  pk_jfr_encoding encoding = (pk_jfr_encoding)luaL_checkoption(L, 3, NULL, ENCODINGS);
  pk_jfr_hold hold = (pk_jfr_hold)luaL_checkoption(L, 4, "none", HOLDS);
  pk_id type;
  pk_check_status(L, pk_jfr_add_type(jfr, (uint64_t)luaL_checkinteger(L, 2), &type));
  jfr->types[type].encoding = encoding;
  jfr->types[type].hold = hold;
  lua_pushinteger(L, type);
  return 1;
}

/* (owner, type, encoding, is array, role) */
static int jfr_add_field(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  pk_jfr_field field = {.type = check_type(L, 3, jfr),
                        .encoding = (pk_jfr_encoding)luaL_checkoption(L, 4, NULL, ENCODINGS),
                        .is_array = lua_toboolean(L, 5),
                        .role = (pk_jfr_role)luaL_checkoption(L, 6, "unused", ROLES)};
  pk_check_status(L, pk_jfr_add_field(jfr, check_type(L, 2, jfr), field));
  return 0;
}

/* Gives the place of damage, if there is any. */
static int jfr_index(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  pk_check_status(L, pk_jfr_index(jfr));
  lua_pushinteger(L, (lua_Integer)jfr->offset);
  return jfr->stop == PK_JFR_DAMAGED;
}

/* (type, id, place from 1, is a string) gives that field of a constant; else it is a varint. */
static int jfr_field(lua_State *L) {
  const pk_jfr *jfr = check_jfr(L);
  pk_jfr_cursor c = pk_jfr_find_field(jfr, check_type(L, 2, jfr), (uint64_t)luaL_checkinteger(L, 3),
                                      (size_t)luaL_checkinteger(L, 4) - 1);
  if (c.has_failed) {
    return 0;
  }
  if (lua_toboolean(L, 5)) {
    push_string(L, &c);
  } else {
    lua_pushinteger(L, (lua_Integer)pk_jfr_varint(&c));
  }
  return 1;
}

static void push_field(lua_State *L, const pk_jfr *jfr, pk_jfr_cursor *c, pk_jfr_field field) {
  if (field.encoding == PK_JFR_STRING && !field.is_array) {
    push_string(L, c);
    return;
  }
  union {
    uint64_t bits;
    double number;
  } wide = {pk_jfr_read_field(jfr, c, field, 0)};
  union {
    uint32_t bits;
    float number;
  } narrow = {(uint32_t)wide.bits};
  if (field.encoding == PK_JFR_DOUBLE || field.encoding == PK_JFR_FLOAT) {
    lua_pushnumber(L, field.encoding == PK_JFR_DOUBLE ? wide.number : (double)narrow.number);
  } else {
    lua_pushinteger(L, (lua_Integer)wide.bits);
  }
}

/* Pushes a list of an event's strings and numbers, by their fields' places. */
static void push_event(lua_State *L, const pk_jfr *jfr, pk_id type, pk_jfr_cursor c) {
  lua_createtable(L, 8, 0);
  for (size_t i = 0; i < jfr->types[type].field_count && !c.has_failed; i++) {
    push_field(L, jfr, &c, jfr->fields[jfr->types[type].first_field + i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

/* (type) gives a list of its events. */
static int jfr_events(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  pk_id row = check_type(L, 2, jfr);
  pk_jfr_type type = jfr->types[row];
  size_t offset = type.first_offset;
  lua_newtable(L);
  for (size_t count = 1; count <= type.event_count; count++) {
    push_event(L, jfr, row, pk_jfr_next_event(jfr, row, &offset));
    lua_rawseti(L, -2, (lua_Integer)count);
  }
  return 1;
}

/* (type) gives what has been found of its events, or nothing if it has none. */
static int jfr_findings(lua_State *L) {
  const pk_jfr *jfr = check_jfr(L);
  pk_jfr_type type = jfr->types[check_type(L, 2, jfr)];
  if (type.event_count == 0) {
    return 0;
  }
  lua_newtable(L);
  pk_set_integer(L, "count", type.event_count);
  pk_set_integer(L, "truncated", type.truncated_count);
  pk_set_integer(L, "unresolved", type.unresolved_count);
  pk_push_number(L, pk_real(type.weight));
  lua_setfield(L, -2, "weight");
  lua_pushboolean(L, type.has_stack);
  lua_setfield(L, -2, "has_stack");
  lua_pushboolean(L, type.has_duration);
  lua_setfield(L, -2, "has_duration");
  return 1;
}

/* (type, the role that has its cost, factor) */
static int jfr_measure(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  pk_jfr_type *type = &jfr->types[check_type(L, 2, jfr)];
  type->cost = (pk_jfr_role)luaL_checkoption(L, 3, "unused", ROLES);
  type->factor = fabs(luaL_checknumber(L, 4));
  type->is_measured = true;
  return 0;
}

/* (type, the function that its spans are named for, how many fields precede their arguments) */
static int jfr_keep_spans(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  pk_id name = pk_check_id(L, 3, pk_scanner_builder(L)->profile.functions.count, "a function");
  pk_jfr_type *type = &jfr->types[check_type(L, 2, jfr)];
  type->span_field_count = pk_optional_id(L, 4, type->field_count, "a count of fields");
  type->span_name = name;
  return 0;
}

/* (the depth at which the producer cuts stacks off without marking them) */
static int jfr_limit_depth(lua_State *L) {
  check_jfr(L)->max_depth = pk_check_limit(L, 2);
  return 0;
}

static int push_held(lua_State *L, const pk_jfr *jfr) {
  pk_jfr_held held = jfr->held;
  lua_pushliteral(L, "held");
  lua_pushinteger(L, held.type);
  lua_pushinteger(L, jfr->label_row);
  lua_createtable(L, 0, 5);
  pk_set_integer(L, "node", held.node);
  pk_push_number(L, held.cost);
  lua_setfield(L, -2, "cost");
  if (held.has_time) {
    lua_pushinteger(L, held.when.time);
    lua_setfield(L, -2, "time");
    pk_set_integer(L, "duration", (size_t)held.when.duration);
  }
  return 4;
}

/* Gives nothing at the end; or "damaged" and a place; or "method", a type and an id; or "labels",
 * the event's type, and the ids of its thread, its detail and its other thread; or "held", the
 * event's type, which answer about labels is its own (from 1), and a table of the rest; or "span",
 * the event's type and its fields. */
static int jfr_run(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  pk_store *store = pk_scanner_builder(L);
  pk_note_status(L, store, pk_jfr_run(jfr, &store->profile));
  if (jfr->stop == PK_JFR_DAMAGED) {
    lua_pushliteral(L, "damaged");
    lua_pushinteger(L, (lua_Integer)jfr->offset);
    return 2;
  }
  if (jfr->stop == PK_JFR_NEW_METHOD) {
    lua_pushliteral(L, "method");
    lua_pushinteger(L, jfr->method_type);
    lua_pushinteger(L, (lua_Integer)jfr->types[jfr->method_type].constants[jfr->method_row].id);
    return 3;
  }
  if (jfr->stop == PK_JFR_NEW_LABELS) {
    pk_jfr_label_key key = ((const pk_jfr_label_key *)jfr->label_keys.keys)[jfr->label_row];
    lua_pushliteral(L, "labels");
    lua_pushinteger(L, (lua_Integer)key.type);
    lua_pushinteger(L, (lua_Integer)key.thread);
    lua_pushinteger(L, (lua_Integer)key.detail);
    lua_pushinteger(L, (lua_Integer)key.other_thread);
    return 5;
  }
  if (jfr->stop == PK_JFR_NEW_SPAN) {
    const pk_jfr_event *event = &jfr->events[jfr->written - 1];
    uint64_t type_id;
    lua_pushliteral(L, "span");
    lua_pushinteger(L, event->type);
    push_event(L, jfr, event->type, pk_jfr_open_event(jfr, event->offset, &type_id));
    return 3;
  }
  return jfr->stop == PK_JFR_HELD ? push_held(L, jfr) : 0;
}

/* (function, whether threads start there) */
static int jfr_answer_method(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  const pk_profile *profile = &pk_scanner_builder(L)->profile;
  luaL_argcheck(L, jfr->stop == PK_JFR_NEW_METHOD, 1, "has not asked for a method");
  pk_id function = pk_check_id(L, 2, profile->functions.count, "a function");
  pk_jfr_answer_method(jfr, function, lua_toboolean(L, 3));
  return 0;
}

static size_t optional_column(lua_State *L, int index, const pk_profile *profile) {
  pk_id metric = pk_optional_id(L, index, profile->metric_count, "a metric");
  return metric != 0 ? PK_SELF(metric - 1) : 0;
}

/* (labels, metric, share, second metric, its factor, use, track, its labels); all but the two
 * numbers may be nil */
static int jfr_answer_labels(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  const pk_profile *profile = &pk_scanner_builder(L)->profile;
  luaL_argcheck(L, jfr->stop == PK_JFR_NEW_LABELS, 1, "has not asked for labels");
  pk_jfr_meaning meaning = {
      .labels = pk_optional_id(L, 2, profile->strings.count, "a handle of labels"),
      .column = optional_column(L, 3, profile),
      .share = luaL_checknumber(L, 4),
      .second_column = optional_column(L, 5, profile),
      .second_factor = luaL_checknumber(L, 6),
      .use = (pk_jfr_use)luaL_checkoption(L, 7, "alone", USES),
      .track = pk_optional_id(L, 8, jfr->timeline->track_count, "a track"),
      .track_labels = pk_optional_id(L, 9, profile->strings.count, "a handle of labels")};
  bool needs_track = meaning.use != PK_JFR_ALONE && meaning.use < PK_JFR_BLOCK;
  luaL_argcheck(L, meaning.share > 0 && isfinite(meaning.share), 4, "is not a share");
  luaL_argcheck(L, meaning.second_column != 0 || meaning.use != PK_JFR_BLOCK, 5, "is missing");
  luaL_argcheck(L, meaning.second_factor >= 0, 6, "is not a factor");
  luaL_argcheck(L, meaning.track != 0 || !needs_track, 8, "is missing");
  if (meaning.use == PK_JFR_BLOCK) {
    jfr->timeline->live_column = meaning.second_column;
  }
  pk_jfr_answer_labels(jfr, meaning);
  return 0;
}

/* (arguments, as JSON) */
static int jfr_answer_span(lua_State *L) {
  pk_jfr *jfr = check_jfr(L);
  pk_store *store = pk_scanner_builder(L);
  luaL_argcheck(L, jfr->stop == PK_JFR_NEW_SPAN, 1, "has not asked for arguments");
  pk_note_status(L, store,
                 pk_jfr_answer_span(jfr, &store->profile, pk_check_text(L, 2, "arguments")));
  return 0;
}

static int jfr_release(lua_State *L) {
  pk_jfr_free(check_jfr(L));
  return 0;
}

/* (input, builder) */
static int new_timeline(lua_State *L) {
  pk_jfr_timeline timeline = {.byte_limit = pk_check_builder(L, 2)->profile.byte_limit};
  *(pk_jfr_timeline *)pk_new_object(L, TIMELINE, sizeof timeline, 2) = timeline;
  return 1;
}

/* (metric, and if any the node and the labels of the time that nothing accounts for) */
static int timeline_add_track(lua_State *L) {
  pk_jfr_timeline *timeline = pk_check_object(L, 1, TIMELINE);
  const pk_profile *profile = &pk_scanner_builder(L)->profile;
  pk_jfr_track track = {
      .column = PK_SELF(pk_check_id(L, 2, profile->metric_count, "a metric") - 1),
      .rest = {.node = pk_optional_id(L, 3, profile->nodes.count, "a node"),
               .labels = pk_optional_id(L, 4, profile->strings.count, "a handle of labels")}};
  pk_id id;
  pk_check_status(L, pk_jfr_add_track(timeline, track, &id));
  lua_pushinteger(L, id);
  return 1;
}

static int timeline_end_chunk(lua_State *L) {
  pk_jfr_timeline *timeline = pk_check_object(L, 1, TIMELINE);
  pk_store *store = pk_scanner_builder(L);
  pk_note_status(L, store, pk_jfr_end_chunk(timeline, &store->profile));
  return 0;
}

static int timeline_end_recording(lua_State *L) {
  pk_jfr_timeline *timeline = pk_check_object(L, 1, TIMELINE);
  pk_store *store = pk_scanner_builder(L);
  pk_note_status(L, store, pk_jfr_end_recording(timeline, &store->profile));
  return 0;
}

static int timeline_release(lua_State *L) {
  pk_jfr_timeline_free(pk_check_object(L, 1, TIMELINE));
  return 0;
}

void pk_open_jfr(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"fill", jfr_fill},
      {"metadata", jfr_metadata},
      {"event_ids", jfr_event_ids},
      {"add_type", jfr_add_type},
      {"add_field", jfr_add_field},
      {"index", jfr_index},
      {"field", jfr_field},
      {"findings", jfr_findings},
      {"measure", jfr_measure},
      {"run", jfr_run},
      {"keep_spans", jfr_keep_spans},
      {"answer_span", jfr_answer_span},
      {"events", jfr_events},
      {"limit_depth", jfr_limit_depth},
      {"answer_method", jfr_answer_method},
      {"answer_labels", jfr_answer_labels},
      {NULL, NULL},
  };
  pk_define_type(L, JFR, methods, jfr_release);
  lua_pushcfunction(L, new_jfr);
  lua_setfield(L, -2, "jfr");

  static const luaL_Reg timeline_methods[] = {
      {"add_track", timeline_add_track},
      {"end_chunk", timeline_end_chunk},
      {"end_recording", timeline_end_recording},
      {NULL, NULL},
  };
  pk_define_type(L, TIMELINE, timeline_methods, timeline_release);
  lua_pushcfunction(L, new_timeline);
  lua_setfield(L, -2, "jfr_timeline");
}
