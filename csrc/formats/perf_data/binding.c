/* The scanner of perf.data, which parsers/perf_data/reader.lua drives. */
#include "bind/bind.h"
#include "formats/perf_data/reader.h"

static const char PERF_DATA[] = "profkit.core.PerfData";

/* Lua's integers wrap, as addresses do. */
static uint64_t check_word(lua_State *L, int index) {
  return (uint64_t)luaL_checkinteger(L, index);
}

/* (input, builder, where the records end or -1, mask of wanted types, root of truncated stacks) */
static int new_perf_data(lua_State *L) {
  lua_settop(L, 5);
  pk_perf_data *scanner = pk_new_object(L, PERF_DATA, sizeof *scanner, 2);
  scanner->records.end = check_word(L, 3);
  scanner->wanted = check_word(L, 4);
  scanner->truncated =
      pk_check_id(L, 5, pk_check_builder(L, 2)->profile.functions.count, "a function");
  return 1;
}

static pk_perf_data *check_scanner(lua_State *L) {
  pk_perf_data *scanner = pk_check_object(L, 1, PERF_DATA);
  luaL_argcheck(L, scanner->truncated != 0, 1, "is closed");
  return scanner;
}

/* Gives why it stopped, then a record and its time; or the id to answer for, and what that stands
 * for. */
static int perf_data_run(lua_State *L) {
  static const char *const reasons[] = {"going", "ended",  "paused",  "malformed", "record",
                                        "event", "thread", "address", "rule"};
  pk_perf_data *scanner = check_scanner(L);
  pk_store *store = pk_scanner_builder(L);
  pk_input *input = pk_scanner_input(L);
  pk_perf_stop stop;
  pk_status status = pk_perf_data_run(scanner, input, &store->profile, &stop);
  if (status != PK_OK) {
    store->failure = status;
    pk_check_read(L, input, status);
  }
  lua_settop(L, 0);
  if (stop.reason == PK_PERF_RECORD) {
    lua_pushlstring(L, stop.record.bytes, stop.record.size);
    lua_pushinteger(L, (lua_Integer)stop.time);
  } else {
    lua_pushinteger(L, stop.id);
  }
  if (stop.reason == PK_PERF_THREAD) {
    pk_perf_thread thread = ((const pk_perf_thread *)scanner->threads.keys)[stop.id];
    lua_pushinteger(L, (int32_t)thread.pid);
    lua_pushinteger(L, (int32_t)thread.tid);
    lua_pushinteger(L, (int32_t)thread.cpu);
    lua_pushinteger(L, thread.activity);
    lua_pushinteger(L, (int32_t)thread.waker);
  } else if (stop.reason == PK_PERF_ADDRESS || stop.reason == PK_PERF_RULE) {
    pk_perf_address address = ((const pk_perf_address *)scanner->addresses.keys)[stop.id];
    lua_pushinteger(L, (lua_Integer)address.object);
    lua_pushinteger(L, (lua_Integer)address.offset);
  }
  lua_pushstring(L, reasons[stop.reason]);
  lua_insert(L, 1);
  return lua_gettop(L);
}

/* (the fields of pk_perf_layout, in order, then the event's ids as a string of words) */
static int perf_data_add_event(lua_State *L) {
  pk_perf_data *scanner = check_scanner(L);
  pk_perf_layout layout = {check_word(L, 2),
                           check_word(L, 3),
                           check_word(L, 4),
                           check_word(L, 5),
                           check_word(L, 6),
                           (uint32_t)check_word(L, 7),
                           lua_toboolean(L, 8),
                           lua_toboolean(L, 9),
                           false,
                           false};
  pk_text ids = pk_check_text(L, 10, "the ids");
  pk_check_status(L, pk_perf_data_add_event(scanner, layout));
  for (size_t at = 0; at + sizeof(uint64_t) <= ids.size; at += sizeof(uint64_t)) {
    pk_check_status(
        L, pk_perf_data_add_id(scanner, pk_perf_word(ids.bytes + at), (pk_id)scanner->event_count));
  }
  return 0;
}

