/* The module profkit.terminal: a thin binding to ncursesw, for the browser. It is apart from
   profkit.core so that no other command pays for loading ncurses. Rows and columns count from 1.
   While it is closed, the terminal, the locale and the signal handlers are as it found them. */
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <lauxlib.h>
#include <locale.h>
#include <lua.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

/* Lua handles the first, ncurses the next two, and the rest end the process. */
static const int SIGNALS[] = {SIGINT,  SIGTSTP, SIGWINCH, SIGTERM, SIGHUP,
                              SIGQUIT, SIGABRT, SIGSEGV,  SIGBUS};
enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof *SIGNALS, FIRST_FATAL = 3, ESCAPE_DELAY_MS = 25 };

static SCREEN *screen; /* ncurses sets up its handlers once, so one screen serves every opening. */
static FILE *keyboard;
static pid_t owner; /* The process that has it open, or 0. A forked worker must leave it alone. */
static struct sigaction other_handlers[SIGNAL_COUNT];
static char *other_locale;

/* It also runs on exit, as after os.exit at the browser's prompt. */
__attribute__((destructor)) static void restore_terminal(void) {
  if (owner == getpid()) {
    endwin();
  }
}

static void restore_and_die(int number) {
  restore_terminal();
  (void)raise(number);
}

static void swap_handlers(void) {
  for (int i = 0; i < SIGNAL_COUNT; i++) {
    struct sigaction next = other_handlers[i];
    sigaction(SIGNALS[i], &next, &other_handlers[i]);
  }
}

static void prepare_handlers(void) {
  sigaction(SIGINT, NULL, &other_handlers[0]);
  for (int i = 1; i < SIGNAL_COUNT; i++) {
    other_handlers[i] = (struct sigaction){
        .sa_handler = i < FIRST_FATAL ? SIG_DFL : restore_and_die, .sa_flags = SA_RESETHAND};
  }
}

/* Any other encoding than UTF-8 would change what Lua's patterns match, and ASCII serves it. */
static bool enter_locale(void) {
  other_locale = strdup(setlocale(LC_CTYPE, NULL));
  bool is_utf8 = setlocale(LC_CTYPE, "") != NULL && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
  if (!is_utf8) {
    (void)setlocale(LC_CTYPE, other_locale);
  }
  return is_utf8;
}

static int terminal_close(lua_State *L) {
  (void)L;
  if (owner != 0) {
    endwin();
    owner = 0;
    swap_handlers();
    (void)setlocale(LC_CTYPE, other_locale);
    free(other_locale);
  }
  return 0;
}

/* Gives the number of colours and whether text is UTF-8; or nil and why it cannot be opened. */
static int terminal_open(lua_State *L) {
  luaL_argcheck(L, owner == 0, 1, "the terminal is open already");
  if (keyboard == NULL) { /* Standard input may have been the profile. */
    keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
  }
  if (keyboard == NULL) {
    luaL_pushfail(L);
    lua_pushliteral(L, "there is no keyboard");
    return 2;
  }
  bool is_utf8 = enter_locale();
  if (screen == NULL) {
    prepare_handlers();
  } else {
    def_shell_mode();
  }
  swap_handlers();
  owner = getpid();
  screen = screen != NULL ? screen : newterm(NULL, stdout, keyboard);
  if (screen == NULL || tigetstr("cup") == NULL) {
    terminal_close(L);
    luaL_pushfail(L);
    lua_pushliteral(L, "TERM names no terminal that can move its cursor");
    return 2;
  }
  refresh();
  cbreak();
  noecho();
  nonl();
  keypad(stdscr, TRUE);
  set_escdelay(ESCAPE_DELAY_MS);
  mouseinterval(0);
  mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
  bool has_colours = has_colors() && start_color() == OK && use_default_colors() == OK;
  lua_pushinteger(L, has_colours ? COLORS : 0);
  lua_pushboolean(L, is_utf8);
  return 2;
}

static int check_int(lua_State *L, int index) {
  return (int)luaL_checkinteger(L, index);
}

