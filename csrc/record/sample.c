/* Sampling. A timer's signal counts its ticks and arms a hook, which charges them to the stack.
 *
 * The hook waits for a call or a return too, so the ticks stay with the function that they
 * interrupted, even a long one in C. */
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
  if (s->unarmed > (int64_t)r->arming_steps * NANOSECONDS_PER_STEP / r->settings.period) {
    int count = 1 + (int)pk_recorder_random(r, MOST_INSTRUCTIONS);
    atomic_fetch_add(pk_recorder_arm(r, PK_NEXT_EVENT, count) ? &s->pending : &s->outside,
                     s->unarmed);
    s->unarmed = 0;
  }
}

static void hook(lua_State *L, lua_Debug *event) {
  pk_recorder *r = pk_recorder_for(L, event, pk_recorder_allocator);
  if (r == NULL) {
    return;
  }
  pk_recorder_rehook(r, L, 0);
  int ticks = atomic_exchange(&r->sampler.pending, 0);
  pk_backtrace stack;
  if (ticks > 0 &&
      pk_recorder_check(r, pk_paths_walk(&r->paths, L, pk_level_before(L, event), &stack))) {
    pk_recorder_check(r, pk_paths_charge(&r->paths, stack.sample, ticks, 0));
  }
}

static void flush(pk_recorder *r, bool charge) {
  int ticks = atomic_exchange(&r->sampler.outside, 0) + atomic_exchange(&r->sampler.pending, 0) +
              atomic_exchange(&r->sampler.unarmed, 0);
  if (charge && ticks > 0) {
    pk_recorder_check(r, pk_paths_charge(&r->paths, (pk_sample_key){0}, ticks, 0));
  }
}

static void reset(pk_recorder *r) {
  flush(r, false);
}

const pk_mode pk_sample_mode = {hook, pk_recorder_allocator, 0, reset, flush};
