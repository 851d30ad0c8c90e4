/* Child processes: the tools that profkit runs, its workers, and a program beside its profiler.
 * At most one such program runs at a time, and the signals that would end us are passed on to it.
 */
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "bind/bind.h"
#include "record/signals.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): only Linux declares it */

static const int ENDING_SIGNALS[] = {PK_ENDING_SIGNALS};
enum { SIGNAL_COUNT = sizeof ENDING_SIGNALS / sizeof *ENDING_SIGNALS, STREAMS = 3 };
enum { BEGIN = SIGUSR2 };

static struct sigaction usual_actions[SIGNAL_COUNT];
static lua_State *volatile interruptible;
static volatile sig_atomic_t program, was_signalled;
static _Atomic time_t last_signal;

/* With no program to take it, a signal raises an error, so that temporary files are removed. One
 * that closely follows another is taken for its repeat, and must not cost the profile. */
static void handle_signal(int number, siginfo_t *info, void *context) {
  (void)context;
  int error = errno;
  bool is_from_keyboard = (number == SIGINT || number == SIGQUIT) && info->si_code != SI_USER;
  time_t now = time(NULL);
  if (program == 0 && now - last_signal > 1) {
    pk_interrupt(interruptible);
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

/* The words of the command at index 1. Its streams are the files from `index` on, or else ours. */
static char **check_command(lua_State *L, int index, int streams[STREAMS]) {
  for (int i = 0; i < STREAMS; i++) {
    streams[i] = lua_isnoneornil(L, index + i) ? i : fileno(pk_check_file(L, index + i));
  }
  char **words = check_words(L, 1);
  if (words[0] == NULL) {
    pk_raise(L, "the command is empty");
  }
  return words;
}

/* Waits for a child, or with -1 for any. Gives its id or -1, and its status as a shell would. */
static pid_t wait_for(pid_t wanted, int *status) {
  pid_t child;
  int ending = 0;
  while ((child = waitpid(wanted, &ending, 0)) < 0 && errno == EINTR) {
  }
  *status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
  return child;
}

/* (command, input, output, errors) runs a tool, with no shell. Gives its status, or nil and why it
 * could not start. Unlike a fork, a spawn takes no longer when large profiles are loaded. */
static int process_run(lua_State *L) {
  int streams[STREAMS], status = 0;
  char **words = check_command(L, 2, streams);
  posix_spawn_file_actions_t actions;
  pid_t child = 0;
  int error = posix_spawn_file_actions_init(&actions);
  if (error == 0) {
    for (int i = 0; i < STREAMS && error == 0; i++) {
      error = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    }
    error = error != 0 ? error : posix_spawnp(&child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
  }
  if (error == 0 && wait_for(child, &status) < 0) {
    status = -1;
  } else if (status == 127 && lseek(streams[STDERR_FILENO], 0, SEEK_END) == 0) {
    error = ENOENT; /* POSIX lets a spawn report its failure by this status, in silence */
  }
  lua_pushinteger(L, status);
  errno = error;
  return error == 0 ? 1 : luaL_fileresult(L, false, words[0]);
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
  char **words = check_command(L, 4, streams), **variables = check_words(L, 2);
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

/* ([id]) waits for that child or for any to end. Gives its id and its status. */
static int process_wait(lua_State *L) {
  int status;
  pid_t wanted = (pid_t)pk_optional_id(L, 1, INT32_MAX, "a process");
  pid_t child = wait_for(wanted != 0 ? wanted : -1, &status);
  if (child < 0) {
    return luaL_fileresult(L, false, NULL);
  }
  if (child == program) {
    program = 0;
  }
  lua_pushinteger(L, child);
  lua_pushinteger(L, status);
  return 2;
}

/* Pushes the ends to read and to write. */
static bool push_pipe(lua_State *L) {
  luaL_Stream *reader = pk_new_file(L), *writer = pk_new_file(L);
  int ends[2];
  if (pipe(ends) != 0) {
    return false;
  }
  bool has_reader = pk_open_descriptor(reader, ends[0], "rb");
  return pk_open_descriptor(writer, ends[1], "wb") && has_reader;
}

static int process_pipe(lua_State *L) {
  return push_pipe(L) ? 2 : luaL_fileresult(L, false, NULL);
}

static int process_is_executable(lua_State *L) {
  lua_pushboolean(L, access(pk_check_path(L, 1), X_OK) == 0);
  return 1;
}

/* The workers that load profiles for the command: see cli/workers.lua. */

static int workers_cores(lua_State *L) {
  long count = sysconf(_SC_NPROCESSORS_ONLN);
  lua_pushinteger(L, count > 0 ? count : 1);
  return 1;
}

/* Gives each process its end of a pipe from the child, and the parent the child's id too. */
static int workers_fork(lua_State *L) {
  (void)fflush(NULL); /* or both would write what is buffered */
  pid_t child = push_pipe(L) ? fork() : -1;
  if (child < 0) {
    return luaL_fileresult(L, false, NULL);
  }
  if (child == 0) {
    lua_insert(L, -2);
  }
  luaL_callmeta(L, -1, "__close"); /* the other's end */
  lua_pop(L, 2);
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

void pk_open_process(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"handle_signals", process_handle_signals},
      {"run", process_run},
      {"start", process_start},
      {"signal", process_signal},
      {"wait", process_wait},
      {"pipe", process_pipe},
      {"is_executable", process_is_executable},
      {NULL, NULL},
  };
  static const luaL_Reg workers[] = {
      {"cores", workers_cores}, {"fork", workers_fork}, {"leave", workers_leave},
      {"stop", workers_stop},   {NULL, NULL},
  };
  luaL_newlib(L, workers);
  lua_setfield(L, -2, "workers");
  luaL_newlib(L, functions);
  lua_setfield(L, -2, "process");
}
