#include "record/recorder.h"

#include <lauxlib.h>
#include <stdlib.h>

#include "record/signals.h"

/* The registry's key for the recorder that is running. */
#define RUNNING "profkit.core.running"

static bool is_ours(lua_Hook hook) {
  return hook == pk_trace_mode.hook || hook == pk_sample_mode.hook || hook == pk_alloc_mode.hook;
}

static bool has_other_hook(lua_State *L) {
  return lua_gethook(L) != NULL && !is_ours(lua_gethook(L));
}

void pk_recorder_set_hook(pk_recorder *r, lua_State *L, int mask, int count) {
  if (has_other_hook(L)) {
    r->lost_hook = true;
  } else {
    lua_sethook(L, r->settings.mode->hook, mask | r->settings.mode->mask, count);
  }
}

bool pk_recorder_check(pk_recorder *r, pk_status status) {
  if (status != PK_OK && r->failure == PK_OK) {
    r->failure = status;
    r->state_flags |= PK_FAILED;
  }
  return status == PK_OK;
}

bool pk_recorder_arm(pk_recorder *r, int mask, int count) {
  if (r->threads_are_changing) {
    return true;
  }
  bool any = false;
  size_t steps = r->threads.count;
  for (size_t i = 0; i < r->threads.count; i++) {
    lua_Debug top;
    if (pk_thread_is_active(r->threads.all[i].L, &top)) {
      pk_recorder_set_hook(r, r->threads.all[i].L, mask, count);
      any = true;
      while (pk_step_to_caller(&top)) { /* as lua_sethook has just done */
        steps++;
      }
    }
  }
  r->arming_steps = steps;
  return any;
}

/* Arms again for a request to end, which may have come while hooks could not be set. */
static void arm_if_ending(pk_recorder *r) {
  if (r->state_flags & PK_ENDING) {
    pk_recorder_arm(r, PK_NEXT_EVENT, 1);
    /* The main thread is hooked even if it is idle. */
    pk_recorder_set_hook(r, r->threads.all[0].L, PK_NEXT_EVENT, 1);
  }
}

void pk_recorder_rehook(pk_recorder *r, lua_State *L, int mask) {
  if (is_ours(lua_gethook(L))) {
    lua_sethook(L, r->settings.mode->hook, mask, 0);
  }
  arm_if_ending(r);
}

static void request_end(void *context) {
  pk_recorder *r = context;
  r->state_flags |= PK_ENDING;
  if (r->is_running && !r->threads_are_changing) {
    arm_if_ending(r);
  }
}

static void on_tick(void *context, int ticks) {
  pk_recorder *r = context;
  if (r->deadline != 0 && pk_nanoseconds(false) >= r->deadline) {
    request_end(r);
  } else if (r->settings.mode == &pk_sample_mode && r->state_flags == 0) {
    pk_sampler_tick(r, ticks);
  }
}

static void set_changing(pk_recorder *r, bool are_changing) {
  atomic_signal_fence(memory_order_seq_cst);
  r->threads_are_changing = are_changing;
  atomic_signal_fence(memory_order_seq_cst);
}

static void change_threads(pk_recorder *r, lua_State *thread, bool is_alive) {
  set_changing(r, true);
  if (is_alive) {
    pk_recorder_check(r, pk_threads_add(&r->threads, thread));
  } else {
    pk_threads_remove(&r->threads, thread);
  }
  set_changing(r, false);
  arm_if_ending(r);
}

void *pk_recorder_allocate_tracked(pk_recorder *r, void *block, size_t old_size, size_t size) {
  if (block != NULL && size == 0 && r->is_running) {
    change_threads(r, pk_thread_in(block), false);
  }
  void *fresh = r->allocate(r->heap, block, old_size, size);
  if (block != NULL || fresh == NULL) {
    return fresh;
  }
  if (old_size == PK_PROTOTYPE) {
    if (pk_addresses_remove(&r->paths.functions.by_address, (uintptr_t)fresh) != 0) {
      memset(r->tracer.node_cache, 0, sizeof r->tracer.node_cache);
    }
  } else if (r->is_running && size == r->thread_size) {
    memset(fresh, 0, size); /* a signal may come before Lua has filled it in */
    change_threads(r, pk_thread_in(fresh), true);
  }
  return fresh;
}

