/* Exact tracing. Each call and return reads the clock once, and gives the time since the last
 * event to the node that was running.
 *
 * Each thread has a copy of its stack. Errors unwind with no events, so the copy is checked against
 * Lua's records of calls and cut back to match; if it matches nowhere, the real stack is read.
 *
 * The collector runs just after an allocation that makes it due. So the allocator reads the clock
 * then, and the next allocation, event or instruction finds whether it did run, and for how long.
 */
#include "record/recorder.h"

#define RARE __attribute__((noinline, cold))

/* All in calls. */
enum { FIRST_CALIBRATION = 200, CALIBRATION_PERIOD = 16384, WARM_UP = 16, LOOP_CALLS = 100 };

enum { PAGE = 4096 };

enum { HAS_COLLECTED = -1 }; /* a mark that the collector never has */

static pk_status grow_tallies(pk_recorder *r) {
  pk_tracer *t = &r->tracer;
  PK_TRY(PK_RESERVE(t->tallies, t->tally_capacity, r->paths.nodes.count + 1));
  while (t->tally_count <= r->paths.nodes.count) {
    t->tallies[t->tally_count++] = (pk_tally){0};
  }
  return PK_OK;
}

RARE static pk_status reserve_frames(pk_thread *thread, size_t depth) {
  size_t before = thread->capacity;
  PK_TRY(pk_array_grow(&thread->frames, &thread->capacity, depth + 2, sizeof *thread->frames));
  memset(thread->frames + before, 0, (thread->capacity - before) * sizeof *thread->frames);
  return PK_OK;
}

/* Copies the callers of the function that an event is about. They were not seen to be called. */
RARE static pk_status read_callers(pk_recorder *r, pk_thread *thread) {
  pk_backtrace stack;
  lua_Debug caller;
  pk_id *root = &thread->frames[0].node;
  PK_TRY(pk_recorder_find_base(r, thread->L, &thread->base));
  PK_TRY(pk_paths_label(&r->paths, thread->base, thread->labels, root));
  lua_getstack(thread->L, 1, &caller);
  PK_TRY(pk_paths_walk(&r->paths, *root, thread->L, &caller, &stack));
  PK_TRY(grow_tallies(r));
  if (stack.depth + 2 > thread->capacity) {
    PK_TRY(reserve_frames(thread, stack.depth));
  }
  for (size_t i = 0; i < stack.depth; i++) {
    thread->frames[i + 1] = (pk_frame){stack.call_infos[i], stack.nodes[i]};
  }
  thread->depth = stack.depth;
  thread->frames[stack.depth + 1].call_info = NULL;
  r->tracer.since = pk_clock_ticks(&r->clock);
  return PK_OK;
}

/* Cuts the stack back to the caller of the function that an event is about. */
static __attribute__((noinline)) pk_status find_caller(pk_recorder *r, pk_thread *thread) {
  lua_Debug caller;
  if (!lua_getstack(thread->L, 1, &caller)) {
    thread->depth = 0;
    return PK_OK;
  }
  while (thread->depth > 0 && thread->frames[thread->depth].call_info != caller.i_ci) {
    thread->depth--;
  }
  return thread->depth > 0 ? PK_OK : read_callers(r, thread);
}

RARE static pk_status find_node(pk_recorder *r, pk_id parent, lua_State *L, lua_Debug *call,
                                pk_id *node) {
  size_t known = r->paths.functions.by_address.count;
  PK_TRY(pk_paths_extend(&r->paths, parent, L, call, node));
  if (*node >= r->tracer.tally_count || r->paths.functions.by_address.count > known) {
    PK_TRY(grow_tallies(r));
    r->tracer.since = pk_clock_ticks(&r->clock); /* registering a function is not its cost */
  }
  return PK_OK;
}

static inline pk_status push(pk_recorder *r, pk_thread *thread, lua_Debug *call) {
  pk_tracer *t = &r->tracer;
  uintptr_t address = pk_code_of_call(call);
  pk_id parent = thread->frames[thread->depth].node;
  size_t at = pk_address_hash(address + parent) % PK_NODE_CACHE_SIZE;
  if (t->node_cache[at].address != address || t->node_cache[at].parent != parent) {
    PK_TRY(find_node(r, parent, thread->L, call, &t->node_cache[at].node));
    t->node_cache[at].address = address;
    t->node_cache[at].parent = parent;
  }
  if (thread->depth + 3 > thread->capacity) {
    PK_TRY(reserve_frames(thread, thread->depth + 1));
  }
  t->node = t->node_cache[at].node;
  t->tallies[t->node].calls++;
  thread->frames[++thread->depth] = (pk_frame){call->i_ci, t->node};
  return PK_OK;
}

pk_status pk_tracer_move_stack(pk_recorder *r, pk_thread *thread) {
  pk_frame *frames = thread->frames;
  pk_id root;
  PK_TRY(pk_paths_label(&r->paths, thread->base, thread->labels, &root));
  if (root == frames[0].node) {
    return PK_OK;
  }
  frames[0].node = root;
  for (size_t i = 1; i <= thread->depth; i++) {
    pk_path_node key = pk_paths_node(&r->paths, frames[i].node);
    key.parent = frames[i - 1].node;
    PK_TRY(pk_paths_intern(&r->paths, key, &frames[i].node));
  }
  return grow_tallies(r);
}

