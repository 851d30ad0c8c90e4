/* The module profkit.editor: a thin binding to libedit, for the prompt. It is apart from
   profkit.core so that no other command pays for loading libedit. Between lines, the terminal, the
   locale and the signal handlers are as it found them. */
#include <errno.h>
#include <fcntl.h>
#include <histedit.h>
#include <langinfo.h>
#include <lauxlib.h>
#include <locale.h>
#include <lua.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROMPT = 1, COMPLETE = 2 }; /* The arguments of `read`. */

static const char *const KEYS[][2] = {
    {"^I", "complete"},
    {"^C", "cancel"},
    {"^R", "em-inc-search-prev"},
    {"^W", "ed-delete-prev-word"},
    {"\\e[1~", "ed-move-to-beg"},
    {"\\e[4~", "ed-move-to-end"},
    {"\\e[3~", "ed-delete-next-char"},
    {"\\e[1;5C", "em-next-word"},
    {"\\e[1;5D", "ed-prev-word"},
};

/* There is one terminal, so one editor serves the process. */
static EditLine *editor;
static History *lines;
static lua_State *reader; /* The caller of `read`, while that runs. */
static const char *prompt;
static bool is_cancelled;

/* libedit decodes by the locale, and profiles' names are UTF-8 even where the user has set none.
   Pushes the name of the locale to go back to. */
static const char *enter_locale(lua_State *L) {
  const char *other = lua_pushstring(L, setlocale(LC_CTYPE, NULL));
  if (setlocale(LC_CTYPE, "") == NULL || strcmp(nl_langinfo(CODESET), "UTF-8") != 0) {
    (void)setlocale(LC_CTYPE, "C.UTF-8");
  }
  return other;
}

static const char *get_prompt(EditLine *self) {
  (void)self;
  return prompt;
}

/* Erases the line with Ctrl-U, and ends it. */
static unsigned char cancel(EditLine *self, int key) {
  (void)key;
  is_cancelled = true;
  el_push(self, "\025\n");
  return CC_NORM;
}

/* (complete). It is called protected, because no error may jump over libedit. */
static int call_complete(lua_State *L) {
  const LineInfo *line = el_line(editor);
  lua_pushlstring(L, line->buffer, (size_t)(line->cursor - line->buffer));
  lua_pushlstring(L, line->cursor, (size_t)(line->lastchar - line->cursor));
  lua_call(L, 2, 3);
  const char *text = luaL_optstring(L, 2, ""), *listing = luaL_optstring(L, 3, NULL);
  el_deletestr(editor, (int)luaL_optinteger(L, 1, 0));
  bool is_inserted = el_insertstr(editor, text) == 0;
  if (listing != NULL) {
    (void)printf("\n%s\n", listing);
  }
  lua_pushinteger(L, listing != NULL ? CC_REDISPLAY : is_inserted ? CC_REFRESH : CC_REFRESH_BEEP);
  return 1;
}

static unsigned char complete(EditLine *self, int key) {
  (void)self, (void)key;
  lua_pushcfunction(reader, call_complete);
  lua_pushvalue(reader, COMPLETE);
  bool is_done = lua_pcall(reader, 1, 1, 0) == LUA_OK;
  unsigned char action = is_done ? (unsigned char)lua_tointeger(reader, -1) : CC_ERROR;
  lua_pop(reader, 1);
  return action;
}

/* (how many lines of history to keep) */
static int editor_open(lua_State *L) {
  int size = (int)luaL_checkinteger(L, 1);
  luaL_argcheck(L, editor == NULL, 1, "the editor is open already");
  const char *locale = enter_locale(L);
  lines = history_init();
  editor = lines != NULL ? el_init("profkit", stdin, stdout, stderr) : NULL;
  if (editor != NULL) {
    history(lines, &(HistEvent){0}, H_SETSIZE, size);
    el_set(editor, EL_HIST, history, lines);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_PROMPT, get_prompt);
    el_set(editor, EL_ADDFN, "complete", "Complete the word", complete);
    el_set(editor, EL_ADDFN, "cancel", "Give up the line", cancel);
    /* Ctrl-C is read as a key: a signal would be missed if it came between two reads. */
    el_set(editor, EL_SETTY, "-d", "-intr", "intr=", NULL);
    el_source(editor, NULL); /* ~/.editrc comes first, since `bind -v` resets every key. */
    for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++) {
      el_set(editor, EL_BIND, KEYS[i][0], KEYS[i][1], NULL);
    }
  }
  (void)setlocale(LC_CTYPE, locale);
  return editor != NULL ? 0 : luaL_error(L, "not enough memory");
}

/* (prompt, complete) gives a line with its newline, false for Ctrl-C, or nil at the end of input.
   Tab calls `complete` with the text before and after the cursor. That gives how many characters to
   erase, the text to insert, and any text to show below the line. */
static int editor_read(lua_State *L) {
  luaL_argcheck(L, editor != NULL && reader == NULL, 1, "the editor is not ready");
  luaL_checktype(L, COMPLETE, LUA_TFUNCTION);
  prompt = luaL_checkstring(L, PROMPT);
  const char *locale = enter_locale(L);
  reader = L;
  is_cancelled = false;
  int count = 0;
  el_resize(editor); /* The window may have changed while a command ran. */
  const char *line = el_gets(editor, &count);
  is_cancelled = is_cancelled || (count < 0 && errno == EINTR);
  reader = NULL;
  (void)setlocale(LC_CTYPE, locale);
  if (is_cancelled) {
    lua_pushboolean(L, false);
  } else {
    lua_pushstring(L, line);
  }
  return 1;
}

/* (line) adds it to what Up and Ctrl-R find. */
static int editor_remember(lua_State *L) {
  const char *line = luaL_checkstring(L, 1);
  luaL_argcheck(L, editor != NULL, 1, "the editor is not open");
  const char *locale = enter_locale(L);
  history(lines, &(HistEvent){0}, H_ENTER, line);
  (void)setlocale(LC_CTYPE, locale);
  return 0;
}

/* (path) makes sure of a file that only its owner can read, and of the directories above it. */
static int editor_create_private(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  for (const char *slash = strchr(path, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
    (void)mkdir(lua_pushlstring(L, path, (size_t)(slash - path)), S_IRWXU);
    lua_pop(L, 1);
  }
  struct stat status;
  int file = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
  bool is_private = file >= 0 && fstat(file, &status) == 0 &&
                    (!S_ISREG(status.st_mode) || fchmod(file, S_IRUSR | S_IWUSR) == 0);
  int error = errno;
  if (file >= 0) {
    (void)close(file);
  }
  errno = error;
  return luaL_fileresult(L, is_private, path);
}

__attribute__((visibility("default"))) int luaopen_profkit_editor(lua_State *L);

int luaopen_profkit_editor(lua_State *L) {
  static const luaL_Reg functions[] = {{"open", editor_open},
                                       {"read", editor_read},
                                       {"remember", editor_remember},
                                       {"create_private", editor_create_private},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
