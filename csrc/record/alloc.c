/* Allocations. The allocator notes what is owed, and the hook that follows charges it.
 *
 * By then the instruction that allocated is over, so its line must have been watched beforehand.
 * The exact mode watches all the time; sampling starts to a little before each sample.
 *
 * For sampling, the stream of bytes is cut into strata, and one byte at random in each stands for
 * all of it. So the total is never out by more than a stratum, and no rhythm can hide from it. */
#include "record/recorder.h"

enum {
  LEAD = 128,      /* bytes before a sample at which watching starts */
  PATIENCE = 1000, /* events without an allocation, after which it stops */
  /* Strata start small and grow with the total, so that a short run has samples too. */
  LEAST_STRATUM = 8,
  STRATA = 64,
  BYTES_PER_STEP = 128, /* the least interval for each of `arming_steps`, if they are many */
  WATCH = LUA_MASKLINE | LUA_MASKRET,
  EVERYTHING = WATCH | PK_NEXT_EVENT,
};

/* Moves on to the next stratum, and gives the distance from the last sample to its own. */
static int64_t next_gap(pk_recorder *r) {
  pk_tracker *t = &r->tracker;
  int64_t most = (int64_t)r->arming_steps * BYTES_PER_STEP, size = t->covered / STRATA;
  most = r->settings.period > most || r->arming_steps < PK_MAX_WALK ? r->settings.period : most;
  size = size > LEAST_STRATUM ? size : LEAST_STRATUM;
  t->stratum = size < most ? size : most;
  t->covered += t->stratum;
  int64_t place = 1 + (int64_t)pk_recorder_random(r, (uint64_t)t->stratum);
  int64_t gap = t->rest_of_stratum + place;
  t->rest_of_stratum = t->stratum - place;
  return gap;
}

static bool is_object(const void *block, size_t type) {
  return block == NULL && type >= LUA_TSTRING && type <= LUA_TTHREAD;
}

/* A large block leaps the lead. But every instruction that allocates has told Lua its place, except
 * one that makes a table. Only the running thread has a Lua call on top. */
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

static __attribute__((noinline)) void look_closer(pk_recorder *r, const void *block, size_t type,
                                                  int64_t size) {
  pk_tracker *t = &r->tracker;
  int64_t left = t->until_sample + t->until_alert, bytes = 0;
  for (; left <= 0; left += next_gap(r)) {
    bytes += t->stratum;
  }
  t->is_near = left <= LEAD;
  t->until_sample = t->is_near ? left : LEAD;
  t->until_alert = left - t->until_sample;
  if (bytes > 0 && t->watched == NULL) {
    read_line(r, (uintptr_t)block, type);
  }
  bool is_in_lua = (bytes == 0 && t->patience > 0) || pk_recorder_arm(r, EVERYTHING, 1);
  double objects = is_object(block, type) ? (double)bytes / (double)size : 0;
  *(is_in_lua ? &t->owed_bytes : &t->outside_bytes) += bytes;
  *(is_in_lua ? &t->owed_objects : &t->outside_objects) += objects;
  t->patience = PATIENCE;
}

/* The bytes that a request adds, if it was granted and is being recorded. */
static inline int64_t growth(const pk_recorder *r, const void *block, size_t old_size, size_t size,
                             const void *fresh) {
  bool counts = fresh != NULL &&
                (atomic_load_explicit(&r->attention, memory_order_relaxed) & ~PK_ENDING) == 0;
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
    if ((r->tracker.until_alert -= bytes) <= 0) {
      look_closer(r, block, old_size, bytes);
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
    r->tracker.owed_bytes += bytes;
    r->tracker.owed_objects += is_object(block, old_size);
    r->tracker.objects += is_object(block, old_size);
  }
  return fresh;
}

static pk_status charge_owed(pk_recorder *r, lua_State *L, const lua_Debug *event) {
  pk_tracker *t = &r->tracker;
  pk_path path;
  PK_TRY(pk_paths_walk(&r->paths, L, pk_level_before(L, event), &path));
  if (path.depth > 0 && path.tokens[path.depth - 1] == t->watched && t->line > 0) {
    path.spot.line = (uint32_t)t->line;
  }
  PK_TRY(pk_paths_charge(&r->paths, path.spot, t->owed_bytes, t->owed_objects));
  t->owed_bytes = 0;
  t->owed_objects = 0;
  return PK_OK;
}

/* Notes the line that runs after an event. */
static void watch(pk_tracker *t, lua_State *L, lua_Debug *event) {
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
  pk_tracker *t = &r->tracker;
  if (t->owed_bytes > 0) {
    pk_recorder_check(r, charge_owed(r, L, event));
    t->watched = r->settings.mode == &pk_exact_alloc_mode ? t->watched : NULL;
  }
  if (r->settings.mode == &pk_exact_alloc_mode) {
    watch(t, L, event);
  } else if (t->is_near && --t->patience > 0) {
    watch(t, L, event);
    if (lua_gethookmask(L) != WATCH) {
      pk_recorder_rehook(r, L, WATCH);
    }
  } else {
    t->watched = NULL;
    t->patience = 0;
    pk_recorder_rehook(r, L, 0);
  }
}

static void settle(pk_recorder *r, bool charge) {
  pk_tracker *t = &r->tracker;
  int64_t bytes = t->outside_bytes + t->owed_bytes;
  if (charge && bytes > 0) {
    double objects = t->outside_objects + t->owed_objects;
    pk_recorder_check(r, pk_paths_charge(&r->paths, (pk_spot){0}, bytes, objects));
  }
  t->outside_bytes = t->owed_bytes = 0;
  t->outside_objects = t->owed_objects = 0;
  t->watched = NULL;
  t->patience = 0;
}

static void reset(pk_recorder *r) {
  r->tracker = (pk_tracker){0};
  r->tracker.until_sample = next_gap(r);
}

const pk_mode pk_alloc_mode = {hook, allocate_sampled, 0, reset, settle};
const pk_mode pk_exact_alloc_mode = {hook, allocate_exactly, EVERYTHING, reset, settle};
