/* Reads calls and functions without Lua's interface, by the layouts of objects.h. Those are checked
 * against what the interface says as a recording starts. */
#ifndef PK_LAYOUT_H
#define PK_LAYOUT_H

#include "record/collector.h"

enum { PK_MAX_LOCALS = 255 };

/* What has to be found by experiment. */
typedef struct {
  size_t thread_size;
  pk_collector *collector;
} pk_layout;

/* Raises if this Lua is not as expected. */
void pk_layout_probe(pk_layout *layout, lua_State *L);

/* Right after a main chunk with so many arguments has returned no results to a C function, and
 * before anything is pushed: copies its local variables to `keeper`, so that they stay alive. That
 * needs room for one value more than PK_MAX_LOCALS. */
void pk_keep_locals(lua_State *L, int argument_count, lua_State *keeper);

static inline const pk_lua_call *pk_record_of(const lua_Debug *call) {
  return (const pk_lua_call *)call->i_ci;
}

/* The address of the code that a call runs: a C function, or the prototype that all closures of a
 * Lua function share. Asking the interface would take a third of the time of tracing a call. */
static inline uintptr_t pk_code_of_call(const lua_Debug *call) {
  const pk_lua_value *function = pk_record_of(call)->function;
  const pk_lua_closure *closure = function->word.pointer;
  return function->tag & PK_COLLECTABLE ? (uintptr_t)closure->prototype : (uintptr_t)closure;
}

/* Moves to the caller, if there is one. lua_getstack would start from the top again. Under the
 * outermost call is one more record, which stands for no call. */
static inline bool pk_step_to_caller(lua_Debug *call) {
  const pk_lua_call *caller = pk_record_of(call)->caller;
  if (caller == NULL || caller->caller == NULL) {
    return false;
  }
  call->i_ci = (struct CallInfo *)caller;
  return true;
}

/* pk_code_of_call, for a function on the stack. */
static inline uintptr_t pk_code_of_value(lua_State *L, int index) {
  const pk_lua_closure *closure = lua_topointer(L, index);
  return lua_iscfunction(L, index) ? (uintptr_t)lua_tocfunction(L, index)
                                   : (uintptr_t)closure->prototype;
}

/* Whether a block that is being resized is the stack of a call, which then cannot be looked at.
 * Depending on the release, the call's place is meanwhile an address or an offset. */
static inline bool pk_is_stack_of(const lua_Debug *call, uintptr_t block, size_t size) {
  uintptr_t place = (uintptr_t)pk_record_of(call)->function;
  return place < size || place - block < size;
}

/* The inverse of lua_getextraspace. */
static inline lua_State *pk_thread_in(void *block) {
  return (lua_State *)((char *)block + LUA_EXTRASPACE);
}

#endif