/* Blanks the next picture, and gives its height and width. */
static int terminal_erase(lua_State *L) {
  erase();
  lua_pushinteger(L, LINES);
  lua_pushinteger(L, COLS);
  return 2;
}

/* (pair, foreground, background): gives the attribute for these colours; -1 is the default. */
static int terminal_colour(lua_State *L) {
  init_pair((short)check_int(L, 1), (short)check_int(L, 2), (short)check_int(L, 3));
  lua_pushinteger(L, COLOR_PAIR(check_int(L, 1)));
  return 1;
}

/* (row, column, text, attributes) */
static int terminal_put(lua_State *L) {
  attrset(check_int(L, 4));
  mvaddstr(check_int(L, 1) - 1, check_int(L, 2) - 1, luaL_checkstring(L, 3));
  return 0;
}

/* (row, column, whether the cursor shows there) */
static int terminal_show(lua_State *L) {
  curs_set(lua_toboolean(L, 3));
  move(check_int(L, 1) - 1, check_int(L, 2) - 1);
  refresh();
  return 0;
}

/* The next picture is sent whole, because something else has written to the terminal. */
static int terminal_invalidate(lua_State *L) {
  (void)L;
  clearok(curscr, TRUE);
  return 0;
}

static int terminal_has_key(lua_State *L) {
  lua_pushboolean(L, poll(&(struct pollfd){.fd = fileno(keyboard), .events = POLLIN}, 1, 0) > 0);
  return 1;
}

static int push_mouse(lua_State *L) {
  MEVENT event = {0};
  mmask_t buttons = getmouse(&event) == OK ? event.bstate : 0;
  lua_pushstring(L, buttons & BUTTON1_PRESSED    ? "KEY_PRESS"
                    : buttons & BUTTON1_RELEASED ? "KEY_RELEASE"
                    : buttons & BUTTON4_PRESSED  ? "KEY_WHEEL_UP"
                    : buttons & BUTTON5_PRESSED  ? "KEY_WHEEL_DOWN"
                                                 : "KEY_MOUSE");
  lua_pushinteger(L, event.y + 1);
  lua_pushinteger(L, event.x + 1);
  return 3;
}

/* Waits for a key. Gives a character's code, or a name such as KEY_UP, and for the mouse also the
   row and column. A signal gives KEY_SIGNAL, and a terminal that has gone gives nothing. */
static int terminal_key(lua_State *L) {
  wint_t key = 0;
  int kind = get_wch(&key);
  if (kind == ERR) {
    lua_pushliteral(L, "KEY_SIGNAL");
    return tcgetattr(fileno(keyboard), &(struct termios){0}) == 0;
  }
  if (kind != KEY_CODE_YES) {
    lua_pushinteger(L, key);
  } else if (key == KEY_MOUSE) {
    return push_mouse(L);
  } else {
    const char *name = keyname((int)key);
    lua_pushstring(L, name != NULL ? name : "KEY_UNKNOWN");
  }
  return 1;
}

__attribute__((visibility("default"))) int luaopen_profkit_terminal(lua_State *L);

int luaopen_profkit_terminal(lua_State *L) {
  static const luaL_Reg functions[] = {{"open", terminal_open},
                                       {"close", terminal_close},
                                       {"erase", terminal_erase},
                                       {"colour", terminal_colour},
                                       {"put", terminal_put},
                                       {"show", terminal_show},
                                       {"key", terminal_key},
                                       {"has_key", terminal_has_key},
                                       {"invalidate", terminal_invalidate},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  lua_pushinteger(L, A_BOLD);
  lua_setfield(L, -2, "BOLD");
  lua_pushinteger(L, A_DIM);
  lua_setfield(L, -2, "DIM");
  lua_pushinteger(L, A_REVERSE);
  lua_setfield(L, -2, "REVERSE");
  lua_pushinteger(L, A_UNDERLINE);
  lua_setfield(L, -2, "UNDERLINE");
  return 1;
}
