/* Allocations. The allocator counts pending bytes, and the next hook charges them to the stack.
 *
 * By then the instruction that allocated is over, so a line hook must have noted its line. In the
 * exact mode that hook is always on; sampling turns it on a little before each sample point.
 *
 * Sampling cuts the stream of allocated bytes into intervals. One random byte of each, its sample
 * point, is charged with the whole interval. So the total is never out by more than an interval,
 * and a program that allocates in a regular pattern cannot bias the result. */
#include "record/recorder.h"

enum {
  WATCH_DISTANCE = 128,   /* bytes before a sample point at which the line hook is turned on */
  MAX_IDLE_EVENTS = 1000, /* events without an allocation, after which it is turned off */
  /* Intervals start small and grow with the total, so that a short run has samples too. */
  MIN_INTERVAL = 8,
  MIN_SAMPLES = 64,
  BYTES_PER_STEP = 128, /* the least interval for each of `arming_steps`, if they are many */
  WATCH = LUA_MASKLINE | LUA_MASKRET,
  EVERYTHING = WATCH | PK_NEXT_EVENT,
};

static void add(pk_allocated *sum, int64_t bytes, double objects) {
  sum->bytes += bytes;
  sum->objects += objects;
}

/* Starts the next interval, and gives the distance from the last sample point to its own. */
static int64_t next_gap(pk_recorder *r) {
  pk_alloc_tracker *t = &r->tracker;
  int64_t most = r->settings.period, affordable = (int64_t)r->arming_steps * BYTES_PER_STEP;
  if (r->arming_steps >= PK_MAX_WALK && affordable > most) {
    most = affordable;
  }
  int64_t size = t->covered / MIN_SAMPLES > MIN_INTERVAL ? t->covered / MIN_SAMPLES : MIN_INTERVAL;
  t->interval = size < most ? size : most;
  t->covered += t->interval;
  int64_t point = 1 + (int64_t)pk_recorder_random(r, (uint64_t)t->interval);
  int64_t gap = t->rest_of_interval + point;
  t->rest_of_interval = t->interval - point;
  return gap;
}

static bool is_object(const void *block, size_t type) {
  return block == NULL && type >= LUA_TSTRING && type <= LUA_TTHREAD;
}

/* A large allocation can reach the sample point before the line hook is on. Lua still knows the
 * line, as every instruction that allocates saves its position first, except one that makes a
 * table. Only the running thread has a Lua function on top of its stack. */
static void read_line(pk_recorder *r, uintptr_t block, size_t old_size) {
  if (block == 0 && (old_size == LUA_TTABLE || r->tracker.last_type == LUA_TTABLE)) {
    return;
  }
  for (size_t i = 0; i < r->threads.count; i++) {
    lua_State *L = r->threads.all[i].L;
    lua_Debug top;
    if (pk_thread_is_active(L, &top) && !pk_is_stack_of(&top, block, block != 0 ? old_size : 0) &&
        lua_getinfo(L, "l", &top) && top.currentline > 0) {
      r->tracker.watched = top.i_ci;
      r->tracker.line = top.currentline;
    }
  }
}

/* Handles an allocation that comes near a sample point, or passes some. */
static __attribute__((noinline)) void approach_sample(pk_recorder *r, const void *block,
                                                      size_t type, int64_t size) {
  pk_alloc_tracker *t = &r->tracker;
  int64_t left = t->until_sample + t->until_check, bytes = 0;
  for (; left <= 0; left += next_gap(r)) {
    bytes += t->interval;
  }
  t->is_near = left <= WATCH_DISTANCE;
  t->until_sample = t->is_near ? left : WATCH_DISTANCE;
  t->until_check = left - t->until_sample;
  if (bytes > 0 && t->watched == NULL) {
    read_line(r, (uintptr_t)block, type);
  }
  bool is_in_lua = (bytes == 0 && t->events_left > 0) || pk_recorder_arm(r, EVERYTHING, 1);
  double objects = is_object(block, type) ? (double)bytes / (double)size : 0;
  add(is_in_lua ? &t->pending : &t->outside, bytes, objects);
  t->events_left = MAX_IDLE_EVENTS;
}

/* The bytes that a request adds, if it was granted and is being recorded. */
static inline int64_t growth(const pk_recorder *r, const void *block, size_t old_size, size_t size,
                             const void *fresh) {
  bool counts = fresh != NULL &&
                (atomic_load_explicit(&r->state_flags, memory_order_relaxed) & ~PK_ENDING) == 0;
  return counts ? (int64_t)size - (block != NULL ? (int64_t)old_size : 0) : 0;
}