void *pk_recorder_allocator(void *r, void *block, size_t old_size, size_t size) {
  return pk_recorder_allocate(r, block, old_size, size);
}

pk_recorder *pk_recorder_look_up(lua_State *L) {
  lua_getfield(L, LUA_REGISTRYINDEX, RUNNING);
  pk_recorder *r = lua_touserdata(L, -1);
  lua_pop(L, 1);
  if (r == NULL || lua_gethook(L) != r->settings.mode->hook) {
    lua_sethook(L, NULL, 0, 0);
    return NULL;
  }
  return r;
}

static void end(pk_recorder *r, lua_State *L) {
  bool is_interrupt = pk_signals_caught(r) == SIGINT;
  pk_recorder_suspend(r);
  lua_getfield(L, LUA_REGISTRYINDEX, RUNNING);
  lua_getiuservalue(L, -1, 1);
  if (lua_pcall(L, 0, 0, 0) != LUA_OK) {
    pk_signals_release(r);
  }
  /* The interpreter has had its Ctrl-C by now, but looks only at the main thread. */
  if (is_interrupt && !lua_pushthread(L)) {
    luaL_error(L, "interrupted!");
  }
}

bool pk_recorder_handle_flags(pk_recorder *r, lua_State *L, const lua_Debug *event) {
  lua_Debug outer;
  if ((r->state_flags & (PK_ENDING | PK_SUSPENDED)) == PK_ENDING && !r->tracer.is_calibrating) {
    end(r, L);
    return false;
  }
  if (r->state_flags == PK_WAITING && event->event == LUA_HOOKCALL && !lua_getstack(L, 2, &outer)) {
    /* The interpreter takes SIGINT anew for each chunk that it runs. */
    pk_signals_hold(r, request_end, true);
    r->state_flags &= ~PK_WAITING;
    r->settings.mode->restart(r);
  }
  if (r->state_flags == PK_FAILED || r->state_flags == PK_USER_PAUSED) {
    pk_recorder_rehook(r, L, 0);
  }
  return r->state_flags == 0;
}

static pk_status walk_thread(pk_recorder *r, lua_State *L, const pk_thread *thread, pk_id base,
                             const lua_Debug *top, pk_backtrace *stack) {
  pk_id root;
  PK_TRY(pk_paths_label(&r->paths, base, thread != NULL ? thread->labels : 0, &root));
  return pk_paths_walk(&r->paths, root, L, top, stack);
}

pk_status pk_recorder_find_base(pk_recorder *r, lua_State *L, pk_id *base) {
  pk_thread *resumers[PK_MAX_RESUMERS];
  size_t count = r->settings.nests_coroutines ? pk_threads_resumers(&r->threads, L, resumers) : 0;
  for (*base = 0; count > 0; count--) {
    lua_Debug top;
    pk_backtrace stack;
    lua_getstack(resumers[count - 1]->L, 0, &top);
    PK_TRY(walk_thread(r, L, resumers[count - 1], *base, &top, &stack));
    *base = stack.leaf;
  }
  return PK_OK;
}

pk_status pk_recorder_walk(pk_recorder *r, lua_State *L, int level, pk_backtrace *stack) {
  pk_id base;
  lua_Debug top;
  PK_TRY(pk_recorder_find_base(r, L, &base));
  return walk_thread(r, L, pk_threads_find(&r->threads, L), base,
                     lua_getstack(L, level, &top) ? &top : NULL, stack);
}

static int start_timers(pk_recorder *r) {
  pk_settings settings = r->settings;
  bool ticks = settings.mode == &pk_sample_mode;
  int error = 0;
  if (ticks) {
    error = pk_timer_start(&r->ticker,
                           (pk_timer_plan){settings.is_cpu, true, settings.period, on_tick, r});
  }
  r->deadline = settings.duration > 0 ? pk_nanoseconds(false) + settings.duration : 0;
  if (error == 0 && settings.duration > 0 && (!ticks || settings.is_cpu)) {
    error = pk_timer_start(&r->alarm, (pk_timer_plan){false, false, settings.duration, on_tick, r});
  }
  return error;
}

