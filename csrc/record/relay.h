/* Puts an allocator in place of a state's own, and takes it away again.
 *
 * A long string of Lua 5.5 may remember the allocator that made it, and call it when it is freed,
 * long after the recorder has gone. So there Lua is given a relay, which lasts as long as the state
 * and calls whichever allocator is in use. Lua 5.4 needs none. */
#ifndef PK_RELAY_H
#define PK_RELAY_H

#include <lua.h>

typedef struct {
  lua_Alloc allocate;
  void *context;
} pk_relay;

/* NULL where none is needed. It may raise. */
pk_relay *pk_relay_get(lua_State *L);

void pk_relay_install(pk_relay *relay, lua_State *L, lua_Alloc allocate, void *context);
void pk_relay_restore(pk_relay *relay, lua_State *L, lua_Alloc allocate, void *context);

void *pk_relay_allocator(void *relay, void *block, size_t old_size, size_t size);

/* lua_getallocf, looking through a relay. */
static inline lua_Alloc pk_get_allocator(lua_State *L, void **context) {
  lua_Alloc allocate = lua_getallocf(L, context);
  if (LUA_VERSION_NUM >= 505 && allocate == pk_relay_allocator) {
    const pk_relay *relay = *context;
    *context = relay->context;
    return relay->allocate;
  }
  return allocate;
}

#endif
