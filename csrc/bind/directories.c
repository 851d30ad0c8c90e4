/* Makes and removes directories. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bind/bind.h"

static int directories_create(lua_State *L) {
  const char *path = pk_check_path(L, 1);
  return luaL_fileresult(L, mkdir(path, 0777) == 0, path);
}

/* (parent) gives the path of a new directory that only this user can enter. */
static int directories_create_temporary(lua_State *L) {
  const char *pattern = lua_pushfstring(L, "%s/profkit-XXXXXX", pk_check_path(L, 1));
  size_t size = strlen(pattern) + 1;
  char *path = memcpy(lua_newuserdatauv(L, size, 0), pattern, size);
  if (mkdtemp(path) == NULL) {
    return luaL_fileresult(L, false, NULL);
  }
  lua_pushstring(L, path);
  return 1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  (void)remove(path);
  return 0;
}

/* (path) removes it with all that it holds, and follows no link. */
static int directories_remove(lua_State *L) {
  enum { MAX_OPEN = 16 };
  (void)nftw(pk_check_path(L, 1), remove_entry, MAX_OPEN, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
  return 0;
}

void pk_open_directories(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"create", directories_create},
      {"create_temporary", directories_create_temporary},
      {"remove", directories_remove},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  lua_setfield(L, -2, "directories");
}
