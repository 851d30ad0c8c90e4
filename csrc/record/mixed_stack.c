/* Makes one path of a C stack that a signal saw, and the Lua stacks that the next hook sees.
 *
 * The C stack is cut at each lua_resume into a *part* for each thread. A part is cut, at each place
 * where Lua calls C, into a *run* for each call of a C function. A run goes under that call in the
 * Lua stack, as far as the frame at which it calls Lua again.
 *
 * Runs and calls need not pair off: after a yield a pcall has no frames in C, and an error takes
 * its calls off the Lua stack before the hook comes. So they are lined up where most runs start
 * with their call's own function. Not all do, as C makes tail calls. */
#include <stdlib.h>

#include "record/recorder.h"

typedef struct {
  const pk_c_frame *first, *end;
} frames;

/* The first frame of each run, and after the last the end of the part. */
typedef struct {
  int count;
  const pk_c_frame *starts[PK_MAX_C_FRAMES + 2];
} runs;

static pk_status add_frames(pk_recorder *r, frames run, uintptr_t called, pk_id *node) {
  const pk_landmarks *landmarks = &r->sampler.landmarks;
  for (const pk_c_frame *at = run.first;
       at < run.end && !pk_is_landmark(&landmarks->functions, at->function); at++) {
    pk_path_node key = {*node, PK_TRUNCATED, 0};
    if (at->address != 0) {
      key.function = at == run.first && at->function == called ? PK_CALLED_C_FRAME : PK_C_FRAME;
      PK_TRY(pk_table_intern(&r->paths.c_frames, at, sizeof *at, &key.line));
    }
    PK_TRY(pk_paths_intern(&r->paths, key, node));
  }
  return PK_OK;
}

static void find_runs(const pk_landmarks *landmarks, frames part, runs *found) {
  found->count = 0;
  for (const pk_c_frame *at = part.first; at < part.end; at++) {
    if (pk_is_landmark(&landmarks->call_sites, at->address)) {
      found->starts[found->count++] = at + 1;
    }
  }
  found->starts[found->count] = part.end;
}

/* The address of a node's function, if that is in C. */
static uintptr_t c_function_at(const pk_paths *paths, pk_id node) {
  int32_t function = pk_paths_node(paths, node).function;
  if (function <= 0) {
    return 0;
  }
  pk_definition definition = pk_definition_at(&paths->functions, (pk_id)function);
  return definition.first_line < 0 ? (uintptr_t)definition.code : 0;
}

/* The number of the run that goes with the first call, which is negative if that has none. */
static int line_up(const runs *found, const uintptr_t *calls, int count, int likeliest) {
  int best = likeliest, most = 0;
  for (int shift = 1 - count; shift < found->count; shift++) {
    int matches = 0;
    for (int call = shift < 0 ? -shift : 0; call < count && call + shift < found->count; call++) {
      const pk_c_frame *start = found->starts[call + shift];
      matches += start < found->starts[found->count] && start->function == calls[call];
    }
    if (matches > most || (matches == most && abs(shift - likeliest) < abs(best - likeliest))) {
      best = shift;
      most = matches;
    }
  }
  return best;
}

static frames run_at(const runs *found, int number) {
  bool exists = number >= 0 && number < found->count;
  return exists ? (frames){found->starts[number], found->starts[number + 1]} : (frames){0};
}

/* One thread's share of the path. */
typedef struct {
  frames part;
  const pk_backtrace *lua;
  bool is_complete; /* every call has a run: it never yielded, and neither stack was cut short */
  bool omits_leaf;  /* the frames under its innermost call are not wanted */
} thread_stacks;

static pk_status add_thread(pk_recorder *r, thread_stacks thread, pk_id *node) {
  const pk_backtrace *lua = thread.lua;
  uintptr_t calls[PK_MAX_WALK + 1];
  int count = 0;
  for (size_t i = 0; i < lua->depth; i++) {
    calls[count] = c_function_at(&r->paths, lua->nodes[i]);
    count += calls[count] != 0;
  }
  runs found;
  find_runs(&r->sampler.landmarks, thread.part, &found);
  int next = line_up(&found, calls, count, thread.is_complete ? 0 : found.count - count);
  for (size_t i = 0; i < lua->depth; i++) {
    pk_path_node key = pk_paths_node(&r->paths, lua->nodes[i]);
    key.parent = *node;
    PK_TRY(pk_paths_intern(&r->paths, key, node));
    uintptr_t called = c_function_at(&r->paths, *node);
    if (called != 0 && !(thread.omits_leaf && i + 1 == lua->depth)) {
      PK_TRY(add_frames(r, run_at(&found, next++), called, node));
    }
  }
  for (; next < found.count && !thread.omits_leaf; next++) { /* an error has ended their calls */
    PK_TRY(add_frames(r, run_at(&found, next), 0, node));
  }
  return PK_OK;
}