static void *allocate_sampled(void *context, void *block, size_t old_size, size_t size) {
  pk_recorder *r = context;
  if (size == 0) {
    return pk_recorder_allocate(r, block, old_size, 0);
  }
  void *fresh = pk_recorder_allocate(r, block, old_size, size);
  int64_t bytes = growth(r, block, old_size, size, fresh);
  if (bytes > 0) {
    r->tracker.objects += is_object(block, old_size);
    if ((r->tracker.until_check -= bytes) <= 0) {
      approach_sample(r, block, old_size, bytes);
    }
    r->tracker.last_type = old_size;
  }
  return fresh;
}

static void *allocate_exactly(void *context, void *block, size_t old_size, size_t size) {
  pk_recorder *r = context;
  void *fresh = pk_recorder_allocate(r, block, old_size, size);
  int64_t bytes = growth(r, block, old_size, size, fresh);
  if (bytes > 0) {
    add(&r->tracker.pending, bytes, is_object(block, old_size));
    r->tracker.objects += is_object(block, old_size);
  }
  return fresh;
}

static pk_status charge_pending(pk_recorder *r, lua_State *L, const lua_Debug *event) {
  pk_alloc_tracker *t = &r->tracker;
  pk_backtrace stack;
  PK_TRY(pk_paths_walk(&r->paths, L, pk_level_before(L, event), &stack));
  if (stack.depth > 0 && stack.call_infos[stack.depth - 1] == t->watched && t->line > 0) {
    stack.sample.line = (uint32_t)t->line;
  }
  PK_TRY(pk_paths_charge(&r->paths, stack.sample, t->pending.bytes, t->pending.objects));
  t->pending = (pk_allocated){0};
  return PK_OK;
}

/* Notes the line that runs after an event. */
static void watch(pk_alloc_tracker *t, lua_State *L, lua_Debug *event) {
  lua_Debug caller;
  if (event->event == LUA_HOOKRET) {
    bool returns_to_lua = lua_getstack(L, 1, &caller) && lua_getinfo(L, "l", &caller);
    t->watched = returns_to_lua ? caller.i_ci : NULL;
    t->line = returns_to_lua ? caller.currentline : 0;
  } else if (event->event != LUA_HOOKCOUNT || event->i_ci != t->watched) {
    if (event->event != LUA_HOOKLINE) {
      lua_getinfo(L, "l", event);
    }
    t->watched = event->i_ci;
    t->line = event->currentline;
  }
}

static void hook(lua_State *L, lua_Debug *event) {
  void *context;
  bool is_exact = lua_getallocf(L, &context) == allocate_exactly;
  pk_recorder *r = pk_recorder_for(L, event, is_exact ? allocate_exactly : allocate_sampled);
  if (r == NULL) {
    return;
  }
  pk_alloc_tracker *t = &r->tracker;
  if (t->pending.bytes > 0) {
    pk_recorder_check(r, charge_pending(r, L, event));
    t->watched = r->settings.mode == &pk_exact_alloc_mode ? t->watched : NULL;
  }
  if (r->settings.mode == &pk_exact_alloc_mode) {
    watch(t, L, event);
  } else if (t->is_near && --t->events_left > 0) {
    watch(t, L, event);
    if (lua_gethookmask(L) != WATCH) {
      pk_recorder_rehook(r, L, WATCH);
    }
  } else {
    t->watched = NULL;
    t->events_left = 0;
    pk_recorder_rehook(r, L, 0);
  }
}

static void flush(pk_recorder *r, bool charge) {
  pk_alloc_tracker *t = &r->tracker;
  add(&t->outside, t->pending.bytes, t->pending.objects);
  if (charge && t->outside.bytes > 0) {
    pk_recorder_check(
        r, pk_paths_charge(&r->paths, (pk_sample_key){0}, t->outside.bytes, t->outside.objects));
  }
  t->outside = t->pending = (pk_allocated){0};
  t->watched = NULL;
  t->events_left = 0;
}

static void reset(pk_recorder *r) {
  r->tracker = (pk_alloc_tracker){0};
  r->tracker.until_sample = next_gap(r);
}

const pk_mode pk_alloc_mode = {hook, allocate_sampled, 0, reset, flush};
const pk_mode pk_exact_alloc_mode = {hook, allocate_exactly, EVERYTHING, reset, flush};
