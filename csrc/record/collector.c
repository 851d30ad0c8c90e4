#include "record/collector.h"

enum { PROPAGATING = 0, ATOMIC = 2, BETWEEN_CYCLES = 8 }; /* values of `phase` */
enum { GENERATIONAL = 1, MAJOR = 2 };    /* values of `kind`; only 5.5 has the second */
enum { BY_USER = 1, FOR_FINALIZER = 2 }; /* bits of `stopped` */

/* A larger debt comes from a large block, which Lua fills in before it collects. */
enum { SMALL_DEBT = 16384 };

const pk_lua_globals pk_unknown_collector = {.balance = PTRDIFF_MIN / 2 * PK_DEBT_SIGN,
                                             .phase = BETWEEN_CYCLES};

pk_collector *pk_collector_find(lua_State *L) {
  pk_collector *collector = ((const pk_lua_state *)L)->globals;
  void *heap;
  bool is_known = collector->allocate == lua_getallocf(L, &heap) && collector->heap == heap &&
                  (collector->bytes_less_debt + pk_collector_debt(collector)) / 1024 ==
                      lua_gc(L, LUA_GCCOUNT) &&
                  collector->stopped == BY_USER && !collector->is_stepping &&
                  collector->phase <= BETWEEN_CYCLES && collector->kind <= MAJOR;
  return is_known ? collector : &pk_unknown_collector;
}

pk_collector_state pk_collector_observe(pk_collector *collector) {
  if (collector->is_stepping || (collector->stopped & FOR_FINALIZER) ||
      collector->phase == ATOMIC) {
    return PK_COLLECTING;
  }
  if (collector->kind != GENERATIONAL) { /* 5.4 says so too during a major collection */
    return LUA_VERSION_NUM < 505 && collector->phase != BETWEEN_CYCLES
               ? PK_COLLECTING_IF_GENERATIONAL
               : PK_NOT_COLLECTING;
  }
  if (collector->phase != PROPAGATING) {
    return PK_COLLECTING;
  }
  bool has_small_debt =
      pk_collector_is_due(collector, 0) && pk_collector_debt(collector) < SMALL_DEBT;
  return has_small_debt ? PK_COLLECTING_IF_PAID : PK_NOT_COLLECTING;
}

bool pk_collector_confirm(pk_collector *collector, pk_collector_state state) {
  switch (state) {
  case PK_COLLECTING_IF_PAID:
    return !pk_collector_is_due(collector, 0);
  case PK_COLLECTING_IF_GENERATIONAL:
    return collector->kind == GENERATIONAL;
  default:
    return state == PK_COLLECTING;
  }
}
