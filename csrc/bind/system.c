/* The few things, mostly from POSIX, that Lua's own library lacks. */
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "bind/bind.h"
#include "record/clock.h"
#include "scan/numeral.h"

static int system_terminal_width(lua_State *L) {
  int descriptor = fileno(pk_check_file(L, 1));
  struct winsize size = {0};
  if (!isatty(descriptor)) {
    return 0;
  }
  lua_pushinteger(L,
                  ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80);
  return 1;
}

/* (code point) gives how many cells of a terminal it fills. Output is always UTF-8, so the host's
 * locale is not used, and is left as it was. */
static int system_character_width(lua_State *L) {
  wchar_t character = (wchar_t)luaL_checkinteger(L, 1);
  locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  locale_t previous = uselocale(utf8);
  int width = wcwidth(character);
  uselocale(previous);
  if (utf8 != (locale_t)0) {
    freelocale(utf8);
  }
  lua_pushinteger(L, width < 0 ? 1 : width); /* -1 for a character that is not assigned */
  return 1;
}

/* (text) tells whether it is all printable ASCII, ten times as fast as a pattern. */
static int system_is_plain(lua_State *L) {
  size_t size;
  const char *bytes = luaL_checklstring(L, 1, &size);
  bool is_plain = true;
  for (size_t i = 0; i < size; i++) {
    is_plain &= bytes[i] >= ' ' && bytes[i] <= '~';
  }
  lua_pushboolean(L, is_plain);
  return 1;
}

static int system_now(lua_State *L) {
  lua_pushnumber(L, (double)pk_nanoseconds(false) / 1e9);
  return 1;
}

/* (file) lets child processes inherit the file, and gives the path by which they can open it. */
static int system_share(lua_State *L) {
  int descriptor = fileno(pk_check_file(L, 1));
  (void)fcntl(descriptor, F_SETFD, 0);
  lua_pushfstring(L, "/dev/fd/%d", descriptor);
  return 1;
}

/* Unlike SIG_IGN, a handler is not inherited by the programs that we start. */
static void do_nothing(int number) {
  (void)number;
}

/* (boolean): from true to the matching false, writing to a pipe with no reader is only an error. */
static int system_survive_broken_pipes(lua_State *L) {
  static struct sigaction previous;
  static int depth;
  if (lua_toboolean(L, 1) && depth++ == 0) {
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = do_nothing}, &previous);
  } else if (!lua_toboolean(L, 1) && depth > 0 && --depth == 0) {
    sigaction(SIGPIPE, &previous, NULL);
  }
  return 0;
}

static void raise_interrupt(lua_State *L, lua_Debug *event) {
  (void)event;
  lua_sethook(L, NULL, 0, 0);
  pk_raise(L, "interrupted!");
}

void pk_interrupt(lua_State *L) {
  lua_sethook(L, raise_interrupt, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

/* The REPL needs its own handler for Ctrl-C: the interpreter's resets itself after one signal. */
static lua_State *volatile interruptible;

static void handle_interrupt(int signal_number) {
  (void)signal_number;
  if (interruptible != NULL) {
    pk_interrupt(interruptible);
  }
}

/* "raise" or "ignore": what Ctrl-C does from now on. */
static int system_on_interrupt(lua_State *L) {
  bool raises = luaL_checkoption(L, 1, NULL, (const char *const[]){"ignore", "raise", NULL}) == 1;
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  interruptible = raises ? lua_tothread(L, -1) : NULL;
  struct sigaction action = {.sa_handler = handle_interrupt, .sa_flags = raises ? 0 : SA_RESTART};
  return luaL_fileresult(L, sigaction(SIGINT, &action, NULL) == 0, NULL);
}

/* Lua's own < follows the host's locale, and would make the order of output depend on it. */
static int system_precedes(lua_State *L) {
  lua_pushboolean(L, pk_text_compare(pk_check_text(L, 1, "text"), pk_check_text(L, 2, "text")) < 0);
  return 1;
}

/* (text, position). tonumber would need a string of its own for each number. */
static int system_number_at(lua_State *L) {
  pk_text text = pk_check_text(L, 1, "text");
  size_t start = pk_check_id(L, 2, text.size + 1, "a position") - 1;
  pk_number number;
  const char *end = pk_read_number(text.bytes + start, text.bytes + text.size, &number);
  if (end == NULL) {
    luaL_pushfail(L);
  } else {
    pk_push_number(L, number);
  }
  return 1;
}

/* (count, value) gives a list of copies. It is sized once, which spares Lua's rehashing. */
static int system_list(lua_State *L) {
  int count = (int)pk_optional_id(L, 1, INT_MAX, "a count");
  lua_settop(L, 2);
  lua_createtable(L, count, 0);
  for (int i = count; i > 0; i--) {
    lua_pushvalue(L, 2);
    lua_rawseti(L, -2, i);
  }
  return 1;
}

void pk_open_system(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"terminal_width", system_terminal_width},
      {"is_plain", system_is_plain},
      {"character_width", system_character_width},
      {"now", system_now},
      {"number_at", system_number_at},
      {"list", system_list},
      {"precedes", system_precedes},
      {"on_interrupt", system_on_interrupt},
      {"share", system_share},
      {"survive_broken_pipes", system_survive_broken_pipes},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
