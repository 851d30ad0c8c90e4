/* Child processes that load profiles for the command: see cli/workers.lua. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bind/bind.h"

static int workers_cores(lua_State *L) {
  long count = sysconf(_SC_NPROCESSORS_ONLN);
  lua_pushinteger(L, count > 0 ? count : 1);
  return 1;
}

/* Gives each process its end of a pipe from the child, and the parent the child's id too. */
static int workers_fork(lua_State *L) {
  luaL_Stream *stream = pk_new_file(L);
  int ends[2];
  (void)fflush(NULL); /* or both would write what is buffered */
  if (pipe(ends) != 0) {
    return luaL_fileresult(L, false, NULL);
  }
  pid_t child = fork();
  int own = child == 0 ? 1 : 0;
  if (child < 0 || !pk_open_descriptor(stream, ends[own], child == 0 ? "wb" : "rb")) {
    if (child == 0) {
      _exit(1);
    }
    int results = luaL_fileresult(L, false, NULL);
    (void)close(ends[0]);
    (void)close(ends[1]);
    return results;
  }
  (void)close(ends[1 - own]);
  pk_push_optional(L, (uint32_t)child);
  return 2;
}

/* Ends a child at once: the finalizers and drafts that it shares are its parent's to deal with. */
static int workers_leave(lua_State *L) {
  (void)L;
  (void)fflush(stdout);
  _exit(0);
}

/* (child) ends it if need be, and waits for it. */
static int workers_stop(lua_State *L) {
  pid_t child = (pid_t)pk_check_id(L, 1, INT32_MAX, "a child");
  int status = 0;
  if (waitpid(child, &status, WNOHANG) == 0) { /* so it is ours, and is running */
    (void)kill(child, SIGKILL);
    (void)waitpid(child, &status, 0);
  }
  return 0;
}

void pk_open_workers(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"cores", workers_cores}, {"fork", workers_fork}, {"leave", workers_leave},
      {"stop", workers_stop},   {NULL, NULL},
  };
  luaL_newlib(L, functions);
  lua_setfield(L, -2, "workers");
}
