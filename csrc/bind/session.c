/* A recording as Lua holds it. lua/profkit/record/ names its functions and makes it a profile. */
#include <stdlib.h>
#include <unistd.h>

#include "bind/bind.h"
#include "record/recorder.h"
#include "record/signals.h"

static const char SESSION[] = "profkit.core.Session";

static pk_recorder *check_session(lua_State *L) {
  return pk_check_object(L, 1, SESSION);
}

static pk_recorder *check_running(lua_State *L) {
  pk_recorder *r = check_session(L);
  luaL_argcheck(L, r->is_running, 1, "has stopped");
  return r;
}

static int64_t amount_field(lua_State *L, const char *name, double least) {
  lua_getfield(L, 2, name);
  double amount = lua_tonumber(L, -1);
  luaL_argcheck(L, amount >= least, 2, "has an amount that is too small");
  return (int64_t)fmin(amount, 1e18);
}

static bool flag_field(lua_State *L, const char *name) {
  lua_getfield(L, 2, name);
  return lua_toboolean(L, -1);
}

/* (on_end, settings) */
static int new_session(lua_State *L) {
  static const char *const names[] = {"trace", "sample", "alloc", "exact", NULL};
  static const pk_mode *const modes[] = {&pk_trace_mode, &pk_sample_mode, &pk_alloc_mode,
                                         &pk_exact_alloc_mode};
  luaL_checktype(L, 1, LUA_TFUNCTION);
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_getfield(L, 2, "mode");
  const pk_mode *mode = modes[luaL_checkoption(L, lua_gettop(L), NULL, names)];
  pk_settings settings = {.mode = mode,
                          .is_cpu = flag_field(L, "is_cpu"),
                          .period = amount_field(L, "period", 1),
                          .duration = amount_field(L, "duration", 0),
                          .byte_limit = (size_t)amount_field(L, "byte_limit", 0),
                          .span_byte_limit = (size_t)amount_field(L, "span_byte_limit", 0),
                          .is_native = flag_field(L, "is_native"),
                          .holds_signals = flag_field(L, "holds_signals"),
                          .holds_interrupt = flag_field(L, "holds_interrupt"),
                          .nests_coroutines = flag_field(L, "nests_coroutines")};
  lua_settop(L, 1);
  pk_recorder *r = pk_new_object(L, SESSION, sizeof *r, 0);
  lua_insert(L, 1);
  lua_setiuservalue(L, 1, 1);
  pk_recorder_start(r, L, settings);
  lua_settop(L, 1);
  return 1;
}

/* A session that is still running is collected only when its state closes. */
static int session_release(lua_State *L) {
  pk_recorder *r = check_session(L);
  if (r->is_running) {
    lua_getiuservalue(L, 1, 1);
    pk_call_while_closing(L);
  }
  pk_recorder_free(r, L);
  return 0;
}

static int session_adopt_coroutines(lua_State *L) {
  pk_recorder_adopt_all(check_running(L), L);
  return 0;
}

/* (loop): see pk_tracer. The registry keeps its thread for as long as the session runs. */
static int session_set_calibration_loop(lua_State *L) {
  pk_recorder *r = check_running(L);
  luaL_checktype(L, 2, LUA_TFUNCTION);
  luaL_argcheck(L, r->tracer.calibrator == NULL, 1, "has a calibration loop");
  lua_State *calibrator = lua_newthread(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &r->tracer);
  lua_pushvalue(L, 2);
  lua_xmove(L, calibrator, 1);
  pk_recorder_adopt(r, calibrator);
  r->tracer.calibrator = calibrator;
  return 0;
}

/* This and `stop` say whether it was running: a hook may end it at any moment before they begin. */
static int session_suspend(lua_State *L) {
  pk_recorder *r = check_session(L);
  if (r->is_running) {
    pk_recorder_suspend(r);
  }
  lua_pushboolean(L, r->is_running);
  return 1;
}

static int session_continue(lua_State *L) {
  pk_recorder_continue(check_running(L), lua_toboolean(L, 2));
  return 0;
}

/* This and the next do nothing once it has stopped. */
static int session_set_paused(lua_State *L) {
  pk_recorder *r = check_session(L);
  if (r->is_running) {
    pk_recorder_set_paused(r, lua_toboolean(L, 2));
  }
  return 0;
}

