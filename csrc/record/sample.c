/* Sampling. A timer's signal counts its ticks and arms a hook, which charges them to the stack.
 *
 * The hook waits for a call or a return too, so the ticks stay with the function that they
 * interrupted, even a long one in C. The signal also notes what the collector was doing, and
 * on request reads the C stack. */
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
  if (s->c_samples.is_being_read ||
      s->unarmed <= (int64_t)r->arming_steps * NANOSECONDS_PER_STEP / r->settings.period) {
    return;
  }
  pk_collector_state state = pk_collector_observe(r->collector);
  int count = state == PK_COLLECTING ? 1 : 1 + (int)pk_recorder_random(r, MOST_INSTRUCTIONS);
  bool is_in_lua = pk_recorder_arm(r, PK_NEXT_EVENT, count);
  int64_t now = pk_nanoseconds(false);
  ticks = atomic_exchange(&s->unarmed, 0);
  if (r->settings.is_native &&
      pk_c_samples_add(&s->c_samples, (pk_c_sample){{now, now, ticks, 0}, state, is_in_lua})) {
    return;
  }
  pk_pending_ticks *pending = is_in_lua ? &s->in_lua[state] : &s->in_host[state == PK_COLLECTING];
  pending->last = now;
  if (pending->count == 0) {
    pending->first = pending->last;
  }
  pending->count += ticks;
}

static pk_status add_ticks(pk_recorder *r, pk_history_entry entry, bool is_collecting) {
  if (is_collecting) {
    PK_TRY(pk_paths_intern(&r->paths, (pk_path_node){entry.node, PK_COLLECTOR, 0}, &entry.node));
  }
  return pk_history_add(&r->sampler.history, entry);
}

/* Moves pending ticks to a node, or to the collector under it. */
static pk_status charge(pk_recorder *r, pk_pending_ticks *pending, pk_id node, bool is_collecting) {
  if (pending->count == 0) {
    return PK_OK;
  }
  pk_history_entry entry = {.first = pending->first, .last = pending->last, .node = node};
  entry.amount = atomic_exchange(&pending->count, 0);
  return add_ticks(r, entry, is_collecting);
}

static pk_status charge_c_sample(pk_recorder *r, pk_c_sample sample, lua_State *L, int level) {
  pk_c_stack stack;
  pk_id *node = &sample.ticks.node;
  pk_c_samples_stack(&r->sampler.c_samples, *node, &stack);
  bool is_collecting = sample.is_in_lua ? pk_collector_confirm(r->collector, sample.state)
                                        : sample.state == PK_COLLECTING;
  if (!sample.is_in_lua) {
    PK_TRY(pk_mixed_stack_of_host(r, &stack, node));
  } else if (L != NULL) {
    PK_TRY(pk_mixed_stack(r, &stack, L, level, is_collecting, node));
  } else {
    PK_TRY(pk_paths_intern(&r->paths, (pk_path_node){0, PK_NO_STACK, 0}, node));
  }
  return add_ticks(r, sample.ticks, is_collecting);
}

/* L is NULL where no hook has come. A tick that comes meanwhile joins the next sample. */
static pk_status charge_c_samples(pk_recorder *r, lua_State *L, int level) {
  pk_c_samples *samples = &r->sampler.c_samples;
  pk_status status = PK_OK;
  samples->is_being_read = true;
  atomic_signal_fence(memory_order_seq_cst);
  for (size_t i = 0; i < samples->count && status == PK_OK; i++) {
    status = charge_c_sample(r, samples->items[i], L, level);
  }
  pk_c_samples_clear(samples);
  atomic_signal_fence(memory_order_seq_cst);
  samples->is_being_read = false;
  return status;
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
  if (r->sampler.c_samples.has_any_in_lua) {
    pk_recorder_check(r, charge_c_samples(r, L, pk_level_before(L, event)));
  }
}

static pk_status flush(pk_recorder *r) {
  PK_TRY(charge_c_samples(r, NULL, 0));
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
  pk_c_samples_clear(&r->sampler.c_samples);
  r->sampler.unarmed = 0;
}

const pk_mode pk_sample_mode = {hook, pk_recorder_allocator, 0, reset, flush, restart};
