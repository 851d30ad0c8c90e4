/* Sampling. A timer's signal counts its ticks and arms a hook, which charges them to the stack.
 *
 * The hook waits for a call or a return too, so the ticks stay with the function that they
 * interrupted, even a long one in C. The signal also notes what the collector was doing. */
#include "record/recorder.h"

enum {
  /* Lua notices a new hook only at a jump or a call. Counting on from there reaches every line. */
  MOST_INSTRUCTIONS = 32,
  /* The least time between samples for each of `arming_steps`: some ten times what a step takes.
   * Ticks that come sooner join the next sample. */
  NANOSECONDS_PER_STEP = 200,
};

void pk_sampler_tick(pk_recorder *r, int ticks) {
  pk_sampler *s = &r->sampler;
  s->unarmed += ticks;
  if (s->unarmed <= (int64_t)r->arming_steps * NANOSECONDS_PER_STEP / r->settings.period) {
    return;
  }
  pk_collector_state state = pk_collector_observe(r->collector);
  int count = state == PK_COLLECTING ? 1 : 1 + (int)pk_recorder_random(r, MOST_INSTRUCTIONS);
  pk_pending_ticks *pending = pk_recorder_arm(r, PK_NEXT_EVENT, count)
                                  ? &s->in_lua[state]
                                  : &s->in_host[state == PK_COLLECTING];
  pending->last = pk_nanoseconds(false);
  if (pending->count == 0) {
    pending->first = pending->last;
  }
  pending->count += atomic_exchange(&s->unarmed, 0);
}

/* Moves pending ticks to a node, or to the collector under it. */
static pk_status charge(pk_recorder *r, pk_pending_ticks *pending, pk_id node, bool is_collecting) {
  if (pending->count == 0) {
    return PK_OK;
  }
  pk_history_entry entry = {.first = pending->first, .last = pending->last, .node = node};
  entry.amount = atomic_exchange(&pending->count, 0);
  if (is_collecting) {
    PK_TRY(pk_paths_intern(&r->paths, (pk_path_node){node, PK_COLLECTOR, 0}, &entry.node));
  }
  return pk_history_add(&r->sampler.history, entry);
}

static bool has_ticks_in_lua(const pk_sampler *s) {
  for (int state = 0; state < PK_COLLECTOR_STATES; state++) {
    if (s->in_lua[state].count > 0) {
      return true;
    }
  }
  return false;
}

static pk_status charge_lua(pk_recorder *r, pk_id node) {
  for (pk_collector_state state = 0; state < PK_COLLECTOR_STATES; state++) {
    PK_TRY(charge(r, &r->sampler.in_lua[state], node, pk_collector_confirm(r->collector, state)));
  }
  return PK_OK;
}

static pk_status charge_host(pk_recorder *r) {
  PK_TRY(charge(r, &r->sampler.in_host[false], 0, false));
  return charge(r, &r->sampler.in_host[true], 0, true);
}

static pk_status take_sample(pk_recorder *r, lua_State *L, const lua_Debug *event) {
  pk_backtrace stack;
  PK_TRY(pk_recorder_walk(r, L, pk_level_before(L, event), &stack));
  PK_TRY(charge_lua(r, stack.leaf));
  return charge_host(r);
}

static void hook(lua_State *L, lua_Debug *event) {
  pk_recorder *r = pk_recorder_for(L, event, pk_recorder_allocator);
  if (r == NULL) {
    return;
  }
  pk_recorder_rehook(r, L, 0);
  if (has_ticks_in_lua(&r->sampler)) {
    pk_recorder_check(r, take_sample(r, L, event));
  }
}

static pk_status flush(pk_recorder *r) {
  if (has_ticks_in_lua(&r->sampler)) {
    pk_id node;
    PK_TRY(pk_paths_intern(&r->paths, (pk_path_node){0, PK_NO_STACK, 0}, &node));
    PK_TRY(charge_lua(r, node));
  }
  return charge_host(r);
}

/* Ticks are not counted during a pause. */
static void restart(pk_recorder *r) {
  (void)r;
}

static void reset(pk_recorder *r) {
  pk_history_free(&r->sampler.history);
  r->sampler.unarmed = 0;
}

const pk_mode pk_sample_mode = {hook, pk_recorder_allocator, 0, reset, flush, restart};