/* (thread, number of a set or 0) */
static int session_set_labels(lua_State *L) {
  pk_recorder *r = check_session(L);
  luaL_checktype(L, 2, LUA_TTHREAD);
  pk_recorder_set_labels(r, lua_tothread(L, 2), (pk_id)luaL_checkinteger(L, 3));
  return 0;
}

/* (level): gives the node of the stack from that level outwards and the time, unless it is paused.
 */
static int session_open_span(lua_State *L) {
  pk_span span;
  if (!pk_recorder_open_span(check_session(L), L, (int)luaL_checkinteger(L, 2), &span)) {
    return 0;
  }
  lua_pushinteger(L, span.node);
  lua_pushinteger(L, span.when.time);
  return 2;
}

/* (node, time at which it was opened, any text about it) */
static int session_close_span(lua_State *L) {
  pk_span span = {.node = (pk_id)luaL_checkinteger(L, 2), .when.time = luaL_checkinteger(L, 3)};
  pk_text about;
  about.bytes = luaL_checklstring(L, 4, &about.size);
  pk_recorder_close_span(check_session(L), span, about);
  return 0;
}

/* Gives the node, the time, the duration and the text. */
static int session_span_at(lua_State *L) {
  const pk_span_log *log = &check_session(L)->spans;
  pk_span span = log->items[pk_check_id(L, 2, log->count, "a span") - 1];
  pk_text about = pk_strings_get(&log->arguments, span.arguments);
  lua_pushinteger(L, span.node);
  lua_pushinteger(L, span.when.time);
  lua_pushinteger(L, span.when.duration);
  lua_pushlstring(L, about.bytes, about.size);
  return 4;
}

/* (a builder's store, which has been given the spans that were kept) */
static int session_count_dropped_spans(lua_State *L) {
  const pk_span_log *own = &check_session(L)->spans;
  pk_span_log *log = &pk_check_builder(L, 2)->profile.spans;
  log->dropped += own->dropped;
  log->least = own->least > log->least ? own->least : log->least;
  return 0;
}

static int session_reset(lua_State *L) {
  pk_recorder_reset(check_running(L));
  return 0;
}

static int session_stop(lua_State *L) {
  pk_recorder *r = check_session(L);
  lua_pushboolean(L, r->is_running);
  pk_recorder_stop(r, L);
  return 1;
}

/* Frees its memory, and lets through any signal that it has held back. */
static int session_close(lua_State *L) {
  pk_recorder *r = check_session(L);
  pk_recorder_stop(r, L);
  if (r->wraps_allocator) {
    pk_signals_release(r);
  } else {
    pk_recorder_free(r, L);
  }
  return 0;
}

/* Ticks, or in the mode alloc changes in live bytes. */
static const pk_history *history_of(const pk_recorder *r) {
  return r->settings.mode == &pk_sample_mode ? &r->sampler.history : &r->live.changes;
}

static int session_state(lua_State *L) {
  const pk_recorder *r = check_session(L);
  lua_newtable(L);
  pk_set_integer(L, "functions", r->paths.functions.definitions.count);
  pk_set_integer(L, "nodes", r->paths.nodes.count);
  pk_set_integer(L, "samples", history_of(r)->count);
  pk_set_integer(L, "lua_address", r->sampler.landmarks.resume);
  pk_set_integer(L, "spans", r->spans.count);
  pk_set_integer(L, "bytes", (size_t)r->tracker.bytes);
  pk_set_integer(L, "objects", (size_t)r->tracker.objects);
  lua_pushnumber(L, pk_clock_scale(&r->clock));
  lua_setfield(L, -2, "tick");
  if (r->tracer.calibration.calls > 0) {
    lua_pushnumber(L, (double)r->tracer.calibration.ticks / (double)r->tracer.calibration.calls);
    lua_setfield(L, -2, "loop_ticks");
  }
  lua_pushboolean(L, r->collector != &pk_unknown_collector);
  lua_setfield(L, -2, "sees_collector");
  lua_pushboolean(L, r->lost_hook);
  lua_setfield(L, -2, "lost_hook");
  lua_pushstring(L, r->failure != PK_OK ? pk_status_message(r->failure) : NULL);
  lua_setfield(L, -2, "failure");
  return 1;
}

