/* The libFuzzer program: gives each input to the Lua function that spec/fuzz/main.lua returns. */
#include <stdint.h>

#include "../support/host.h"

/* Most of a parser is Lua, whose lines libFuzzer would not see without these. */
__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t lua_lines[1 << 16];

static void count_line(lua_State *L, lua_Debug *event) {
  lua_getinfo(L, "S", event);
  lua_lines[(event->srclen * 7919 + (size_t)event->linedefined * 257 + (size_t)event->currentline) %
            sizeof lua_lines] = 1;
}

/* With the default, most of the time goes on faulting in fresh pages for the input's buffers. */
const char *__asan_default_options(void) { /* NOLINT: the sanitizer's name */
  return "quarantine_size_mb=16:malloc_context_size=2";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static lua_State *L;
  if (L == NULL) {
    L = luaL_newstate();
    host_run(L, "spec/fuzz/main.lua");
    lua_sethook(L, count_line, LUA_MASKLINE, 0);
  }
  lua_pushvalue(L, -1);
  lua_pushlstring(L, (const char *)data, size);
  if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
    (void)fprintf(stderr, "finding: %s\n", lua_tostring(L, -1));
    abort();
  }
  return 0;
}
