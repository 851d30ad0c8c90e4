/* A host whose time is split between C and Lua in a known way: game SCRIPT.
 *
 * The script returns a function, which is called in each frame until it returns nothing. Work in C
 * is a number of steps. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdlib.h>

#define APART static __attribute__((noinline))

static volatile unsigned sink;

APART void crunch(lua_Integer steps) {
  for (lua_Integer i = 0; i < steps; i++) {
    sink = sink * 31 + 7;
  }
}

APART void physics(lua_Integer steps) {
  for (lua_Integer i = 0; i < steps; i++) {
    sink = sink * 33 + 5;
  }
}

static inline __attribute__((always_inline)) void blend(lua_Integer steps) {
  for (lua_Integer i = 0; i < steps; i++) {
    sink = sink * 37 + 3;
  }
}

/* (steps) */
static int game_blend(lua_State *L) {
  blend(luaL_checkinteger(L, 1));
  return 0;
}

/* (steps) */
static int game_crunch(lua_State *L) {
  crunch(luaL_checkinteger(L, 1));
  return 0;
}

APART int crunch_after_tail_call(lua_State *L) {
  crunch(luaL_checkinteger(L, 1));
  return 0;
}

/* (steps): an optimizing compiler leaves it no frame. */
static int game_delegate(lua_State *L) {
  return crunch_after_tail_call(L);
}

/* (steps) */
static int game_fail(lua_State *L) {
  crunch(luaL_checkinteger(L, 1));
  return luaL_error(L, "failed");
}

APART void descend(lua_Integer depth, lua_Integer steps) { /* NOLINT(misc-no-recursion) */
  if (depth > 0) {
    descend(depth - 1, steps);
  } else {
    crunch(steps);
  }
  sink++;
}

/* (depth, steps) */
static int game_descend(lua_State *L) {
  descend(luaL_checkinteger(L, 1), luaL_checkinteger(L, 2));
  return 0;
}

static int compare(const void *one, const void *other) {
  (void)other;
  lua_State *L = *(lua_State *const *)one;
  lua_pushvalue(L, 1);
  lua_call(L, 0, 0);
  return 0;
}

/* (callback): calls it through the C library. */
static int game_sort(lua_State *L) {
  lua_State *items[] = {L, L};
  qsort((void *)items, 2, sizeof(lua_State *), compare);
  return 0;
}

/* The script's function gives the steps of physics that are to follow it. */
APART bool frame(lua_State *L) {
  lua_pushvalue(L, 1);
  lua_call(L, 0, 1);
  lua_Integer steps = lua_tointeger(L, -1);
  lua_pop(L, 1);
  physics(steps);
  return steps > 0;
}

int main(int count, char **words) {
  static const luaL_Reg functions[] = {
      {"blend", game_blend}, {"crunch", game_crunch},   {"delegate", game_delegate},
      {"fail", game_fail},   {"descend", game_descend}, {"sort", game_sort},
      {NULL, NULL},
  };
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  luaL_newlib(L, functions);
  lua_setglobal(L, "game");
  if (count != 2 || luaL_dofile(L, words[1])) {
    (void)fprintf(stderr, "%s\n", count == 2 ? lua_tostring(L, -1) : "usage: game SCRIPT");
    lua_close(L);
    return EXIT_FAILURE;
  }
  while (lua_isfunction(L, 1) && frame(L)) {
  }
  lua_close(L);
  return EXIT_SUCCESS;
}
