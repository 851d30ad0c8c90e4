/* What Lua's garbage collector is doing, read from the start of the private `global_State`.
 * Lua has no interface for this. Everything here only reads, so is safe in a signal handler. */
#ifndef PK_COLLECTOR_H
#define PK_COLLECTOR_H

#include "record/objects.h"

typedef struct {
  lua_Alloc allocate;
  void *heap;
  /* Together they give the size of the heap. Allocating changes only the second, and a collection
   * that pays off the debt changes both. */
  ptrdiff_t bytes_less_debt, balance;
  size_t unused_counts[2];
  struct {
    void *buckets;
    int count, capacity;
  } unused_strings;
  pk_lua_value unused_values[2];
  unsigned unused_seed;
#if LUA_VERSION_NUM >= 505
  unsigned char unused_parameters[LUA_GCPN], unused_white, phase, kind, is_stepping, stopped;
#else
  unsigned char unused_white, phase, kind, is_stepping, unused_parameters[2], stopped;
#endif
} pk_lua_globals;

typedef const volatile pk_lua_globals pk_collector;

/* The sign of `balance` when it is a debt. */
enum { PK_DEBT_SIGN = LUA_VERSION_NUM >= 505 ? -1 : 1 };

static inline ptrdiff_t pk_collector_debt(pk_collector *collector) {
  return PK_DEBT_SIGN * collector->balance;
}

/* Never collects. It stands in for the collector of a Lua whose layout is not that of 5.4.4 on. */
extern const pk_lua_globals pk_unknown_collector;

/* The collector must have been stopped with lua_gc, as that is part of the check. */
pk_collector *pk_collector_find(lua_State *L);

/* Whether a collection is due once so many more bytes have been allocated. */
static inline bool pk_collector_is_due(pk_collector *collector, size_t bytes) {
  return pk_collector_debt(collector) + (ptrdiff_t)bytes >= (LUA_VERSION_NUM >= 505 ? 0 : 1);
}

/* Parts of a generational collection set no flag. They are known by what is true afterwards. */
typedef enum {
  PK_NOT_COLLECTING,
  PK_COLLECTING,
  PK_COLLECTING_IF_PAID,
  PK_COLLECTING_IF_GENERATIONAL,
  PK_COLLECTOR_STATES,
} pk_collector_state;

pk_collector_state pk_collector_observe(pk_collector *collector);

/* From the next hook: whether the collector was running when `state` was observed. */
bool pk_collector_confirm(pk_collector *collector, pk_collector_state state);

#endif
