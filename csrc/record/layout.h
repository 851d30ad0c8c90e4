/* The little that the recorder knows of Lua's insides, beyond its interface.
 *
 * In Lua 5.4 and 5.5, the record of a call starts with the place of its function on the stack, has
 * its caller's record as its third word, and a value is a word followed by a tag. The rest is found
 * by experiment as a recording starts, and all of it is checked then against what the interface
 * says. collector.h has what is known of the garbage collector. */
#ifndef PK_LAYOUT_H
#define PK_LAYOUT_H

#include <lua.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* When Lua asks for a new object it gives its type as the old size, and this for a prototype. */
enum { PK_PROTOTYPE = LUA_NUMTYPES + 1 };

enum { PK_MAX_LOCALS = 255 };

typedef union {
  void *pointer;
  lua_Integer integer;
  lua_Number number;
} pk_lua_word;

typedef struct {
  pk_lua_word word;
  char tag;
} pk_lua_value;

/* The start of every object. Those without a finalizer are in one list, newest first. */
typedef struct pk_lua_object {
  struct pk_lua_object *older;
  unsigned char type;
} pk_lua_object;

/* The start of a lua_State. */
typedef struct {
  void *older;
  unsigned char unused_bytes[6];
  void *unused_top;
  const void *globals;
} pk_lua_thread;

typedef struct {
  size_t thread_size;
  size_t code_offset;             /* where a closure has its prototype or its C function */
  char light_tag;                 /* of a C function that is not a closure */
  const volatile void *collector; /* a pk_collector */
} pk_layout;

/* Raises if this Lua is not as expected. */
void pk_layout_probe(pk_layout *layout, lua_State *L);

/* Right after a main chunk with so many arguments has returned no results to a C function, and
 * before anything is pushed: copies its local variables to `keeper`, so that they stay alive. That
 * needs room for one value more than PK_MAX_LOCALS. */
void pk_keep_locals(lua_State *L, int argument_count, lua_State *keeper);

static inline const char *pk_pointer_at(const void *place) {
  const char *pointer;
  memcpy(&pointer, place, sizeof pointer);
  return pointer;
}

/* The address of the code that a call runs: a C function, or the prototype that all closures of a
 * Lua function share. Asking the interface would take a third of the time of tracing a call. */
static inline uintptr_t pk_code_of_call(const pk_layout *layout, const lua_Debug *call) {
  const char *slot = pk_pointer_at(call->i_ci), *function = pk_pointer_at(slot);
  bool is_light = slot[sizeof(pk_lua_word)] == layout->light_tag;
  return (uintptr_t)(is_light ? function : pk_pointer_at(function + layout->code_offset));
}

/* Moves to the caller, if there is one. lua_getstack would start from the top again. Under the
 * outermost call is one more record, which stands for no call. */
static inline bool pk_step_to_caller(lua_Debug *call) {
  const char *caller = pk_pointer_at((const char *)call->i_ci + 2 * sizeof caller);
  if (caller == NULL || pk_pointer_at(caller + 2 * sizeof caller) == NULL) {
    return false;
  }
  call->i_ci = (struct CallInfo *)caller;
  return true;
}

/* pk_code_of_call, for a function on the stack. */
static inline uintptr_t pk_code_of_value(const pk_layout *layout, lua_State *L, int index) {
  return lua_iscfunction(L, index)
             ? (uintptr_t)lua_tocfunction(L, index)
             : (uintptr_t)pk_pointer_at((const char *)lua_topointer(L, index) +
                                        layout->code_offset);
}

/* Whether a block that is being resized is the stack of a call, which then cannot be looked at.
 * Depending on the release, the call's place is meanwhile an address or an offset. */
static inline bool pk_is_stack_of(const lua_Debug *call, uintptr_t block, size_t size) {
  uintptr_t place = (uintptr_t)pk_pointer_at(call->i_ci);
  return place < size || place - block < size;
}

/* The inverse of lua_getextraspace. */
static inline lua_State *pk_thread_in(void *block) {
  return (lua_State *)((char *)block + LUA_EXTRASPACE);
}

#endif