/* After a yield, the time is not the suspended coroutine's. It is that of the call that had resumed
 * it, if that goes on now; otherwise it was spent in the host. */
static __attribute__((noinline)) pk_status switch_to(pk_recorder *r, lua_State *L) {
  pk_thread *from = r->threads.current, *to = pk_threads_find(&r->threads, L);
  if (from != NULL) {
    from->is_resuming = from->depth > 0 && lua_status(from->L) == LUA_OK;
  }
  bool was_resumed = from != NULL && from->is_resuming;
  pk_id resumer = was_resumed ? from->frames[from->depth].node : 0;
  if (to == NULL) { /* made by an allocator that does not call ours */
    pk_recorder_adopt(r, L);
    PK_TRY(r->failure);
    to = pk_threads_find(&r->threads, L);
  }
  if (to->frames == NULL) {
    PK_TRY(reserve_frames(to, 0));
  }
  if (!was_resumed) {
    r->tracer.node = to->is_resuming ? to->frames[to->depth].node : 0;
  }
  r->threads.current = to;
  if (r->settings.nests_coroutines && !to->is_resuming && !r->tracer.is_calibrating) {
    to->base = resumer;
  }
  bool may_move = r->settings.nests_coroutines || to->labels != 0;
  return may_move ? pk_tracer_move_stack(r, to) : PK_OK;
}

static __attribute__((noinline)) void end_collection(pk_recorder *r, int64_t now) {
  pk_tracer *t = &r->tracer;
  if (r->collector->bytes_less_debt != t->collection.mark && now > t->collection.start) {
    t->tallies[t->node].collecting += now - t->collection.start;
  }
  /* If it is still due, it may come with no allocation: say, as a string is found to exist. */
  bool is_due = pk_collector_is_due(r->collector, 0) && !r->collector->stopped;
  t->collection.start = is_due ? now : 0;
  t->collection.mark = r->collector->bytes_less_debt;
  t->collection.is_guess = false;
}

/* Lua fills in a block before it collects, and that is the program's time. The pages of a large one
 * are touched now, and the copying is taken to last a cycle a byte, or until the first free. */
static void start_collection(pk_recorder *r, char *fresh, size_t size, bool is_new) {
  pk_tracer *t = &r->tracer;
  const pk_thread *thread = r->threads.current;
  if (thread != NULL && thread->depth <= PK_MAX_WALK) { /* setting a hook visits every call */
    pk_recorder_set_hook(r, thread->L, LUA_MASKCOUNT, 1);
  }
  t->collection.mark = r->collector->bytes_less_debt;
  t->collection.is_guess = is_new && size >= PAGE;
  int64_t filling = 0;
  if (t->collection.is_guess) {
    for (size_t at = 0; at < size; at += PAGE) {
      fresh[at] = 0;
    }
    filling = (int64_t)(r->clock.in_cycles ? size : size / 4);
  }
  t->collection.start = pk_clock_ticks(&r->clock) + filling;
}

static __attribute__((noinline)) void watch_collector(pk_recorder *r, void *fresh, size_t old_size,
                                                      size_t size) {
  if (r->state_flags != 0 || pk_collector_observe(r->collector) == PK_COLLECTING) {
    return;
  }
  if (r->tracer.collection.start != 0) {
    end_collection(r, pk_clock_ticks(&r->clock));
  }
  if (pk_collector_is_due(r->collector, size - old_size) && !r->collector->stopped) {
    start_collection(r, fresh, size, old_size == 0);
  }
}

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
  pk_recorder *r = context;
  pk_tracer *t = &r->tracer;
  if (size == 0) {
    if (t->collection.is_guess) {
      int64_t now = pk_clock_ticks(&r->clock);
      t->collection.start = now < t->collection.start ? now : t->collection.start;
      t->collection.is_guess = false;
    }
    /* A collection that leaves as much as the last one did would not move the mark. */
    if (t->collection.start != 0 && t->collection.mark != HAS_COLLECTED &&
        pk_collector_observe(r->collector) == PK_COLLECTING) {
      t->collection.mark = HAS_COLLECTED;
    }
    return pk_recorder_allocate(r, block, old_size, 0);
  }
  void *fresh = pk_recorder_allocate(r, block, old_size, size);
  size_t before = block != NULL ? old_size : 0;
  if ((t->collection.start != 0 || pk_collector_is_due(r->collector, size)) && fresh != NULL &&
      size > before) {
    watch_collector(r, fresh, before, size);
  }
  return fresh;
}

