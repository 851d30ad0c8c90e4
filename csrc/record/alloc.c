/* Allocations. The allocator counts pending bytes, and the next hook charges them to the stack.
 *
 * By then the instruction that allocated is over, so a line hook must have noted its line. In the
 * exact mode that hook is always on; sampling turns it on a little before each sample point.
 *
 * Sampling cuts the stream of allocated bytes into intervals. One random byte of each, its sample
 * point, is charged with the whole interval. So the total is never out by more than an interval,
 * and a program that allocates in a regular pattern cannot bias the result.
 *
 * A block that is resized counts as freed and allocated anew, so the stream has its whole size.
 * That is its weight while it lives, but only the share by which it grew is charged as allocated.
 */
#include "record/recorder.h"

enum {
  WATCH_DISTANCE = 128,   /* bytes before a sample point at which the line hook is turned on */
  MAX_IDLE_EVENTS = 1000, /* events without an allocation, after which it is turned off */
  /* Intervals start small and grow with the total, so that a short run has samples too. */
  MIN_INTERVAL = 8,
  MIN_SAMPLES = 256,
  BYTES_PER_STEP = 128, /* the least interval for each of `arming_steps`, if they are many */
  WATCH = LUA_MASKLINE | LUA_MASKRET,
  EVERYTHING = WATCH | PK_NEXT_EVENT,
};

/* An allocation that Lua was granted. For a new block, Lua gives a type as the old size. */
typedef struct {
  const void *old, *fresh;
  size_t old_size, size;
} request;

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

static bool is_object(request q) {
  return q.old == NULL && q.old_size >= LUA_TSTRING && q.old_size <= LUA_TTHREAD;
}

static size_t growth(request q) {
  if (q.old == NULL) {
    return q.size;
  }
  return q.size > q.old_size ? q.size - q.old_size : 0;
}

