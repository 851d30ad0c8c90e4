/* What it takes to write a file safely, beyond Lua's own library. base/write.lua has the policy. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bind/bind.h"

/* Gives the kind, the time of the last change and the path without links, or nothing. */
static int files_inspect(lua_State *L) {
  const char *path = pk_check_path(L, 1);
  char resolved[PATH_MAX];
  struct stat status;
  if (stat(path, &status) != 0) {
    return 0;
  }
  lua_pushstring(L, S_ISREG(status.st_mode)   ? "file"
                    : S_ISDIR(status.st_mode) ? "directory"
                                              : "other");
  lua_pushinteger(L, status.st_mtime);
  lua_pushstring(L, realpath(path, resolved));
  return 3;
}

/* (path or open file) gives a string that is the same for every way to one regular file. */
static int files_identity(lua_State *L) {
  struct stat status;
  int result = lua_isstring(L, 1) ? stat(pk_check_path(L, 1), &status)
                                  : fstat(fileno(pk_check_file(L, 1)), &status);
  if (result != 0 || !S_ISREG(status.st_mode)) {
    luaL_pushfail(L);
  } else {
    lua_pushfstring(L, "%I %I", (lua_Integer)status.st_dev, (lua_Integer)status.st_ino);
  }
  return 1;
}

static int files_read_link(lua_State *L) {
  char target[PATH_MAX];
  ssize_t size = readlink(pk_check_path(L, 1), target, sizeof target);
  if (size < 0) {
    return luaL_fileresult(L, false, NULL);
  }
  lua_pushlstring(L, target, (size_t)size);
  return 1;
}

static int close_stream(lua_State *L) {
  const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  return luaL_fileresult(L, fclose(stream->f) == 0, NULL);
}

luaL_Stream *pk_new_file(lua_State *L) {
  luaL_Stream *stream = lua_newuserdatauv(L, sizeof *stream, 0);
  stream->closef = NULL;
  luaL_setmetatable(L, LUA_FILEHANDLE);
  return stream;
}

bool pk_open_descriptor(luaL_Stream *stream, int descriptor, const char *mode) {
  stream->f = fdopen(descriptor, mode);
  stream->closef = stream->f != NULL ? close_stream : NULL;
  return stream->f != NULL;
}

/* (number) gives a file that writes where that descriptor does, at its position. */
static int files_open_descriptor(lua_State *L) {
  int original = (int)pk_optional_id(L, 1, INT_MAX, "a descriptor");
  luaL_Stream *stream = pk_new_file(L);
  int copy = fcntl(original, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) {
    return luaL_fileresult(L, false, NULL);
  }
  if (!pk_open_descriptor(stream, copy, "wb")) {
    int results = luaL_fileresult(L, false, NULL);
    (void)close(copy);
    return results;
  }
  return 1;
}

/* Whether any write to the file has failed: `print` does not say. */
static int files_has_failed(lua_State *L) {
  lua_pushboolean(L, ferror(pk_check_file(L, 1)));
  return 1;
}

/* (new, old): renames a file over another, whose permissions it takes. */
static int files_replace(lua_State *L) {
  const char *from = pk_check_path(L, 1), *to = pk_check_path(L, 2);
  struct stat status;
  bool prepared = stat(to, &status) != 0 || chmod(from, status.st_mode & 0777) == 0;
  return luaL_fileresult(L, prepared && rename(from, to) == 0, NULL);
}

/* The drafts that are being written. A report may write a second file while it runs. */
enum { MAX_DRAFTS = 4 };
static char drafts[MAX_DRAFTS][PATH_MAX];
static _Atomic bool is_draft[MAX_DRAFTS];
static _Atomic int draft_count;

static void remove_drafts(int signal_number) {
  for (int i = 0; i < MAX_DRAFTS; i++) {
    if (is_draft[i]) {
      (void)unlink(drafts[i]);
    }
  }
  (void)signal(signal_number, SIG_DFL);
  (void)raise(signal_number);
}

/* A signal that the host handles or ignores is left to it. */
static void swap_handlers(void (*from)(int), void (*to)(int)) {
  static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ};
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
    struct sigaction action;
    if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler == from) {
      (void)sigaction(fatal[i], &(struct sigaction){.sa_handler = to}, NULL);
    }
  }
}

/* (path): a fatal signal removes that file. Gives a number for `forget_draft`, or nothing. */
static int files_note_draft(lua_State *L) {
  const char *path = pk_check_path(L, 1);
  for (int i = 0; i < MAX_DRAFTS && strlen(path) < PATH_MAX; i++) {
    if (!atomic_exchange(&is_draft[i], true)) {
      memcpy(drafts[i], path, strlen(path) + 1);
      draft_count++;
      swap_handlers(SIG_DFL, remove_drafts);
      lua_pushinteger(L, i + 1);
      return 1;
    }
  }
  return 0;
}

static int files_forget_draft(lua_State *L) {
  pk_id draft = pk_optional_id(L, 1, MAX_DRAFTS, "a draft");
  if (draft != 0 && is_draft[draft - 1]) {
    drafts[draft - 1][0] = '\0';
    is_draft[draft - 1] = false;
    if (--draft_count == 0) {
      swap_handlers(remove_drafts, SIG_DFL);
    }
  }
  return 0;
}

void pk_open_files(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"inspect", files_inspect},
      {"identity", files_identity},
      {"read_link", files_read_link},
      {"open_descriptor", files_open_descriptor},
      {"has_failed", files_has_failed},
      {"replace", files_replace},
      {"note_draft", files_note_draft},
      {"forget_draft", files_forget_draft},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
