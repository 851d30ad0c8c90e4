#include "record/layout.h"

#include <lauxlib.h>

/* What an allocator has seen of the newest object of each type, which Lua gives as its old size. */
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
  bool is_readable = pk_code_of_call(&call) == (uintptr_t)confirm && pk_step_to_caller(&call) &&
                     call.i_ci == caller.i_ci;
  return is_readable ? 0 : unexpected(L);
}

static int run_probe(lua_State *L) {
  probe *t = lua_touserdata(L, 1);
  lua_newtable(L);
  const void *table = lua_topointer(L, -1), *thread = lua_newthread(L);
  if (luaL_loadstring(L, "") != LUA_OK) {
    return lua_error(L);
  }
  lua_Debug call;
  lua_getstack(L, 0, &call);
  if (((const pk_lua_object *)thread)->older != table || pk_type_of(thread) != LUA_TTHREAD ||
      thread != pk_thread_in(t->blocks[LUA_TTHREAD]) ||
      pk_code_of_value(L, -1) != (uintptr_t)t->blocks[PK_PROTOTYPE] ||
      pk_code_of_call(&call) != (uintptr_t)run_probe) {
    return unexpected(L);
  }
  t->layout = (pk_layout){t->sizes[LUA_TTHREAD], pk_collector_find(L)};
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
  lua_Debug call;
  lua_getstack(L, 0, &call);
  pk_lua_call *ended = (pk_lua_call *)pk_record_of(&call)->callee;
  call.i_ci = (struct CallInfo *)ended;
  if (!lua_getinfo(keeper, "ft", &call) || call.istailcall) {
    return; /* what took the chunk's place has been kept, and with it its upvalues */
  }
  const pk_lua_value *copy = ended->function + argument_count + 1;
  bool has_next = ended->callee != NULL; /* lua_getlocal reads it */
  if (!has_next || copy->word.pointer != ended->function->word.pointer) {
    return;
  }
  ended->function = copy;
  const char *name;
  for (int i = 1; i <= PK_MAX_LOCALS && (name = lua_getlocal(keeper, &call, i)) != NULL; i++) {
    if (strcmp(name, "(temporary)") == 0) {
      lua_pop(keeper, 1);
      break;
    }
  }
}
