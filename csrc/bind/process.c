/* Runs a program beside its profiler, for the command alone: see record/command.lua.
 * At most one program runs at a time, and the signals that would end us are passed on to it. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "bind/bind.h"
#include "record/signals.h"

static const int ENDING_SIGNALS[] = {PK_ENDING_SIGNALS};
enum { SIGNAL_COUNT = sizeof ENDING_SIGNALS / sizeof *ENDING_SIGNALS, STREAMS = 3 };
enum { BEGIN = SIGUSR2 };

static struct sigaction usual_actions[SIGNAL_COUNT];
static lua_State *volatile interruptible;
static volatile sig_atomic_t program, was_signalled;
static _Atomic time_t last_signal;

static void raise_interrupt(lua_State *L, lua_Debug *event) {
  (void)event;
  lua_sethook(L, NULL, 0, 0);
  pk_raise(L, "interrupted!");
}

/* With no program to take it, a signal raises an error, so that temporary files are removed. One
 * that closely follows another is taken for its repeat, and must not cost the profile. */
static void handle_signal(int number, siginfo_t *info, void *context) {
  (void)context;
  int error = errno;
  bool is_from_keyboard = (number == SIGINT || number == SIGQUIT) && info->si_code != SI_USER;
  time_t now = time(NULL);
  if (program == 0 && now - last_signal > 1) {
    lua_sethook(interruptible, raise_interrupt, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
  } else if (program != 0 && !is_from_keyboard) { /* a terminal signals the program too */
    (void)kill(program, number);
  }
  was_signalled = true;
  last_signal = now;
  errno = error;
}

static void restore_signals(void) {
  for (int i = 0; interruptible != NULL && i < SIGNAL_COUNT; i++) {
    sigaction(ENDING_SIGNALS[i], &usual_actions[i], NULL);
  }
  interruptible = NULL;
}

/* (boolean) starts or stops handling signals. Gives whether one came since the last call. */
static int process_handle_signals(lua_State *L) {
  bool handles = lua_toboolean(L, 1);
  restore_signals();
  lua_pushboolean(L, was_signalled);
  was_signalled = false;
  interruptible = handles ? L : NULL;
  struct sigaction ours = {.sa_sigaction = handle_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  for (int i = 0; handles && i < SIGNAL_COUNT; i++) {
    sigaction(ENDING_SIGNALS[i], NULL, &usual_actions[i]);
    if (usual_actions[i].sa_handler != SIG_IGN) {
      sigaction(ENDING_SIGNALS[i], &ours, NULL);
    }
  }
  return 1;
}

/* The strings of a list, and then NULL. The list keeps them alive, and the stack the array. */
static char **check_words(lua_State *L, int index) {
  luaL_checktype(L, index, LUA_TTABLE);
  size_t count = lua_rawlen(L, index);
  const char **words = lua_newuserdatauv(L, (count + 1) * sizeof *words, 0);
  for (size_t i = 0; i < count; i++) {
    if (lua_rawgeti(L, index, (lua_Integer)i + 1) != LUA_TSTRING) {
      pk_raise(L, "the words of a command must be strings");
    }
    words[i] = pk_check_path(L, -1);
    lua_pop(L, 1);
  }
  words[count] = NULL;
  return (char **)words;
}

/* A process that had stopped itself could be released by job control, or draw its SIGHUP. */
static void wait_to_begin(void) {
  sigset_t begin;
  int number = 0;
  sigemptyset(&begin);
  sigaddset(&begin, BEGIN);
  (void)sigwait(&begin, &number);
}

/* (command, variables, is_program, input, output, errors) starts a process, with no shell, and
 * gives its id. Variables are "NAME=value", and a missing stream is ours. The program waits for
 * "begin", so that a profiler can attach. Any other process is out of the keyboard's reach. */
static int process_start(lua_State *L) {
  bool is_program = lua_toboolean(L, 3);
  int streams[STREAMS];
  for (int i = 0; i < STREAMS; i++) {
    streams[i] = lua_isnoneornil(L, 4 + i) ? i : fileno(pk_check_file(L, 4 + i));
  }
  char **words = check_words(L, 1), **variables = check_words(L, 2);
  if (words[0] == NULL) {
    return pk_raise(L, "the command is empty");
  }
  sigset_t all, usual;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &usual);
  pid_t child = fork();
  if (child == 0) {
    restore_signals();
#ifdef __linux__
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that we cannot pass on */
    (void)prctl(PR_SET_PTRACER, getppid()); /* or Yama lets only its ancestors attach */
#endif
    for (int i = 0; i < STREAMS; i++) {
      (void)dup2(streams[i], i);
    }
    for (; *variables != NULL; variables++) {
      (void)putenv(*variables);
    }
    if (is_program) {
      wait_to_begin();
    } else {
      (void)setsid();
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    execvp(words[0], words);
    perror(words[0]);
    _exit(127);
  }
  if (child > 0 && is_program) {
    program = child;
  }
  sigprocmask(SIG_SETMASK, &usual, NULL);
  if (child < 0) {
    return luaL_fileresult(L, false, words[0]);
  }
  lua_pushinteger(L, child);
  return 1;
}

/* (id, "begin", "interrupt" or "kill") */
static int process_signal(lua_State *L) {
  static const char *const names[] = {"begin", "interrupt", "kill", NULL};
  static const int numbers[] = {BEGIN, SIGINT, SIGKILL};
  pid_t child = (pid_t)pk_check_id(L, 1, INT32_MAX, "a process");
  (void)kill(child, numbers[luaL_checkoption(L, 2, NULL, names)]);
  return 0;
}

/* ([id]) waits for that child or for any to end. Gives its id, and its status as a shell would. */
static int process_wait(lua_State *L) {
  pid_t wanted = (pid_t)pk_optional_id(L, 1, INT32_MAX, "a process"), child;
  int status = 0;
  while ((child = waitpid(wanted != 0 ? wanted : -1, &status, 0)) < 0) {
    if (errno != EINTR) {
      return luaL_fileresult(L, false, NULL);
    }
  }
  if (child == program) {
    program = 0;
  }
  lua_pushinteger(L, child);
  lua_pushinteger(L, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
  return 2;
}

/* Gives the ends to read and to write, which no child has unless it is given one as a stream. */
static int process_pipe(lua_State *L) {
  luaL_Stream *reader = pk_new_file(L), *writer = pk_new_file(L);
  int ends[2];
  if (pipe(ends) != 0) {
    return luaL_fileresult(L, false, NULL);
  }
  (void)fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  (void)fcntl(ends[1], F_SETFD, FD_CLOEXEC);
  bool has_reader = pk_open_descriptor(reader, ends[0], "rb");
  if (has_reader && pk_open_descriptor(writer, ends[1], "wb")) {
    return 2;
  }
  int results = luaL_fileresult(L, false, NULL);
  if (!has_reader) {
    (void)close(ends[0]);
  }
  (void)close(ends[1]);
  return results;
}

static int process_is_executable(lua_State *L) {
  lua_pushboolean(L, access(pk_check_path(L, 1), X_OK) == 0);
  return 1;
}

void pk_open_process(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"handle_signals", process_handle_signals},
      {"start", process_start},
      {"signal", process_signal},
      {"wait", process_wait},
      {"pipe", process_pipe},
      {"is_executable", process_is_executable},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  lua_setfield(L, -2, "process");
}
