/* Reads the running thread's C stack with libgcc, and knows which of its frames are Lua's own.
 *
 * Lua may be stripped, or linked into its host, so nothing here goes by a name: the addresses that
 * matter are learnt by calling a probe in each way that Lua can. */
#ifndef PK_UNWINDER_H
#define PK_UNWINDER_H

#include <lua.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PK_MAX_C_FRAMES = 256, PK_MAX_LANDMARKS = 64 };

typedef struct {
  uintptr_t address;  /* within the instruction that is running, or making a call */
  uintptr_t function; /* where its function starts */
} pk_c_frame;

/* Outermost first. If the outer frames could not be read, one that is all zero stands for them. */
typedef struct {
  size_t depth;
  pk_c_frame frames[PK_MAX_C_FRAMES + 1];
} pk_c_stack;

typedef struct {
  size_t count;
  uintptr_t items[PK_MAX_LANDMARKS];
} pk_landmark_set;

/* Starts zeroed. */
typedef struct {
  pk_landmark_set call_sites; /* the instructions with which Lua calls a C function */
  pk_landmark_set functions;  /* those that lie between a call of Lua and the code that it runs */
  uintptr_t resume;           /* lua_resume */
} pk_landmarks;

static inline bool pk_is_landmark(const pk_landmark_set *set, uintptr_t address) {
  for (size_t i = 0; i < set->count; i++) {
    if (set->items[i] == address) {
      return true;
    }
  }
  return false;
}

/* Raises if C stacks cannot be read here. It must come first, as libgcc's first use takes locks. */
void pk_landmarks_find(pk_landmarks *landmarks, lua_State *L);

/* From a signal handler: the stack that the signal interrupted. */
void pk_unwind_interrupted(pk_c_stack *stack);

#endif
