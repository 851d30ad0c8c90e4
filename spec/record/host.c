/* A program that embeds Lua, for what the interpreter cannot show: host SCRIPT.
 *
 * If the script returns a coroutine, the host resumes it to its end, working in between. It then
 * calls the function returned after it. The library `host` is described at each function.
 * Link with --wrap=realloc and --wrap=calloc, so that profkit's own allocations can fail. */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

#include "../support/host.h"
#include "record/history.h"

enum { MAX_THREADS = 8, WORK_NANOSECONDS = 30000000 };

/* Counts down to one failure. */
static _Thread_local lua_Integer c_fuse, lua_fuse;

static bool blows(lua_Integer *fuse) {
  return *fuse > 0 && --*fuse == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*): the linker chooses these names */
void *__real_realloc(void *block, size_t size);
void *__real_calloc(size_t count, size_t size);

void *__wrap_realloc(void *block, size_t size) {
  return blows(&c_fuse) ? NULL : __real_realloc(block, size);
}

void *__wrap_calloc(size_t count, size_t size) {
  return blows(&c_fuse) ? NULL : __real_calloc(count, size);
}

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
  (void)context, (void)old_size;
  if (size == 0) {
    free(block);
    return NULL;
  }
  /* Lua collects and tries again, so it takes two failures in a row to raise an error. */
  bool fails = lua_fuse > 0 && --lua_fuse < 2;
  return fails ? NULL : __real_realloc(block, size);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl*) */

/* (n, in_lua): fails the nth allocation from now. Says whether the last such failure came. */
static int host_fail(lua_State *L) {
  lua_Integer *fuse = lua_toboolean(L, 2) ? &lua_fuse : &c_fuse;
  lua_Integer count = luaL_checkinteger(L, 1);
  lua_pushboolean(L, *fuse == 0);
  *fuse = count;
  return 1;
}

/* Whether the state's allocator is the host's own. */
static int host_has_allocator(lua_State *L) {
  lua_pushboolean(L, lua_getallocf(L, NULL) == allocate);
  return 1;
}

static struct {
  lua_Alloc allocate;
  void *context;
} inner;

static void *pass_on(void *context, void *block, size_t old_size, size_t size) {
  (void)context;
  return inner.allocate(inner.context, block, old_size, size);
}

/* Puts another allocator in front of the present one, for good. */
static int host_cover_allocator(lua_State *L) {
  inner.allocate = lua_getallocf(L, &inner.context);
  lua_setallocf(L, pass_on, NULL);
  return 0;
}

/* (count, nodes): fills a sampler's history with a tick a millisecond, on each node in turn. Gives
 * its entries, their ticks, and the longest time that one spans. */
static int host_fill_history(lua_State *L) {
  lua_Integer count = luaL_checkinteger(L, 1), nodes = luaL_checkinteger(L, 2);
  pk_history history = {0};
  for (lua_Integer i = 0; i < count; i++) {
    pk_history_add(&history, (pk_history_entry){i * 1000000, i * 1000000, 1, (pk_id)(i % nodes)});
  }
  int64_t ticks = 0, longest = 0;
  for (size_t i = 0; i < history.count; i++) {
    int64_t span = history.entries[i].last - history.entries[i].first;
    ticks += history.entries[i].amount;
    longest = span > longest ? span : longest;
  }
  lua_pushinteger(L, (lua_Integer)history.count);
  lua_pushinteger(L, ticks);
  lua_pushinteger(L, longest);
  pk_history_free(&history);
  return 3;
}

static pthread_barrier_t barrier;

/* Waits for every thread of `parallel`. */
static int host_meet(lua_State *L) {
  (void)L;
  pthread_barrier_wait(&barrier);
  return 0;
}

static lua_State *new_state(void);

static void *run_state(void *state) {
  if (lua_pcall(state, 1, 0, 0) != LUA_OK) {
    (void)fprintf(stderr, "%s\n", lua_tostring(state, -1));
    _Exit(EXIT_FAILURE);
  }
  lua_close(state);
  return NULL;
}

/* (count, code): runs the code in so many states and threads, passing each its number. */
static int host_parallel(lua_State *L) {
  pthread_t threads[MAX_THREADS];
  lua_Integer count = luaL_checkinteger(L, 1);
  if (count < 1 || count > MAX_THREADS) {
    return luaL_argerror(L, 1, "out of range");
  }
  pthread_barrier_init(&barrier, NULL, (unsigned)count);
  for (int i = 0; i < count; i++) {
    lua_State *state = new_state();
    luaL_loadstring(state, luaL_checkstring(L, 2));
    lua_pushinteger(state, i + 1);
    pthread_create(&threads[i], NULL, run_state, state);
  }
  for (int i = 0; i < count; i++) {
    pthread_join(threads[i], NULL);
  }
  pthread_barrier_destroy(&barrier);
  return 0;
}

static lua_State *new_state(void) {
  static const luaL_Reg functions[] = {
      {"fail", host_fail},
      {"has_allocator", host_has_allocator},
      {"cover_allocator", host_cover_allocator},
      {"fill_history", host_fill_history},
      {"meet", host_meet},
      {"parallel", host_parallel},
      {NULL, NULL},
  };
  lua_State *L = host_new_state(allocate);
  luaL_openlibs(L);
  luaL_requiref(L, "profkit.core", luaopen_profkit_core, false);
  luaL_newlib(L, functions);
  lua_setglobal(L, "host");
  lua_settop(L, 0);
  return L;
}

static double cpu_time(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void work(void) {
  double until = cpu_time() + WORK_NANOSECONDS;
  while (cpu_time() < until) {
  }
}

int main(int count, char **words) {
  lua_State *L = new_state();
  bool failed = count != 2 || luaL_dofile(L, words[1]);
  if (!failed && lua_isthread(L, 1)) {
    int results;
    while (lua_resume(lua_tothread(L, 1), NULL, 0, &results) == LUA_YIELD) {
      work();
    }
    failed = lua_pcall(L, 0, 0, 0) != LUA_OK;
  }
  if (failed) {
    (void)fprintf(stderr, "%s\n", count == 2 ? lua_tostring(L, -1) : "usage: host SCRIPT");
  }
  lua_close(L);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