/* Part 0 is the host's and the main thread's. */
static frames part_at(const pk_landmarks *landmarks, const pk_c_stack *stack, int number) {
  frames part = {stack->frames, stack->frames};
  for (int seen = 0; part.end < stack->frames + stack->depth; part.end++) {
    if (part.end->function == landmarks->resume) {
      if (seen++ == number) {
        break;
      }
      part.first = part.end;
    }
  }
  return number >= 0 ? part : (frames){0};
}

/* A coroutine's part is told by how many are active, as one that it resumed may have yielded since
 * the signal. */
static int part_of(const pk_recorder *r, const pk_c_stack *stack, const lua_State *L) {
  int resumes = 0, active = 0;
  for (size_t i = 0; i < stack->depth; i++) {
    resumes += stack->frames[i].function == r->sampler.landmarks.resume;
  }
  if (L == r->threads.all[0].L || resumes <= 1 || stack->frames[0].address == 0) {
    return L == r->threads.all[0].L ? 0 : resumes;
  }
  for (size_t i = 1; i < r->threads.count; i++) {
    lua_Debug top;
    active += pk_thread_is_active(r->threads.all[i].L, &top);
  }
  return active < resumes ? active : resumes;
}

/* Whether a stack was cut short before any frame of Lua's own. */
static bool is_only_leaf(const pk_landmarks *landmarks, const pk_c_stack *stack) {
  for (size_t i = 0; i < stack->depth; i++) {
    if (pk_is_landmark(&landmarks->functions, stack->frames[i].function)) {
      return false;
    }
  }
  return stack->depth > 0 && stack->frames[0].address == 0;
}

pk_status pk_mixed_stack_of_host(pk_recorder *r, const pk_c_stack *stack, pk_id *node) {
  *node = 0;
  return add_frames(r, (frames){stack->frames, stack->frames + stack->depth}, 0, node);
}

pk_status pk_mixed_stack(pk_recorder *r, const pk_c_stack *stack, lua_State *L, int level,
                         bool omits_leaf, pk_id *node) {
  const pk_landmarks *landmarks = &r->sampler.landmarks;
  pk_thread *resumers[PK_MAX_RESUMERS];
  int count = r->settings.nests_coroutines ? (int)pk_threads_resumers(&r->threads, L, resumers) : 0;
  int part = part_of(r, stack, L) - count;
  bool is_whole = stack->depth > 0 && stack->frames[0].address != 0;
  runs in_main;
  find_runs(landmarks, part_at(landmarks, stack, 0), &in_main);
  *node = 0;
  if (is_whole && (part == 0 || (part == 1 && in_main.count == 0))) { /* the host has called it */
    PK_TRY(pk_mixed_stack_of_host(r, stack, node));
  }
  pk_backtrace lua;
  for (; count >= 0; count--, part++) {
    lua_State *thread = count > 0 ? resumers[count - 1]->L : L;
    const pk_thread *known = pk_threads_find(&r->threads, thread);
    lua_Debug top;
    bool has_calls = lua_getstack(thread, count > 0 ? 0 : level, &top);
    PK_TRY(pk_paths_walk(&r->paths, 0, L, has_calls ? &top : NULL, &lua));
    PK_TRY(pk_paths_label(&r->paths, *node, known != NULL ? known->labels : 0, node));
    thread_stacks stacks = {.part = part_at(landmarks, stack, part),
                            .lua = &lua,
                            .is_complete = is_whole && part == 0 && lua.depth <= PK_MAX_WALK,
                            .omits_leaf = omits_leaf && count == 0};
    PK_TRY(add_thread(r, stacks, node));
  }
  if (!omits_leaf && lua.depth > 0 && c_function_at(&r->paths, lua.leaf) != 0 &&
      is_only_leaf(landmarks, stack)) {
    return add_frames(r, (frames){stack->frames, stack->frames + stack->depth}, 0, node);
  }
  return PK_OK;
}
