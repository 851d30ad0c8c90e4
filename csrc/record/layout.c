#include "record/layout.h"

#include <lauxlib.h>

#include "record/collector.h"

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
  lua_pushliteral(L, "cannot record: this Lua is not built like Lua 5.4 or 5.5");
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
  lua_newtable(L);
  const lua_State *thread = lua_newthread(L);
  const pk_lua_object *header = (const pk_lua_object *)thread;
  if (header->older != lua_topointer(L, -2) || header->type != LUA_TTHREAD) {
    return unexpected(L);
  }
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
  t->layout.collector = pk_collector_find(L);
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

/* The record of the call that has returned is still there, after its caller's, and its part of the
 * stack is untouched. So lua_getlocal can read it, once the record points where it did during the
 * call: at the copy of the function that a chunk makes above its arguments. */
void pk_keep_locals(lua_State *L, int argument_count, lua_State *keeper) {
  enum { NEXT = 3 * sizeof(void *) };
  lua_Debug call;
  lua_getstack(L, 0, &call);
  call.i_ci = (struct CallInfo *)pk_pointer_at((const char *)call.i_ci + NEXT);
  if (!lua_getinfo(keeper, "ft", &call) || call.istailcall) {
    return; /* what took the chunk's place has been kept, and with it its upvalues */
  }
  const pk_lua_value *function = (const pk_lua_value *)pk_pointer_at(call.i_ci);
  const pk_lua_value *copy = function + argument_count + 1;
  bool has_next = pk_pointer_at((const char *)call.i_ci + NEXT) != NULL; /* lua_getlocal reads it */
  if (!has_next || copy->word.pointer != function->word.pointer) {
    return;
  }
  memcpy(call.i_ci, (const void *)&copy, sizeof(void *));
  const char *name;
  for (int i = 1; i <= PK_MAX_LOCALS && (name = lua_getlocal(keeper, &call, i)) != NULL; i++) {
    if (strcmp(name, "(temporary)") == 0) {
      lua_pop(keeper, 1);
      break;
    }
  }
}
