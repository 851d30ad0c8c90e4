#include "record/unwinder.h"

#include <lauxlib.h>
#include <string.h>

#if defined(__GLIBC__) && defined(__linux__) && !defined(PK_PORTABLE)
#include <unwind.h>

typedef struct {
  pk_c_stack *stack;
  bool is_in_handler, is_whole;
} walk;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *state) {
  walk *w = state;
  int was_interrupted = 0;
  uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
  w->is_whole = address == 0;
  w->is_in_handler = w->is_in_handler && !was_interrupted;
  if (w->is_whole || w->stack->depth == PK_MAX_C_FRAMES) {
    return _URC_NORMAL_STOP;
  }
  if (!w->is_in_handler) { /* a return address is just after its call */
    w->stack->frames[w->stack->depth++] =
        (pk_c_frame){address - !was_interrupted, _Unwind_GetRegionStart(context)};
  }
  return _URC_NO_REASON;
}

static void unwind(pk_c_stack *stack, bool is_in_handler) {
  walk w = {stack, is_in_handler, false};
  stack->depth = 0;
  _Unwind_Reason_Code end = _Unwind_Backtrace(add_frame, &w);
  pk_c_frame *frames = stack->frames;
  if (!w.is_whole) {
    if (end == _URC_END_OF_STACK && stack->depth > 0) { /* at code that has no unwind table */
      frames[stack->depth - 1].function = frames[stack->depth - 1].address;
    }
    frames[stack->depth++] = (pk_c_frame){0};
  }
  for (size_t i = 0, j = stack->depth - 1; i < stack->depth / 2; i++, j--) {
    pk_c_frame inner = frames[i];
    frames[i] = frames[j];
    frames[j] = inner;
  }
}

void pk_unwind_interrupted(pk_c_stack *stack) {
  unwind(stack, true);
}

static void add_landmark(pk_landmark_set *set, uintptr_t address) {
  if (set->count < PK_MAX_LANDMARKS && !pk_is_landmark(set, address)) {
    set->items[set->count++] = address;
  }
}

/* The place of a function's innermost frame, or 0. */
static size_t find_frame(const pk_c_stack *stack, lua_CFunction function) {
  size_t at = stack->depth - 1;
  while (at > 0 && stack->frames[at].function != (uintptr_t)function) {
    at--;
  }
  return at;
}

static int call_in_every_way(lua_State *L);

/* Notes what lies between it and call_in_every_way. */
static int probe(lua_State *L) {
  pk_landmarks *landmarks = lua_touserdata(L, lua_upvalueindex(1));
  pk_c_stack stack;
  unwind(&stack, false);
  size_t outer = find_frame(&stack, call_in_every_way), inner = find_frame(&stack, probe);
  if (outer > 0 && inner > outer + 1) {
    for (size_t at = outer + 1; at < inner; at++) {
      add_landmark(&landmarks->functions, stack.frames[at].function);
    }
    add_landmark(&landmarks->call_sites, stack.frames[inner - 1].address);
    landmarks->resume = stack.frames[outer + 1].function; /* the last way that is tried */
  }
  return 0;
}

/* (function, argument) */
static int call_in_every_way(lua_State *L) {
  for (int copies = 0; copies < 3; copies++) {
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
  }
  lua_call(L, 1, 0);
  if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
    return lua_error(L);
  }
  lua_State *thread = lua_newthread(L);
  lua_insert(L, 1);
  lua_xmove(L, thread, 2);
  int results;
  return lua_resume(thread, L, 1, &results) == LUA_OK ? 0 : luaL_error(L, "not enough memory");
}

void pk_landmarks_find(pk_landmarks *landmarks, lua_State *L) {
  lua_pushlightuserdata(L, landmarks);
  lua_pushcclosure(L, probe, 1);
  if (luaL_loadstring(L, "local f = ... f() for _ in f do end return f()") != LUA_OK) {
    lua_error(L);
  }
  for (int callee = lua_gettop(L), argument = callee - 1; callee >= argument; callee--) {
    lua_pushcfunction(L, call_in_every_way);
    lua_pushvalue(L, callee);
    lua_pushvalue(L, argument);
    lua_call(L, 2, 0);
  }
  lua_pop(L, 2);
  if (landmarks->call_sites.count == 0) {
    lua_pushliteral(L, "cannot record: native needs Lua and profkit to have unwind tables; "
                       "compile them with -fasynchronous-unwind-tables");
    lua_error(L);
  }
}

#else
void pk_landmarks_find(pk_landmarks *landmarks, lua_State *L) {
  (void)landmarks;
  lua_pushliteral(L,
                  "cannot record: native needs Linux with glibc, and a build without "
                  "PK_PORTABLE; without native, samples still show the C functions that Lua calls");
  lua_error(L);
}

void pk_unwind_interrupted(pk_c_stack *stack) {
  stack->depth = 0;
}
#endif