static void refuse(lua_State *L, const char *reason) {
  lua_pushfstring(L, "cannot record: %s", reason);
  lua_error(L);
}

void pk_recorder_start(pk_recorder *r, lua_State *L, pk_settings settings) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  lua_State *main_thread = lua_tothread(L, -1);
  if (lua_getfield(L, LUA_REGISTRYINDEX, RUNNING) == LUA_TUSERDATA) {
    refuse(L, "another recorder is running in this Lua state");
  } else if (has_other_hook(L) || has_other_hook(main_thread)) {
    refuse(L, "a debug hook is already set, perhaps by a debugger or a coverage tool");
  }
  pk_layout layout;
  pk_layout_probe(&layout, L);
  if (settings.is_native) {
    pk_landmarks_find(&r->sampler.landmarks, L);
  }
  if (settings.mode == &pk_sample_mode) {
    pk_recorder_check(r, pk_pending_start(&r->sampler.pending, settings.is_native));
  }
  r->relay = pk_relay_get(L);
  /* While the allocator points to it, the recorder must not be collected. */
  lua_pushvalue(L, 1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, r);
  lua_pushvalue(L, 1);
  lua_setfield(L, LUA_REGISTRYINDEX, RUNNING);

  r->state_flags = PK_SUSPENDED;
  r->collector = layout.collector;
  r->thread_size = layout.thread_size;
  r->paths.keeps_lines = settings.mode != &pk_trace_mode;
  r->settings = settings;
  r->paths.byte_limit = settings.byte_limit;
  r->clock = pk_clock_start(settings.is_cpu);
  r->random = (uint64_t)r->clock.first_tick;
  r->is_running = r->wraps_allocator = true;
  r->allocate = lua_getallocf(L, &r->heap);
  pk_relay_install(r->relay, L, settings.mode->allocator, r);
  pk_recorder_reset(r);
  pk_recorder_adopt(r, main_thread);
  pk_recorder_adopt(r, L);
  int error = r->failure == PK_OK ? start_timers(r) : 0;
  if (error != 0 || r->failure != PK_OK) {
    pk_recorder_stop(r, L);
    refuse(L, error != 0 ? lua_pushfstring(L, "no timer: %s", strerror(error))
                         : pk_status_message(r->failure));
  }
  if (settings.holds_signals) {
    pk_signals_hold(r, request_end, settings.holds_interrupt);
  }
}

void pk_recorder_adopt(pk_recorder *r, lua_State *thread) {
  change_threads(r, thread, true);
  if (r->settings.mode->mask != 0) {
    pk_recorder_set_hook(r, thread, 0, 1);
  }
}

/* Follows Lua's list of its objects, from a new one. */
void pk_recorder_adopt_all(pk_recorder *r, lua_State *L) {
  lua_newtable(L);
  for (const pk_lua_object *at = lua_topointer(L, -1); at != NULL; at = at->older) {
    if (at->type == LUA_TTHREAD) {
      pk_recorder_adopt(r, (lua_State *)at);
    }
  }
  lua_pop(L, 1);
}

static void flush_and_set(pk_recorder *r, int flag) {
  if ((atomic_fetch_or(&r->state_flags, flag) & ~PK_ENDING) == 0) {
    pk_recorder_check(r, r->settings.mode->flush(r));
  }
}

void pk_recorder_suspend(pk_recorder *r) {
  flush_and_set(r, PK_SUSPENDED);
}

void pk_recorder_continue(pk_recorder *r, bool waits_for_script) {
  if (waits_for_script) {
    r->state_flags |= PK_WAITING;
    pk_recorder_arm(r, LUA_MASKCALL, 1);
  }
  r->settings.mode->restart(r);
  r->state_flags &= ~PK_SUSPENDED;
  arm_if_ending(r);
}

