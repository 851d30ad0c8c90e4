/* The tree of call paths that a recording has seen, and the costs that samples put on it. */
#ifndef PK_PATHS_H
#define PK_PATHS_H

#include "core/profile.h"
#include "record/functions.h"

/* The most frames that are read from a stack, which bounds the cost of a sample. */
enum { PK_MAX_WALK = 256 };

/* Stands for the calls beyond those. It is the function of a node under the root. */
#define PK_TRUNCATED 0

/* Where a sample fell. The line is in the source of `function`: for a C function, its caller. */
typedef struct {
  pk_id node, function;
  uint32_t line;
} pk_sample_key;

/* Starts zeroed, but for the limit. */
typedef struct {
  pk_functions functions;
  pk_table nodes, samples;
  size_t byte_limit;
} pk_paths;

/* A stack as it was read, outermost call first. */
typedef struct {
  size_t depth;
  const void *call_infos[PK_MAX_WALK + 1];
  pk_id nodes[PK_MAX_WALK + 1];
  pk_sample_key sample;
} pk_backtrace;

/* The node for a call in progress, made under `parent`. */
pk_status pk_paths_extend(pk_paths *paths, pk_id parent, lua_State *L, lua_Debug *call,
                          pk_id *node);

/* Reads a thread's stack from `level` outwards. Only a hook may, as it pushes a value. */
pk_status pk_paths_walk(pk_paths *paths, lua_State *L, int level, pk_backtrace *stack);

/* Adds an amount, and a number of objects, to a sample. Node 0 is outside Lua. */
pk_status pk_paths_charge(pk_paths *paths, pk_sample_key sample, int64_t amount, double objects);

/* Forgets the tree and its costs, but not the functions. */
void pk_paths_clear(pk_paths *paths);

/* The level that was running just before an event: a function that is being called has not begun,
 * unless there is no other. */
static inline int pk_level_before(lua_State *L, const lua_Debug *event) {
  lua_Debug caller;
  return event->event == LUA_HOOKCALL && lua_getstack(L, 1, &caller);
}

#endif