/* Makes a block stand for so many bytes of the stream. */
static pk_status add_sample(pk_recorder *r, request q, double bytes, bool is_in_lua) {
  double copies = bytes / (double)q.size;
  pk_allocated weight = {bytes, is_object(q) ? copies : 0};
  PK_TRY(pk_live_add(&r->live, (uintptr_t)q.fresh, weight, is_in_lua));
  pk_allocated *pending = is_in_lua ? &r->tracker.in_lua : &r->tracker.in_host;
  pending->bytes += copies * (double)growth(q);
  pending->objects += weight.objects;
  bool fits = pk_live_bytes(&r->live) + pk_paths_bytes(&r->paths) <= r->settings.byte_limit;
  return fits ? PK_OK : PK_TOO_LARGE;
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
static __attribute__((noinline)) void
approach_sample(pk_recorder *r, const void *old, const void *fresh, size_t old_size, size_t size) {
  pk_alloc_tracker *t = &r->tracker;
  int64_t left = t->until_sample + t->until_check, bytes = 0;
  for (; left <= 0; left += next_gap(r)) {
    bytes += t->interval;
  }
  t->is_near = left <= WATCH_DISTANCE;
  t->until_sample = t->is_near ? left : WATCH_DISTANCE;
  t->until_check = left - t->until_sample;
  if (bytes > 0 && t->watched == NULL) {
    read_line(r, (uintptr_t)old, old_size);
  }
  bool is_in_lua = (bytes == 0 && t->events_left > 0) || pk_recorder_arm(r, EVERYTHING, 1);
  if (bytes > 0) {
    request q = {old, fresh, old_size, size};
    pk_recorder_check(r, add_sample(r, q, (double)bytes, is_in_lua));
  }
  t->events_left = MAX_IDLE_EVENTS;
}

static inline void forget(pk_recorder *r, const void *block) {
  pk_status status = pk_live_forget(&r->live, block);
  if (status != PK_OK) {
    pk_recorder_check(r, status);
  }
}

/* Counts a request for some bytes, and says whether it was granted and is being recorded. */
static inline bool count(pk_recorder *r, request q) {
  if (q.fresh == NULL) {
    return false;
  }
  if (q.old != NULL) {
    forget(r, q.old);
  }
  if ((atomic_load_explicit(&r->state_flags, memory_order_relaxed) & ~PK_ENDING) != 0) {
    return false;
  }
  r->tracker.bytes += (int64_t)growth(q);
  r->tracker.objects += is_object(q);
  return true;
}

static inline void *release(pk_recorder *r, void *block, size_t old_size) {
  forget(r, block);
  return pk_recorder_allocate(r, block, old_size, 0);
}

static void *allocate_sampled(void *context, void *block, size_t old_size, size_t size) {
  pk_recorder *r = context;
  if (size == 0) {
    return release(r, block, old_size);
  }
  void *fresh = pk_recorder_allocate(r, block, old_size, size);
  if (count(r, (request){block, fresh, old_size, size})) {
    if ((r->tracker.until_check -= (int64_t)size) <= 0) {
      approach_sample(r, block, fresh, old_size, size);
    }
    r->tracker.last_type = old_size;
  }
  return fresh;
}

static void *allocate_exactly(void *context, void *block, size_t old_size, size_t size) {
  pk_recorder *r = context;
  if (size == 0) {
    return release(r, block, old_size);
  }
  void *fresh = pk_recorder_allocate(r, block, old_size, size);
  request q = {block, fresh, old_size, size};
  if (count(r, q)) {
    pk_recorder_check(r, add_sample(r, q, (double)size, true));
  }
  return fresh;
}

static pk_status charge(pk_recorder *r, pk_allocated *pending, pk_id node) {
  pk_allocated sum = *pending;
  *pending = (pk_allocated){0};
  PK_TRY(pk_table_add(&r->paths.nodes, node, PK_BYTES, pk_real(sum.bytes)));
  return pk_table_add(&r->paths.nodes, node, PK_OBJECTS, pk_real(sum.objects));
}

static pk_status charge_lua(pk_recorder *r, pk_id node) {
  PK_TRY(pk_live_place(&r->live, node));
  return charge(r, &r->tracker.in_lua, node);
}

static pk_status charge_stack(pk_recorder *r, lua_State *L, const lua_Debug *event) {
  pk_alloc_tracker *t = &r->tracker;
  pk_backtrace stack;
  if (PK_DUMP_ALLOCATES) {
    r->state_flags |= PK_SUSPENDED;
  }
  pk_status status = pk_recorder_walk(r, L, pk_level_before(L, event), &stack);
  if (PK_DUMP_ALLOCATES) {
    r->state_flags &= ~PK_SUSPENDED;
  }
  PK_TRY(status);
  if (stack.depth > 0 && stack.call_infos[stack.depth - 1] == t->watched && t->line > 0) {
    pk_path_node key = pk_paths_node(&r->paths, stack.leaf);
    key.line = (uint32_t)t->line;
    PK_TRY(pk_paths_intern(&r->paths, key, &stack.leaf));
  }
  return charge_lua(r, stack.leaf);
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
  bool is_exact = pk_get_allocator(L, &context) == allocate_exactly;
  pk_recorder *r = pk_recorder_for(L, event, is_exact ? allocate_exactly : allocate_sampled);
  if (r == NULL) {
    return;
  }
  pk_alloc_tracker *t = &r->tracker;
  if (r->live.unplaced_count > 0) {
    pk_recorder_check(r, charge_stack(r, L, event));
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

static pk_status flush(pk_recorder *r) {
  if (r->live.unplaced_count > 0) {
    pk_id node;
    PK_TRY(pk_paths_intern(&r->paths, (pk_path_node){0, PK_NO_STACK, 0}, &node));
    PK_TRY(charge_lua(r, node));
  }
  return charge(r, &r->tracker.in_host, 0);
}

static void restart(pk_recorder *r) {
  r->tracker.watched = NULL;
  r->tracker.events_left = 0;
}

static void reset(pk_recorder *r) {
  pk_live_free(&r->live);
  r->tracker = (pk_alloc_tracker){0};
  r->tracker.until_sample = next_gap(r);
}

const pk_mode pk_alloc_mode = {hook, allocate_sampled, 0, reset, flush, restart};
const pk_mode pk_exact_alloc_mode = {hook, allocate_exactly, EVERYTHING, reset, flush, restart};
