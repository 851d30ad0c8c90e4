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
  if (s->pending.is_being_read ||
      s->unarmed <= (int64_t)r->arming_steps * NANOSECONDS_PER_STEP / r->settings.period) {
    return;
  }
  pk_collector_state state = pk_collector_observe(r->collector);
  int count = state == PK_COLLECTING ? 1 : 1 + (int)pk_recorder_random(r, MOST_INSTRUCTIONS);
  bool is_in_lua = pk_recorder_arm(r, PK_NEXT_EVENT, count);
  if (!is_in_lua && state != PK_COLLECTING) { /* no hook will come in time to confirm it */
    state = PK_NOT_COLLECTING;
  }
  int64_t now = pk_nanoseconds(false);
  pk_history_entry entry = {.first = now, .last = now, .amount = atomic_exchange(&s->unarmed, 0)};
  pk_pending_add(&s->pending, (pk_pending_sample){entry, state, is_in_lua});
}

/* Charges a sample to its stack, or to the collector under that. */
static pk_status charge(pk_recorder *r, pk_pending_sample sample, lua_State *L, int level) {
  bool is_collecting = pk_collector_confirm(r->collector, sample.state);
  pk_id *node = &sample.ticks.node;
  pk_c_stack c_stack;
  pk_pending_c_stack(&r->sampler.pending, *node, &c_stack);
  if (!sample.is_in_lua) {
    PK_TRY(pk_mixed_stack_of_host(r, &c_stack, node));
  } else if (L == NULL) {
    PK_TRY(pk_paths_intern(&r->paths, (pk_path_node){0, PK_NO_STACK, 0}, node));
  } else if (r->settings.is_native) {
    PK_TRY(pk_mixed_stack(r, &c_stack, L, level, is_collecting, node));
  } else {
    pk_backtrace stack;
    PK_TRY(pk_recorder_walk(r, L, level, &stack));
    *node = stack.leaf;
  }
  if (is_collecting) {
    PK_TRY(pk_paths_intern(&r->paths, (pk_path_node){*node, PK_COLLECTOR, 0}, node));
  }
  return pk_history_add(&r->sampler.history, sample.ticks);
}

/* L is NULL where no hook has come. A tick that comes meanwhile joins the next sample. */
static pk_status charge_pending(pk_recorder *r, lua_State *L, int level) {
  pk_pending *pending = &r->sampler.pending;
  pk_status status = PK_OK;
  pending->is_being_read = true;
  atomic_signal_fence(memory_order_seq_cst);
  for (size_t i = 0; i < pending->count && status == PK_OK; i++) {
    status = charge(r, pending->items[i], L, level);
  }
  pk_pending_clear(pending);
  atomic_signal_fence(memory_order_seq_cst);
  pending->is_being_read = false;
  return status;
}

static void hook(lua_State *L, lua_Debug *event) {
  pk_recorder *r = pk_recorder_for(L, event, pk_recorder_allocator);
  if (r == NULL) {
    return;
  }
  pk_recorder_rehook(r, L, 0);
  if (r->sampler.pending.has_any_in_lua) {
    pk_recorder_check(r, charge_pending(r, L, pk_level_before(L, event)));
  }
}

static pk_status flush(pk_recorder *r) {
  return charge_pending(r, NULL, 0);
}

/* Ticks are not counted during a pause. */
static void restart(pk_recorder *r) {
  (void)r;
}

static void reset(pk_recorder *r) {
  pk_history_free(&r->sampler.history);
  pk_pending_clear(&r->sampler.pending);
  r->sampler.unarmed = 0;
}

const pk_mode pk_sample_mode = {hook, pk_recorder_allocator, 0, reset, flush, restart};
