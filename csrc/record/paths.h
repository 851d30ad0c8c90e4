/* The tree of call paths that a recording has seen. Its root, node 0, is the host's own code. */
#ifndef PK_PATHS_H
#define PK_PATHS_H

#include "record/functions.h"

/* The most frames that are read from a thread's stack, which bounds the cost of a sample. */
enum { PK_MAX_WALK = 256 };

/* What a node may have in place of a function. */
enum {
  PK_TRUNCATED = 0,  /* the calls beyond PK_MAX_WALK */
  PK_COLLECTOR = -1, /* the garbage collector */
  PK_NO_STACK = -2,  /* Lua was running, but no hook came to say where */
  PK_LABELS = -3,    /* not a frame: the paths under it have the set of labels numbered `line` */
  PK_C_FRAME = -4,   /* the one in row `line` of `c_frames` */
  PK_CALLED_C_FRAME = -5, /* the same, but its function is the one of the parent node */
};

typedef struct {
  pk_id parent;
  int32_t function;
  uint32_t line; /* the one that the function is running, or 0 */
} pk_path_node;

/* Starts zeroed, but for the settings. */
typedef struct {
  pk_functions functions;
  pk_table nodes;
  pk_table c_frames; /* of pk_c_frame */
  size_t byte_limit;
  bool keeps_lines;
} pk_paths;

/* A thread's stack as it was read, outermost call first. */
typedef struct {
  size_t depth;
  const void *call_infos[PK_MAX_WALK + 1];
  pk_id nodes[PK_MAX_WALK + 1];
  pk_id leaf; /* the last of them, or with none the node that they would be under */
} pk_backtrace;

static inline pk_path_node pk_paths_node(const pk_paths *paths, pk_id node) {
  return ((const pk_path_node *)paths->nodes.keys)[node];
}

pk_status pk_paths_intern(pk_paths *paths, pk_path_node key, pk_id *node);

/* The node that gives the paths under `parent` a set of labels; with no set, the parent itself. */
pk_status pk_paths_label(pk_paths *paths, pk_id parent, pk_id labels, pk_id *node);

/* The next two push a value on L, so only a hook may call them. The calls may be any thread's. */

/* The node for a call in progress, made under `parent`. */
pk_status pk_paths_extend(pk_paths *paths, pk_id parent, lua_State *L, lua_Debug *call,
                          pk_id *node);

/* Reads a stack from `top` outwards, and puts it under `root`. `top` is NULL for an empty stack. */
pk_status pk_paths_walk(pk_paths *paths, pk_id root, lua_State *L, const lua_Debug *top,
                        pk_backtrace *stack);

size_t pk_paths_bytes(const pk_paths *paths);

/* Forgets the tree, but not the functions. */
void pk_paths_clear(pk_paths *paths);

/* The level that was running just before an event: a function that is being called has not begun,
 * unless there is no other. */
static inline int pk_level_before(lua_State *L, const lua_Debug *event) {
  lua_Debug caller;
  return event->event == LUA_HOOKCALL && lua_getstack(L, 1, &caller);
}

#endif
