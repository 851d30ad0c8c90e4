/* A recording of one Lua state, and what its three modes share.
 *
 * The recorder wraps the state's allocator. That is how it learns of new threads and
 * of addresses that are reused, and how a hook finds it without any global. Signal handlers and the
 * allocator never record a stack: they count, and arm (set) a hook, which does. A hook that is
 * short of memory does not raise: it gives up the rest of the recording. */
#ifndef PK_RECORDER_H
#define PK_RECORDER_H

#include <signal.h>
#include <stdatomic.h>

#include "core/span_log.h"
#include "record/clock.h"
#include "record/collector.h"
#include "record/history.h"
#include "record/live.h"
#include "record/paths.h"
#include "record/pending.h"
#include "record/relay.h"
#include "record/threads.h"
#include "record/timer.h"

typedef struct pk_recorder pk_recorder;

/* What differs between the modes. */
typedef struct {
  lua_Hook hook;
  lua_Alloc allocator;
  int mask; /* the events that every thread always reports, if any */
  /* Starts afresh, with the tree empty. */
  void (*reset)(pk_recorder *);
  /* Charges the pending cost, before a pause. */
  pk_status (*flush)(pk_recorder *);
  /* Goes on after a pause, which is charged to nobody. */
  void (*restart)(pk_recorder *);
} pk_mode;

extern const pk_mode pk_trace_mode, pk_sample_mode, pk_alloc_mode, pk_exact_alloc_mode;

typedef struct {
  int64_t ticks, calls;
  int64_t collecting; /* those of the ticks that were the garbage collector's */
} pk_tally;

enum { PK_NODE_CACHE_SIZE = 2048 };

typedef struct {
  pk_tally *tallies; /* by node */
  size_t tally_count, tally_capacity;
  pk_id node; /* the one that is running */
  int64_t since;
  bool is_lost; /* no event has come since the stacks were forgotten, so `node` means nothing */
  struct {
    int64_t start;  /* 0 unless a collection is due, and may be running */
    bool is_guess;  /* the start allows for filling in a large block */
    ptrdiff_t mark; /* the collector's bytes_less_debt before it */
  } collection;
  lua_State *calibrator; /* holds the calibration loop, which makes as many calls as it is told */
  pk_tally calibration;  /* its runs so far, which show how fast the machine has been */
  int until_calibration; /* calls */
  bool is_calibrating;
  struct {
    uintptr_t address;
    pk_id parent, node;
  } node_cache[PK_NODE_CACHE_SIZE]; /* recent results of looking up a child node */
} pk_tracer;

typedef struct {
  atomic_int unarmed; /* ticks since hooks were last armed */
  pk_pending pending;
  pk_history history;
  pk_landmarks landmarks;
} pk_sampler;

/* The columns of the table of nodes, when allocations are recorded. */
enum { PK_BYTES, PK_OBJECTS };

typedef struct {
  int64_t until_check;  /* bytes, after which the allocator must call approach_sample */
  int64_t until_sample; /* bytes, after that */
  int64_t interval, rest_of_interval, covered; /* bytes; the last is the sum of all intervals */
  int64_t bytes, objects;                      /* all of them, sampled or not */
  pk_allocated in_lua, in_host;                /* samples that no hook has charged yet */
  const void *watched;                         /* the call whose line is known */
  int line, events_left;
  bool is_near;     /* to the next sample point */
  size_t last_type; /* the old size of the last request */
} pk_alloc_tracker;

/* The `state_flags`: reasons for a hook to do something other than record. */
enum {
  PK_SUSPENDED = 1 << 0,
  PK_FAILED = 1 << 1,
  PK_ENDING = 1 << 2,      /* time is up, or a signal has come */
  PK_WAITING = 1 << 3,     /* for the interpreter to start its script */
  PK_USER_PAUSED = 1 << 4, /* by the program, perhaps for long; PK_SUSPENDED is for our own work */
};

typedef struct {
  const pk_mode *mode;
  bool is_cpu;
  int64_t period;   /* between samples: nanoseconds, or bytes */
  int64_t duration; /* nanoseconds, or 0 */
  bool holds_signals, holds_interrupt;
  bool nests_coroutines; /* under their resumers */
  bool is_native;        /* samples have C frames too */
  size_t byte_limit, span_byte_limit;
} pk_settings;

/* Starts zeroed, in a userdata. */
struct pk_recorder {
  atomic_int state_flags;
  bool is_running, wraps_allocator;
  lua_Alloc allocate; /* the state's own */
  void *heap;
  pk_relay *relay;
  pk_settings settings;
  pk_clock clock;
  pk_collector *collector;
  size_t thread_size;
  pk_threads threads;
  volatile sig_atomic_t threads_are_changing;
  /* The threads and frames that the last arming visited. With many, samples must be rarer. */
  atomic_size_t arming_steps;
  pk_paths paths;
  pk_timer ticker, alarm;
  int64_t deadline;
  uint64_t random;
  pk_status failure;
  bool lost_hook; /* some thread has had another hook in place of ours */
  pk_sampler sampler;
  pk_alloc_tracker tracker;
  pk_tracer tracer;
  pk_live live;
  pk_span_log spans; /* their nodes are of `paths`, and their arguments are the binding's own */
};