/* (pid, start, size, offset of the start, object) */
static int perf_data_map(lua_State *L) {
  pk_perf_data *scanner = check_scanner(L);
  uint64_t start = check_word(L, 3), end = start + check_word(L, 4);
  pk_mapping mapping = {start, end >= start ? end : UINT64_MAX, check_word(L, 5) - start,
                        pk_check_id(L, 6, UINT32_MAX, "an object")};
  pk_check_status(L, pk_perf_data_map(scanner, (uint32_t)check_word(L, 2), mapping));
  return 0;
}

/* (pid, parent or nil) */
static int perf_data_reset(lua_State *L) {
  pk_perf_data *scanner = check_scanner(L);
  uint32_t pid = (uint32_t)check_word(L, 2), parent = (uint32_t)luaL_optinteger(L, 3, 0);
  pk_check_status(L, pk_perf_data_reset(scanner, pid, lua_isnoneornil(L, 3) ? NULL : &parent));
  return 0;
}

static int perf_data_rename(lua_State *L) {
  pk_check_status(L, pk_perf_data_rename(check_scanner(L), (uint32_t)check_word(L, 2)));
  return 0;
}

/* (event) */
static int perf_data_set_off_cpu(lua_State *L) {
  pk_perf_data *scanner = check_scanner(L);
  scanner->events[pk_check_id(L, 2, scanner->event_count, "an event") - 1].layout.is_off_cpu = true;
  return 0;
}

/* (metric, the frames of time with no stack: one for each activity) */
static int perf_data_set_wall(lua_State *L) {
  pk_perf_data *scanner = check_scanner(L);
  const pk_profile *profile = &pk_scanner_builder(L)->profile;
  for (int activity = PK_PERF_ON_CPU; activity < PK_PERF_EXITED; activity++) {
    scanner->stackless[activity] = pk_check_frame(L, 2 + activity, profile);
  }
  scanner->wall_metric = pk_check_id(L, 2, profile->metric_count, "a metric");
  return 0;
}

/* (event, use or nil, for a wake the offset of the thread's id) */
static int perf_data_set_use(lua_State *L) {
  static const char *const uses[] = {"nothing", "clock", "switch", "wake", NULL};
  pk_perf_data *scanner = check_scanner(L);
  pk_perf_event *event = &scanner->events[pk_check_id(L, 2, scanner->event_count, "an event") - 1];
  event->use = (pk_perf_use)luaL_checkoption(L, 3, "nothing", uses);
  event->woken_offset = (size_t)luaL_optinteger(L, 4, 0);
  event->layout.keeps_raw = event->use == PK_PERF_WAKE;
  scanner->wall.has_clock |= event->use == PK_PERF_CLOCK;
  return 0;
}

/* (event, metric) */
static int perf_data_set_metric(lua_State *L) {
  pk_perf_data *scanner = check_scanner(L);
  pk_id metric = pk_check_id(L, 3, pk_scanner_builder(L)->profile.metric_count, "a metric");
  scanner->events[pk_check_id(L, 2, scanner->event_count, "an event") - 1].metric = metric;
  return 0;
}

/* (thread, labels) */
static int perf_data_set_labels(lua_State *L) {
  pk_perf_data *scanner = check_scanner(L);
  pk_id labels = pk_check_id(L, 3, pk_scanner_builder(L)->profile.strings.count, "labels");
  pk_id thread = pk_check_id(L, 2, scanner->threads.count, "a thread");
  pk_check_status(L, pk_id_map_set(&scanner->labels, thread, labels));
  return 0;
}

/* (object, the prefix of its instructions) */
static int perf_data_set_prefix(lua_State *L) {
  pk_perf_data *scanner = check_scanner(L);
  pk_id prefix = pk_check_id(L, 3, pk_scanner_builder(L)->profile.strings.count, "a prefix");
  pk_id object = pk_check_id(L, 2, INT32_MAX, "an object");
  pk_check_status(L, pk_id_map_set(&scanner->prefixes, object, prefix));
  return 0;
}