/* The id of a function, if it has been seen. */
static int session_find(lua_State *L) {
  const pk_functions *functions = &check_session(L)->paths.functions;
  luaL_checktype(L, 2, LUA_TFUNCTION);
  pk_id id = pk_addresses_get(&functions->by_address, pk_code_of_value(L, 2));
  lua_pushinteger(L, id);
  return id != 0;
}

static void push_text(lua_State *L, const pk_functions *functions, pk_id string) {
  pk_text text = pk_strings_get(&functions->strings, string);
  lua_pushlstring(L, text.bytes, text.size);
}

/* Gives the source, first and last lines, parameters, and what a caller called it. */
static int session_function_at(lua_State *L) {
  const pk_functions *functions = &check_session(L)->paths.functions;
  pk_id id = pk_check_id(L, 2, functions->definitions.count, "a function");
  pk_definition definition = pk_definition_at(functions, id);
  pk_id called_as = pk_id_map_get(&functions->called_as, id);
  push_text(L, functions, definition.source);
  lua_pushinteger(L, definition.first_line);
  lua_pushinteger(L, definition.last_line);
  push_text(L, functions, definition.parameters);
  push_text(L, functions, called_as);
  return 5;
}

/* Gives the parent, the function and the line. */
static int session_node_at(lua_State *L) {
  const pk_paths *paths = &check_session(L)->paths;
  pk_path_node node = pk_paths_node(paths, pk_check_id(L, 2, paths->nodes.count, "a node"));
  lua_pushinteger(L, node.parent);
  lua_pushinteger(L, node.function);
  lua_pushinteger(L, node.line);
  return 3;
}

/* Gives its address, and that of the start of its function. */
static int session_c_frame_at(lua_State *L) {
  const pk_table *frames = &check_session(L)->paths.c_frames;
  pk_id id = pk_check_id(L, 2, frames->count, "a C frame");
  pk_c_frame frame = ((const pk_c_frame *)frames->keys)[id];
  lua_pushinteger(L, (lua_Integer)frame.address);
  lua_pushinteger(L, (lua_Integer)frame.function);
  return 2;
}

/* Gives a traced node's ticks, its calls, and those of the ticks that were the collector's. */
static int session_tally_at(lua_State *L) {
  const pk_tracer *tracer = &check_session(L)->tracer;
  size_t node = (size_t)luaL_checkinteger(L, 2);
  pk_tally tally = node < tracer->tally_count ? tracer->tallies[node] : (pk_tally){0};
  lua_pushinteger(L, tally.ticks);
  lua_pushinteger(L, tally.calls);
  lua_pushinteger(L, tally.collecting);
  return 3;
}

/* Gives the node, the amount, and the times of its first and last part. */
static int session_sample_at(lua_State *L) {
  const pk_history *history = history_of(check_session(L));
  pk_history_entry entry = history->entries[pk_check_id(L, 2, history->count, "a sample") - 1];
  lua_pushinteger(L, entry.node);
  lua_pushinteger(L, entry.amount);
  lua_pushinteger(L, entry.first);
  lua_pushinteger(L, entry.last);
  return 4;
}

static void set_number(lua_State *L, const char *name, pk_number number) {
  pk_push_number(L, number);
  lua_setfield(L, -2, name);
}

/* Gives a list with a record for each node that has allocated. */
static int session_allocations(lua_State *L) {
  const pk_recorder *r = check_session(L);
  size_t count = r->paths.nodes.count;
  pk_allocated *live = lua_newuserdatauv(L, (count + 1) * sizeof *live, 0);
  luaL_argcheck(L, count == r->paths.nodes.count, 1, "was changed by a finalizer");
  memset(live, 0, (count + 1) * sizeof *live);
  pk_live_sum(&r->live, live);
  lua_newtable(L);
  for (pk_id node = 0, listed = 0; node <= count; node++) {
    pk_number bytes = pk_table_get(&r->paths.nodes, node, PK_BYTES);
    if (!pk_number_is_zero(bytes) || live[node].bytes > 0) {
      lua_newtable(L);
      pk_set_integer(L, "node", node);
      set_number(L, "bytes", bytes);
      set_number(L, "objects", pk_table_get(&r->paths.nodes, node, PK_OBJECTS));
      set_number(L, "live_bytes", pk_real(live[node].bytes));
      set_number(L, "live_objects", pk_real(live[node].objects));
      lua_rawseti(L, -2, ++listed);
    }
  }
  return 1;
}

