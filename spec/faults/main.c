/* Runs spec/faults/main.lua with a global `fail_allocation`, which makes one allocation fail.
 * The linker sends the core's allocations here, and Lua's come through `allocate`. */
#include <sanitizer/lsan_interface.h>
#include <stdbool.h>

#include "../support/host.h"

static lua_Integer countdowns[2]; /* the core's, then Lua's; the allocation that reaches 0 fails */
static int retries;

static bool core_fails(void) {
  return countdowns[0] > 0 && --countdowns[0] == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size) {
  return core_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
  return core_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size) {
  return core_fails() ? NULL : __real_realloc(block, size);
}

/* lua-cjson loses its own buffer when Lua runs out of memory inside it. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) {
  return "leak:cjson";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Lua collects garbage and tries once more, so that attempt must fail too. */
static void *allocate(void *unused, void *block, size_t old_size, size_t size) {
  (void)unused;
  if (size == 0) {
    free(block);
    return NULL;
  }
  bool grows = block == NULL || size > old_size;
  if (grows && countdowns[1] > 0 && --countdowns[1] == 0) {
    retries = 2;
  }
  return grows && retries > 0 && retries-- ? NULL : __real_realloc(block, size);
}

/* (whose, n, action): calls the action with the nth allocation failing. Gives whether it got that
 * far, then what pcall would. */
static int fail_allocation(lua_State *L) {
  lua_Integer *countdown =
      &countdowns[luaL_checkoption(L, 1, NULL, (const char *const[]){"core", "lua", NULL})];
  *countdown = luaL_checkinteger(L, 2);
  lua_settop(L, 3);
  bool succeeded = lua_pcall(L, 0, 1, 0) == LUA_OK, reached = *countdown == 0;
  *countdown = retries = 0;
  lua_pushboolean(L, reached);
  lua_pushboolean(L, succeeded);
  lua_pushvalue(L, 3);
  return 3;
}

int main(void) {
  lua_State *L = host_new_state(allocate);
  lua_register(L, "fail_allocation", fail_allocation);
  host_run(L, "spec/faults/main.lua");
  lua_gc(L, LUA_GCCOLLECT);
  __lsan_do_leak_check(); /* now, while the modules are loaded and have names */
  lua_close(L);
  return EXIT_SUCCESS;
}