/* (address, rule). The rule is an ELF file's, true for frame pointers, or nil if there is none. */
static int perf_data_set_rule(lua_State *L) {
  pk_perf_data *scanner = check_scanner(L);
  pk_id address = pk_check_id(L, 2, scanner->addresses.count, "an address");
  pk_unwind_rule rule = {.kind = PK_NO_RULE};
  if (lua_isstring(L, 3)) {
    pk_text packed = pk_check_text(L, 3, "a rule");
    luaL_argcheck(L, packed.size == sizeof rule, 3, "is not a rule");
    memcpy(&rule, packed.bytes, sizeof rule);
  } else if (lua_toboolean(L, 3)) {
    rule = PK_FRAME_POINTER_RULE;
  }
  bool is_valid = rule.frame_address.base < PK_BASES;
  for (int i = 0; i < PK_RESTORED; i++) {
    is_valid &= rule.restored[i].base < PK_BASES;
  }
  luaL_argcheck(L, is_valid, 3, "is not a rule");
  pk_check_status(L, pk_perf_data_set_rule(scanner, address, &rule));
  return 0;
}

/* (address, frames root first, role or nil) */
static int perf_data_set_frames(lua_State *L) {
  pk_perf_data *scanner = check_scanner(L);
  const pk_profile *profile = &pk_scanner_builder(L)->profile;
  pk_id address = pk_check_id(L, 2, scanner->addresses.count, "an address");
  luaL_checktype(L, 3, LUA_TTABLE);
  int role = luaL_checkoption(
      L, 4, "ordinary", (const char *const[]){"ordinary", "main", "starter", "scheduler", NULL});
  lua_settop(L, 4);
  scanner->meanings[address].count = 0;
  for (lua_Integer i = 1; lua_rawgeti(L, 3, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
    pk_check_status(L, pk_perf_data_add_frame(scanner, address, pk_check_frame(L, 5, profile)));
  }
  scanner->meanings[address].role = (unsigned)role & 3U;
  return 0;
}

/* (metric) gives the mean cost of a sample, weighted by cost; or nothing. */
static int perf_data_period(lua_State *L) {
  const pk_perf_data *scanner = check_scanner(L);
  lua_Integer metric = luaL_checkinteger(L, 2);
  double costs = 0, squares = 0;
  for (size_t i = 0; i < scanner->event_count; i++) {
    if (scanner->events[i].metric == metric) {
      costs += scanner->events[i].costs;
      squares += scanner->events[i].squares;
    }
  }
  double period = round(squares / fmax(costs, 1));
  pk_push_number(L, pk_real(period));
  return period > 0;
}

/* Gives a table of how many stacks had each ending, the counts of switches, and whether the last
 * record was partial. */
static int perf_data_outcome(lua_State *L) {
  static const char *const names[] = {"whole", "chain_limit", "copy_limit", "no_rule",
                                      "no_frame_pointer"};
  const pk_perf_data *scanner = check_scanner(L);
  lua_newtable(L);
  for (int i = 0; i < PK_PERF_ENDINGS; i++) {
    pk_set_integer(L, names[i], scanner->endings[i]);
  }
  pk_set_integer(L, "switches", scanner->wall.switches);
  pk_set_integer(L, "stackless", scanner->wall.stackless);
  pk_set_integer(L, "unpaired", scanner->wall.unpaired);
  lua_pushboolean(L, scanner->records.is_cut);
  lua_setfield(L, -2, "is_cut");
  return 1;
}

static int perf_data_release(lua_State *L) {
  pk_perf_data_free(pk_check_object(L, 1, PERF_DATA));
  return 0;
}

void pk_open_perf_data(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"run", perf_data_run},
      {"add_event", perf_data_add_event},
      {"map", perf_data_map},
      {"reset", perf_data_reset},
      {"rename", perf_data_rename},
      {"set_off_cpu", perf_data_set_off_cpu},
      {"set_wall", perf_data_set_wall},
      {"set_use", perf_data_set_use},
      {"set_rule", perf_data_set_rule},
      {"set_metric", perf_data_set_metric},
      {"set_labels", perf_data_set_labels},
      {"set_prefix", perf_data_set_prefix},
      {"set_frames", perf_data_set_frames},
      {"period", perf_data_period},
      {"outcome", perf_data_outcome},
      {NULL, NULL},
  };
  pk_define_type(L, PERF_DATA, methods, perf_data_release);
  lua_pushcfunction(L, new_perf_data);
  lua_setfield(L, -2, "perf_data");
}