/* During a pause each hook removes itself, so that the program runs at full speed. */
void pk_recorder_set_paused(pk_recorder *r, bool is_paused) {
  if (is_paused) {
    flush_and_set(r, PK_USER_PAUSED);
  } else if (r->state_flags & PK_USER_PAUSED) {
    for (size_t i = 0; r->settings.mode->mask != 0 && i < r->threads.count; i++) {
      pk_recorder_set_hook(r, r->threads.all[i].L, 0, 1);
    }
    if (r->settings.mode == &pk_trace_mode) {
      pk_tracer_forget_stacks(r);
    }
    r->settings.mode->restart(r);
    r->state_flags &= ~PK_USER_PAUSED;
    arm_if_ending(r);
  }
}

void pk_recorder_set_labels(pk_recorder *r, lua_State *thread, pk_id labels) {
  pk_thread *known = pk_threads_find(&r->threads, thread);
  if (known != NULL) {
    known->labels = labels;
    if (known->frames != NULL && r->failure == PK_OK) {
      pk_recorder_check(r, pk_tracer_move_stack(r, known));
    }
  }
}

bool pk_recorder_open_span(pk_recorder *r, lua_State *L, int level, pk_span *span) {
  if (!r->is_running || r->state_flags != 0) {
    return false;
  }
  pk_backtrace stack;
  r->state_flags |= PK_SUSPENDED; /* this is no hook, so hooks could run inside it */
  pk_status status = pk_recorder_walk(r, L, level, &stack);
  r->state_flags &= ~PK_SUSPENDED;
  r->live.boundary = pk_nanoseconds(false);
  *span = (pk_span){.when.time = r->live.boundary, .node = status == PK_OK ? stack.leaf : 0};
  return pk_recorder_check(r, status);
}

void pk_recorder_close_span(pk_recorder *r, pk_span span, pk_text about) {
  if (r->is_running && r->failure == PK_OK) {
    r->live.boundary = pk_nanoseconds(false);
    span.when.duration = r->live.boundary - span.when.time;
    pk_recorder_check(r, pk_span_log_add(&r->spans, span, about));
  }
}

void pk_recorder_reset(pk_recorder *r) {
  pk_span_log_free(&r->spans);
  r->spans.byte_limit = r->settings.span_byte_limit;
  pk_paths_clear(&r->paths);
  r->settings.mode->reset(r);
}

void pk_recorder_stop(pk_recorder *r, lua_State *L) {
  if (!r->is_running) {
    return;
  }
  pk_recorder_suspend(r);
  r->is_running = false;
  pk_timer_stop(&r->ticker);
  pk_timer_stop(&r->alarm);
  set_changing(r, true);
  for (size_t i = 0; i < r->threads.count; i++) {
    lua_State *thread = r->threads.all[i].L;
    if (is_ours(lua_gethook(thread))) {
      lua_sethook(thread, NULL, 0, 0);
    } else if (r->settings.mode->mask != 0 && !(r->state_flags & (PK_FAILED | PK_USER_PAUSED))) {
      r->lost_hook = true;
    }
  }
  pk_threads_free(&r->threads);
  lua_pushnil(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &r->tracer);
  /* The key stays, so that a stray hook can look it up without allocating. */
  lua_pushboolean(L, false);
  lua_setfield(L, LUA_REGISTRYINDEX, RUNNING);
  /* An allocator that wraps ours still calls it, so ours has to stay. */
  void *context;
  if (pk_get_allocator(L, &context) == r->settings.mode->allocator && context == r) {
    pk_relay_restore(r->relay, L, r->allocate, r->heap);
    r->wraps_allocator = false;
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, r);
  }
}

void pk_recorder_free(pk_recorder *r, lua_State *L) {
  pk_recorder_stop(r, L);
  if (r->wraps_allocator) { /* the state is closing, and is about to unload this code */
    pk_relay_restore(r->relay, L, r->allocate, r->heap);
    r->wraps_allocator = false;
  }
  pk_signals_release(r);
  pk_paths_clear(&r->paths);
  pk_functions_free(&r->paths.functions);
  pk_history_free(&r->sampler.history);
  pk_pending_free(&r->sampler.pending);
  pk_live_free(&r->live);
  pk_span_log_free(&r->spans);
  free(r->tracer.tallies);
  r->tracer.tallies = NULL;
  r->tracer.tally_count = r->tracer.tally_capacity = 0;
}
