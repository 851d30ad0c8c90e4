#include "record/layout.h"

#include <lauxlib.h>

/* What an allocator has seen of the newest object of each type. */
typedef struct {
  lua_Alloc allocate;
  void *heap;
  void *blocks[PK_PROTOTYPE + 1];
  size_t sizes[PK_PROTOTYPE + 1];
  pk_layout layout;
} probe;

static void *allocate_and_note(void *context, void *block, size_t old_size, size_t size) {
  probe *t = context;
  void *fresh = t->allocate(t->heap, block, old_size, size);
  if (block == NULL && old_size <= PK_PROTOTYPE) {
    t->blocks[old_size] = fresh;
    t->sizes[old_size] = size;
  }
  return fresh;
}

static int unexpected(lua_State *L) {
  lua_pushliteral(L, "cannot record: this Lua is not built like Lua 5.4");
  return lua_error(L);
}

/* Checks that the call of a C closure, which this is, can be read. */
static int confirm(lua_State *L) {
  lua_Debug call, caller;
  lua_getstack(L, 0, &call);
  lua_getstack(L, 1, &caller);
  const pk_layout *layout = lua_touserdata(L, lua_upvalueindex(1));
  bool is_readable = pk_code_of_call(layout, &call) == (uintptr_t)confirm &&
                     pk_step_to_caller(&call) && call.i_ci == caller.i_ci;
  return is_readable ? 0 : unexpected(L);
}

static int run_probe(lua_State *L) {
  probe *t = lua_touserdata(L, 1);
  const lua_State *thread = lua_newthread(L);
  if (luaL_loadstring(L, "") != LUA_OK) {
    return lua_error(L);
  }
  /* The first word links the closure to another object, so is skipped. */
  const char *closure = lua_topointer(L, -1);
  for (size_t at = sizeof closure; at < t->sizes[LUA_TFUNCTION]; at += sizeof closure) {
    if (pk_pointer_at(closure + at) == t->blocks[PK_PROTOTYPE]) {
      t->layout.code_offset = at;
    }
  }
  lua_Debug call;
  lua_getstack(L, 0, &call);
  const char *slot = pk_pointer_at(call.i_ci);
  if (t->layout.code_offset == 0 || thread != pk_thread_in(t->blocks[LUA_TTHREAD]) ||
      (uintptr_t)pk_pointer_at(slot) != (uintptr_t)run_probe) {
    return unexpected(L);
  }
  t->layout.thread_size = t->sizes[LUA_TTHREAD];
  t->layout.light_tag = slot[sizeof(pk_lua_word)];
  lua_pushlightuserdata(L, &t->layout);
  lua_pushcclosure(L, confirm, 1);
  lua_call(L, 0, 0);
  return 0;
}

void pk_layout_probe(pk_layout *layout, lua_State *L) {
  probe t = {0};
  t.allocate = lua_getallocf(L, &t.heap);
  bool was_collecting = lua_gc(L, LUA_GCISRUNNING) == 1; /* a finalizer would allocate too */
  if (was_collecting) {
    lua_gc(L, LUA_GCSTOP);
  }
  lua_setallocf(L, allocate_and_note, &t);
  lua_pushcfunction(L, run_probe);
  lua_pushlightuserdata(L, &t);
  int status = lua_pcall(L, 1, 0, 0);
  lua_setallocf(L, t.allocate, t.heap);
  if (was_collecting) {
    lua_gc(L, LUA_GCRESTART);
  }
  if (status != LUA_OK) {
    lua_error(L);
  }
  *layout = t.layout;
}
