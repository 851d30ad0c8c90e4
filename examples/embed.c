/* cc examples/embed.c $(pkg-config --cflags --libs lua5.4) -o embed && ./embed
 * How does a C program's time divide between its own code, shown as (host), and its scripts? */
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <time.h>

static void run(lua_State *L, const char *code) {
  if (luaL_dostring(L, code)) {
    (void)fprintf(stderr, "%s\n", lua_tostring(L, -1));
    exit(EXIT_FAILURE);
  }
}

static void draw(void) {
  for (clock_t until = clock() + CLOCKS_PER_SEC / 500; clock() < until;) {
  }
}

int main(void) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  run(L, "function update() for _ = 1, 100000 do end end");
  run(L, "recorder = require('profkit').recorder { clock = 'cpu' }:start()");
  for (int frame = 0; frame < 50; frame++) {
    lua_getglobal(L, "update");
    lua_call(L, 0, 0);
    draw();
  }
  run(L, "print(recorder:stop():top(2))");
  lua_close(L);
  return EXIT_SUCCESS;
}
