#include "record/relay.h"

/* The registry's key for the newest relay. */
#define NEWEST "profkit.core.relay"

void *pk_relay_allocator(void *relay, void *block, size_t old_size, size_t size) {
  const pk_relay *target = relay;
  return target->allocate(target->context, block, old_size, size);
}

/* A closing state frees its newest objects first. Having no finalizer, a relay keeps its place in
 * that order, and outlives the strings that were made through it. */
pk_relay *pk_relay_get(lua_State *L) {
  if (LUA_VERSION_NUM < 505) {
    return NULL;
  }
  pk_relay current;
  current.allocate = lua_getallocf(L, &current.context);
  lua_getfield(L, LUA_REGISTRYINDEX, NEWEST);
  pk_relay *relay = lua_touserdata(L, -1);
  if (relay == NULL || relay->allocate != current.allocate || relay->context != current.context) {
    relay = lua_newuserdatauv(L, sizeof *relay, 1);
    *relay = current;
    lua_insert(L, -2);
    lua_setiuservalue(L, -2, 1); /* keeps the older one */
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, NEWEST);
  }
  lua_pop(L, 1);
  return relay;
}

void pk_relay_install(pk_relay *relay, lua_State *L, lua_Alloc allocate, void *context) {
  if (relay == NULL) {
    lua_setallocf(L, allocate, context);
  } else {
    *relay = (pk_relay){allocate, context};
    lua_setallocf(L, pk_relay_allocator, relay);
  }
}

void pk_relay_restore(pk_relay *relay, lua_State *L, lua_Alloc allocate, void *context) {
  if (relay != NULL) {
    *relay = (pk_relay){allocate, context};
  }
  lua_setallocf(L, allocate, context);
}