static int all_results(lua_State *L, int status, lua_KContext context) {
  (void)status, (void)context;
  return lua_gettop(L);
}

/* (fn, ...): only calls. Its frame marks where a recorded program's stack begins. */
static int enter(lua_State *L) {
  luaL_checkany(L, 1);
  lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, all_results);
  return lua_gettop(L);
}

/* (before, handler, after, chunk, ...): stands where the interpreter's main function did. Its
 * upvalue is a thread that keeps the chunk's local variables, as what they hold is not garbage to
 * the author of a script. */
static int main_function(lua_State *L) {
  enum { BEFORE = 1, HANDLER, AFTER, CHUNK };
  lua_pushvalue(L, BEFORE);
  lua_call(L, 0, 0);
  int count = lua_gettop(L) - CHUNK, status = lua_pcall(L, count, 0, HANDLER);
  if (status == LUA_OK) {
    pk_keep_locals(L, count, lua_tothread(L, lua_upvalueindex(1)));
  }
  lua_pushboolean(L, status == LUA_OK);
  lua_insert(L, AFTER + 1);
  lua_call(L, lua_gettop(L) - AFTER, 0);
  return 0;
}

/* (before, handler, after, chunk, ...): abandons every call on the main thread, so that the chunk
 * has the stack that it would have under the interpreter. There is then nothing to return to:
 * `after` is given the results of xpcall, and must call os.exit. */
static int run_as_main(lua_State *L) {
  int count = lua_gettop(L);
  luaL_checktype(L, 4, LUA_TFUNCTION);
  luaL_argcheck(L, lua_pushthread(L), 4, "must be run from the main thread");
  lua_State *keeper = lua_newthread(L);
  luaL_argcheck(L, lua_checkstack(keeper, count + PK_MAX_LOCALS + 2), 4, "has too many arguments");
  lua_rawsetp(L, LUA_REGISTRYINDEX, keeper);
  lua_settop(L, count);
  lua_xmove(L, keeper, count);
  lua_resetthread(L);
  luaL_checkstack(L, count + 1, NULL);
  lua_rawgetp(L, LUA_REGISTRYINDEX, keeper);
  lua_pushcclosure(L, main_function, 1);
  lua_xmove(keeper, L, count);
  if (lua_pcall(L, count, 0, 0) != LUA_OK) {
    (void)fprintf(stderr, "profkit: %s\n", luaL_tolstring(L, -1, NULL));
  }
  exit(2);
}

static int nanoseconds(lua_State *L) {
  lua_pushinteger(L, pk_nanoseconds(lua_toboolean(L, 1)));
  return 1;
}

static int process_id(lua_State *L) {
  lua_pushinteger(L, getpid());
  return 1;
}

void pk_open_session(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"set_calibration_loop", session_set_calibration_loop},
      {"adopt_coroutines", session_adopt_coroutines},
      {"suspend", session_suspend},
      {"continue", session_continue},
      {"set_paused", session_set_paused},
      {"set_labels", session_set_labels},
      {"open_span", session_open_span},
      {"close_span", session_close_span},
      {"span_at", session_span_at},
      {"count_dropped_spans", session_count_dropped_spans},
      {"reset", session_reset},
      {"stop", session_stop},
      {"close", session_close},
      {"state", session_state},
      {"find", session_find},
      {"node_at", session_node_at},
      {"function_at", session_function_at},
      {"c_frame_at", session_c_frame_at},
      {"tally_at", session_tally_at},
      {"sample_at", session_sample_at},
      {"allocations", session_allocations},
      {NULL, NULL},
  };
  static const luaL_Reg functions[] = {
      {"session", new_session},     {"enter", enter},
      {"process_id", process_id},   {"nanoseconds", nanoseconds},
      {"run_as_main", run_as_main}, {NULL, NULL},
  };
  pk_define_type(L, SESSION, methods, session_release);
  luaL_setfuncs(L, functions, 0);
}
