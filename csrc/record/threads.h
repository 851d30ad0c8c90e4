/* The threads of one Lua state: its main thread and its coroutines.
 *
 * The allocator reports each as it is made and freed. So nothing has to be wrapped to learn which
 * are active, and it does not matter who resumes them, or how. */
#ifndef PK_THREADS_H
#define PK_THREADS_H

#include <lua.h>
#include <stdbool.h>

#include "record/addresses.h"

/* A call in progress. `call_info` is Lua's record of it, which is only ever compared. */
typedef struct {
  const void *call_info;
  pk_id node;
} pk_frame;

typedef struct {
  lua_State *L;
  pk_id labels; /* a set, as the binding numbers them */
  /* For tracing. frames[0] is the root; frames[depth + 1] is the last to have ended, or zero. */
  pk_frame *frames;
  size_t depth, capacity;
  pk_id base; /* the node that the root is under, but for the labels */
  bool is_resuming;
} pk_thread;

/* Starts zeroed. */
typedef struct {
  pk_thread *all;
  size_t count, capacity;
  pk_addresses indexes; /* in `all`, from 1 */
  pk_thread *current;   /* follows its thread when that moves; NULL once it is gone */
} pk_threads;

static inline pk_thread *pk_threads_find(const pk_threads *threads, const lua_State *L) {
  pk_id index = pk_addresses_get(&threads->indexes, (uintptr_t)L);
  return index != 0 ? &threads->all[index - 1] : NULL;
}

/* Whether it is running, or resuming another; if so, `top` is its innermost call. This only reads
 * two fields, so is safe at any moment. A thread that is still being made has no call. */
static inline bool pk_thread_is_active(lua_State *L, lua_Debug *top) {
  return lua_status(L) == LUA_OK && lua_getstack(L, 0, top) && top->i_ci != NULL;
}

/* Adding a known thread, or removing an unknown one, does nothing. */
pk_status pk_threads_add(pk_threads *threads, lua_State *L);
void pk_threads_remove(pk_threads *threads, const lua_State *L);

/* Lua allows no more nested calls of C than this. */
enum { PK_MAX_RESUMERS = 200 };

/* The thread that has resumed L, then the one that has resumed that, and so on. Gives their count.
 * A C function is known to resume the thread that is its first argument or its first upvalue. */
size_t pk_threads_resumers(const pk_threads *threads, const lua_State *L,
                           pk_thread *resumers[PK_MAX_RESUMERS]);

void pk_threads_free(pk_threads *threads);

#endif