static inline pk_status trace(pk_recorder *r, lua_State *L, lua_Debug *event) {
  pk_tracer *t = &r->tracer;
  int64_t now = pk_clock_ticks(&r->clock), spent = now - t->since;
  t->since = now;
  if (t->collection.start != 0) {
    end_collection(r, now);
  }
  if (r->threads.current == NULL || r->threads.current->L != L) {
    PK_TRY(switch_to(r, L));
    if (t->is_lost || (event->event == LUA_HOOKRET && r->threads.current->depth == 0)) {
      spent = 0; /* it belongs to a call that was not seen to begin */
    }
    t->is_lost = false;
  }
  pk_thread *thread = r->threads.current;
  const pk_frame *top = &thread->frames[thread->depth];
  /* Lua reuses its records of calls in order, so a new call mostly has that of the last. */
  bool is_call = event->event == LUA_HOOKCALL;
  if (top[is_call].call_info == event->i_ci) {
    thread->depth -= !is_call;
  } else {
    bool was_busy = thread->depth > 0;
    PK_TRY(find_caller(r, thread));
    if (is_call && was_busy && thread->depth == 0) {
      spent = 0; /* an error unwound to the host at some unknown time */
    }
  }
  t->tallies[t->node].ticks += spent;
  if (event->event != LUA_HOOKRET) {
    return push(r, thread, event);
  }
  t->node = thread->frames[thread->depth].node;
  return PK_OK;
}

static int64_t time_loop(pk_recorder *r, int calls) {
  lua_State *calibrator = r->tracer.calibrator;
  int64_t start = pk_clock_ticks(&r->clock);
  lua_pushvalue(calibrator, 1);
  lua_pushinteger(calibrator, calls);
  bool finished = lua_pcall(calibrator, 1, 0, 0) == LUA_OK;
  lua_settop(calibrator, 1);
  return finished ? pk_clock_ticks(&r->clock) - start : 0;
}

/* A machine's speed varies from moment to moment, and the cost of tracing with it. So every so
 * often the calibration loop is run in a thread of its own, traced like the rest, and timed. */
RARE static void calibrate(pk_recorder *r, lua_State *L) {
  pk_tracer *t = &r->tracer;
  t->until_calibration = CALIBRATION_PERIOD;
  if (t->calibrator == NULL) {
    return;
  }
  pk_id node = t->node;
  pk_tally host = t->tallies[0];
  t->is_calibrating = true;
  time_loop(r, WARM_UP);
  int64_t ticks = time_loop(r, LOOP_CALLS);
  t->is_calibrating = false;
  /* A run that took many times longer than another was interrupted. */
  pk_tally *runs = &t->calibration;
  if (ticks > 0 && (runs->calls == 0 || ticks * 3 < runs->ticks / runs->calls)) {
    *runs = (pk_tally){.ticks = ticks, .calls = 1};
  } else if (ticks > 0 && ticks < 3 * runs->ticks / runs->calls) {
    *runs = (pk_tally){.ticks = runs->ticks + ticks, .calls = runs->calls + 1};
  }
  r->threads.current = pk_threads_find(&r->threads, L);
  t->node = node;
  t->tallies[0] = host;
  t->since = pk_clock_ticks(&r->clock);
}

static void hook(lua_State *L, lua_Debug *event) {
  pk_recorder *r = pk_recorder_for(L, event, allocate);
  if (r == NULL) {
    return;
  }
  if (event->event == LUA_HOOKCOUNT) {
    if (r->tracer.collection.start != 0) {
      end_collection(r, pk_clock_ticks(&r->clock));
    }
    pk_recorder_rehook(r, L, pk_trace_mode.mask);
    return;
  }
  pk_status status = trace(r, L, event);
  if (status != PK_OK) {
    pk_recorder_check(r, status);
  } else if (event->event != LUA_HOOKRET && --r->tracer.until_calibration == 0) {
    calibrate(r, L);
  }
}

void pk_tracer_forget_stacks(pk_recorder *r) {
  r->threads.current = NULL;
  r->tracer.node = 0;
  r->tracer.is_lost = true;
  for (size_t i = 0; i < r->threads.count; i++) {
    pk_thread *thread = &r->threads.all[i];
    thread->depth = thread->base = 0;
    thread->is_resuming = false;
    if (thread->frames != NULL) {
      thread->frames[0] = thread->frames[1] = (pk_frame){0};
    }
  }
}

static void reset(pk_recorder *r) {
  memset(r->tracer.node_cache, 0, sizeof r->tracer.node_cache);
  r->tracer.calibration = (pk_tally){0};
  r->tracer.until_calibration = FIRST_CALIBRATION;
  r->tracer.tally_count = 0;
  pk_recorder_check(r, grow_tallies(r));
  pk_tracer_forget_stacks(r);
}

static pk_status flush(pk_recorder *r) {
  pk_tracer *t = &r->tracer;
  int64_t now = pk_clock_ticks(&r->clock);
  if (t->collection.start != 0) {
    end_collection(r, now);
  }
  if (!t->is_lost) {
    t->tallies[t->node].ticks += now - t->since;
  }
  return PK_OK;
}

static void restart(pk_recorder *r) {
  r->tracer.since = pk_clock_ticks(&r->clock);
  r->tracer.collection.start = 0;
  r->tracer.collection.is_guess = false;
}

const pk_mode pk_trace_mode = {hook, allocate, LUA_MASKCALL | LUA_MASKRET, reset, flush, restart};
