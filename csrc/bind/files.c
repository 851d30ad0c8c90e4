/* The calls on files that Lua's own library lacks. Most serve base/write.lua, which writes a file
 * whole or not at all. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bind/bind.h"
#include "record/signals.h"

/* Gives the kind and the time of the last change, or nothing. */
static int files_stat(lua_State *L) {
  const char *path = pk_check_path(L, 1);
  struct stat status;
  if (stat(path, &status) != 0) {
    return 0;
  }
  lua_pushstring(L, S_ISREG(status.st_mode)   ? "file"
                    : S_ISDIR(status.st_mode) ? "directory"
                                              : "other");
  lua_pushinteger(L, status.st_mtime);
  return 2;
}

/* The same and the path without links, which takes a system call for each directory in it. */
static int files_inspect(lua_State *L) {
  char resolved[PATH_MAX];
  if (files_stat(L) == 0) {
    return 0;
  }
  lua_pushstring(L, realpath(pk_check_path(L, 1), resolved));
  return 3;
}

/* (path or open file) gives a string that identifies a regular file, by any of its links. */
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

static int close_directory(lua_State *L) {
  DIR **directory = lua_touserdata(L, 1);
  if (*directory != NULL) {
    (void)closedir(*directory);
    *directory = NULL;
  }
  return 0;
}

/* (path) gives the names in a directory, in no order. The list is empty if it cannot be read. */
static int files_list_directory(lua_State *L) {
  const char *path = pk_check_path(L, 1);
  DIR **directory = lua_newuserdatauv(L, sizeof(DIR *), 0);
  *directory = NULL;
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, close_directory);
  lua_setfield(L, -2, "__close");
  lua_setmetatable(L, -2);
  lua_toclose(L, -1);
  lua_newtable(L);
  *directory = opendir(path);
  const struct dirent *entry = NULL;
  for (lua_Integer i = 1; *directory != NULL && (entry = readdir(*directory)) != NULL; i++) {
    lua_pushstring(L, entry->d_name);
    lua_rawseti(L, -2, i);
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

/* The file gets a copy of the descriptor. That never takes the number of a standard stream that is
 * closed, since it would then receive what is written to that stream. */
bool pk_open_descriptor(luaL_Stream *stream, int descriptor, const char *mode) {
  if (descriptor < 0) {
    return false;
  }
  int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  stream->f = copy >= 0 ? fdopen(copy, mode) : NULL;
  int error = errno;
  (void)close(descriptor);
  if (stream->f != NULL) {
    stream->closef = close_stream;
  } else if (copy >= 0) {
    (void)close(copy);
  }
  errno = error;
  return stream->f != NULL;
}

/* (number) gives a file that writes where that descriptor does, at its position. */
static int files_open_descriptor(lua_State *L) {
  int original = (int)pk_optional_id(L, 1, INT_MAX, "a descriptor");
  luaL_Stream *stream = pk_new_file(L);
  return pk_open_descriptor(stream, dup(original), "wb") ? 1 : luaL_fileresult(L, false, NULL);
}

/* (path, old) creates a file that is to replace `old`. It has the permissions of that from the
 * start, and is refused if they forbid writing. */
static int files_create_draft(lua_State *L) {
  const char *path = pk_check_path(L, 1), *old = pk_check_path(L, 2);
  luaL_Stream *stream = pk_new_file(L);
  struct stat status;
  bool replaces = stat(old, &status) == 0;
  if (replaces && faccessat(AT_FDCWD, old, W_OK, AT_EACCESS) != 0) {
    return luaL_fileresult(L, false, NULL);
  }
  mode_t mode = replaces ? status.st_mode & 0777 : 0666;
  int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor >= 0 && replaces) {
    (void)fchmod(descriptor, mode); /* the umask may have taken some away */
  }
  return pk_open_descriptor(stream, descriptor, "wb") ? 1 : luaL_fileresult(L, false, NULL);
}

/* (directory) gives a file there that has no name, so nothing is left however the process ends. */
static int files_create_temporary(lua_State *L) {
  const char *directory = pk_check_path(L, 1);
  luaL_Stream *stream = pk_new_file(L);
  char path[PATH_MAX];
  int size = snprintf(path, sizeof path, "%s/profkit-XXXXXX", directory);
  errno = ENAMETOOLONG;
  int descriptor = size < PATH_MAX ? mkstemp(path) : -1;
  if (descriptor >= 0) {
    (void)unlink(path);
  }
  return pk_open_descriptor(stream, descriptor, "w+b") ? 1 : luaL_fileresult(L, false, NULL);
}

/* Keeps any file from taking the number of a standard stream that is closed. /dev/null is opened
 * in its place, read-only for an output and write-only for an input, so that using it still fails.
 */
static int files_reserve_standard_streams(lua_State *L) {
  (void)L;
  for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++) {
    if (fcntl(number, F_GETFD) < 0) {
      (void)open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
  return 0;
}

/* Whether the file is a pipe or a socket that nobody reads any more. */
static int files_has_lost_reader(lua_State *L) {
  struct pollfd file = {.fd = fileno(pk_check_file(L, 1)), .events = POLLOUT};
  lua_pushboolean(L, poll(&file, 1, 0) > 0 && (file.revents & (POLLERR | POLLHUP)) != 0);
  return 1;
}

/* Whether any write to the file has failed: `print` does not say. */
static int files_has_failed(lua_State *L) {
  lua_pushboolean(L, ferror(pk_check_file(L, 1)));
  return 1;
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
  static const int fatal[] = {PK_ENDING_SIGNALS};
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
      {"stat", files_stat},
      {"inspect", files_inspect},
      {"identity", files_identity},
      {"list_directory", files_list_directory},
      {"read_link", files_read_link},
      {"open_descriptor", files_open_descriptor},
      {"has_failed", files_has_failed},
      {"has_lost_reader", files_has_lost_reader},
      {"reserve_standard_streams", files_reserve_standard_streams},
      {"create_temporary", files_create_temporary},
      {"create_draft", files_create_draft},
      {"note_draft", files_note_draft},
      {"forget_draft", files_forget_draft},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