/* For the binding. The userdata is at stack index 1. Its first user value is the function to call
 * when the recording has to end: that must stop it, and release its signals. */

/* Starts suspended. Raises if another recorder or hook is in the way. */
void pk_recorder_start(pk_recorder *r, lua_State *L, pk_settings settings);
void pk_recorder_adopt(pk_recorder *r, lua_State *thread);
void pk_recorder_adopt_all(pk_recorder *r, lua_State *L);
void pk_recorder_suspend(pk_recorder *r);
void pk_recorder_continue(pk_recorder *r, bool waits_for_script);
void pk_recorder_set_paused(pk_recorder *r, bool is_paused);
void pk_recorder_set_labels(pk_recorder *r, lua_State *thread, pk_id labels);
/* Finds the node of L's stack from `level` outwards. False if nothing is being recorded. */
bool pk_recorder_open_span(pk_recorder *r, lua_State *L, int level, pk_span *span);
void pk_recorder_close_span(pk_recorder *r, pk_span span, pk_text about);
void pk_recorder_reset(pk_recorder *r);
void pk_recorder_stop(pk_recorder *r, lua_State *L);
void pk_recorder_free(pk_recorder *r, lua_State *L);

/* For the modes. */

/* The running recorder of a state, the slow way. With none, the thread is unhooked. */
pk_recorder *pk_recorder_look_up(lua_State *L);

/* Acts on `state_flags`, and says whether the event is to be recorded. */
bool pk_recorder_handle_flags(pk_recorder *r, lua_State *L, const lua_Debug *event);

/* The recorder for a hook, or NULL if it has nothing to record. */
static inline pk_recorder *pk_recorder_for(lua_State *L, const lua_Debug *event,
                                           lua_Alloc allocator) {
  void *context;
  pk_recorder *r = pk_get_allocator(L, &context) == allocator ? context : NULL;
  if (r != NULL && atomic_load_explicit(&r->state_flags, memory_order_relaxed) == 0) {
    return r;
  }
  r = pk_recorder_look_up(L);
  return r != NULL && pk_recorder_handle_flags(r, L, event) ? r : NULL;
}

/* Says whether the status is PK_OK. If not, nothing more is recorded. */
bool pk_recorder_check(pk_recorder *r, pk_status status);

enum { PK_NEXT_EVENT = LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT };

/* Hooks every active thread, and says whether there may be any. Safe in a signal handler. */
bool pk_recorder_arm(pk_recorder *r, int mask, int count);

/* Hooks one thread, for these events and those that the mode always wants. */
void pk_recorder_set_hook(pk_recorder *r, lua_State *L, int mask, int count);

/* From a hook: changes its events, or with none removes it. */
void pk_recorder_rehook(pk_recorder *r, lua_State *L, int mask);

/* From a hook: the node that a thread's stack is under, but for the thread's own labels. */
pk_status pk_recorder_find_base(pk_recorder *r, lua_State *L, pk_id *base);

/* From a hook: reads the stack from `level` outwards, with its labels and any resumers. */
pk_status pk_recorder_walk(pk_recorder *r, lua_State *L, int level, pk_backtrace *stack);

void pk_sampler_tick(pk_recorder *r, int ticks);

/* From a hook: pk_recorder_walk, with the frames of a C stack among Lua's. */
pk_status pk_mixed_stack(pk_recorder *r, const pk_c_stack *stack, lua_State *L, int level,
                         bool omits_leaf, pk_id *node);

/* The node of the frames of a C stack that are above Lua's. */
pk_status pk_mixed_stack_of_host(pk_recorder *r, const pk_c_stack *stack, pk_id *node);

/* Makes the tracer read each stack anew, as it has missed some calls and returns. */
void pk_tracer_forget_stacks(pk_recorder *r);

/* Moves a thread's calls in progress under the root that its base and its labels now give. */
pk_status pk_tracer_move_stack(pk_recorder *r, pk_thread *thread);

/* From 0 to below `bound`. */
static inline uint64_t pk_recorder_random(pk_recorder *r, uint64_t bound) {
  r->random += 0x9e3779b97f4a7c15U;
  return pk_hash_mix(r->random, r->random ^ 0xd1b54a32d192ed03U) % bound;
}

/* For a block that may be a thread or a prototype. */
void *pk_recorder_allocate_tracked(pk_recorder *r, void *block, size_t old_size, size_t size);

static inline void *pk_recorder_allocate(pk_recorder *r, void *block, size_t old_size,
                                         size_t size) {
  bool is_tracked = block == NULL ? old_size == LUA_TTHREAD || old_size == PK_PROTOTYPE
                                  : old_size == r->thread_size;
  return is_tracked ? pk_recorder_allocate_tracked(r, block, old_size, size)
                    : r->allocate(r->heap, block, old_size, size);
}

/* The same as a lua_Alloc, for a mode that wants no more of it. */
void *pk_recorder_allocator(void *r, void *block, size_t old_size, size_t size);

#endif
