/* The fast path of the parser of perf.data: puts the records in order, and adds up the samples.
 *
 * Lua reads every record but the samples, and keeps the mappings here up to date. It is asked once
 * about each event, each thread and each address in an object, which is whatever can be mapped. */
#ifndef PK_PERF_DATA_H
#define PK_PERF_DATA_H

#include "formats/perf_data/batch.h"
#include "formats/perf_data/maps.h"
#include "formats/perf_data/queue.h"
#include "formats/perf_data/sample.h"
#include "formats/perf_data/wall.h"
#include "scan/scan.h"
#include "symbols/unwind.h"

/* The process that holds the kernel's mappings. */
#define PK_PERF_KERNEL UINT32_MAX

/* Why a stack does not reach its root. */
typedef enum {
  PK_PERF_WHOLE,
  PK_PERF_CHAIN_LIMIT,
  PK_PERF_COPY_LIMIT,
  PK_PERF_NO_RULE,
  PK_PERF_NO_FRAME_POINTER,
  PK_PERF_ENDINGS,
} pk_perf_ending;

typedef struct {
  pk_perf_layout layout;
  pk_id metric; /* from 1; 0 until Lua has been asked */
  double costs, squares;
  pk_perf_use use;
  size_t woken_offset; /* of the thread's id, in the raw data of a wake */
} pk_perf_event;

/* An offset in an object. Object 0, with offset 0, stands for all that is not mapped. */
typedef struct {
  uint64_t offset, object;
} pk_perf_address;

/* A starter is code of the runtime that calls `main`, or a thread's first function. The
 * scheduler is the code of the kernel that every switch passes through. */
typedef enum { PK_PERF_ORDINARY, PK_PERF_MAIN, PK_PERF_STARTER, PK_PERF_SCHEDULER } pk_perf_role;

typedef struct {
  unsigned count : 30; /* of its frames, root first; none until Lua has been asked */
  unsigned role : 2;
  pk_id outermost;  /* the first */
  uint32_t inlined; /* where the rest start in `frames` */
  pk_id rule;       /* 0 until Lua has given it */
} pk_perf_meaning;

/* Finds the meaning of a common address with one cache miss, where the tables take three. */
enum { PK_PERF_CACHED = 1 << 16 };
typedef struct {
  pk_perf_address address;
  pk_perf_meaning meaning;
} pk_perf_cached;

typedef struct {
  uint32_t pid, tid, cpu, renamings;
  uint32_t activity, waker, waker_renamings; /* of an interval */
} pk_perf_thread;

typedef struct {
  pk_id event;
  int64_t amount;
} pk_perf_cost;

typedef enum {
  PK_PERF_RUNNING,
  PK_PERF_ENDED,
  PK_PERF_PAUSED,
  PK_PERF_MALFORMED,
  PK_PERF_RECORD, /* these five are questions */
  PK_PERF_EVENT,
  PK_PERF_THREAD,
  PK_PERF_ADDRESS,
  PK_PERF_RULE,
} pk_perf_stop_reason;

typedef struct {
  pk_perf_stop_reason reason;
  pk_text record;
  uint64_t time; /* of the record, or 0 */
  pk_id id;      /* of the event, thread or address */
} pk_perf_stop;

/* Starts zeroed, but for `records.end`, `wanted` and `truncated`. */
typedef struct {
  pk_perf_records records;
  uint64_t wanted; /* a bit for each type of the kernel's records that Lua reads */
  pk_id truncated; /* the function at the root of a stack that is not whole */

  pk_perf_event *events; /* from 0 */
  size_t event_count, event_capacity;
  pk_table ids; /* that records name their events by */
  pk_id_map events_by_id;
  pk_table counters; /* by id and thread */
  uint64_t *last_values;
  size_t last_value_capacity;

  pk_perf_queue queue;
  uint64_t newest, newest_of_last_round, release_limit;
  bool is_releasing, has_read_all;

  pk_table processes;
  pk_maps *maps; /* by process */
  size_t map_capacity;
  pk_map_nodes map_nodes;
  pk_table tids, threads;
  pk_id_map renamings, labels; /* by tid, and by thread */

  pk_table addresses, rules;
  pk_perf_meaning *meanings;
  pk_id *frames;
  size_t meaning_capacity, frame_count, frame_capacity;

  const struct pk_perf_item *sample; /* the one that waits for an answer */
  pk_perf_cost *costs;
  size_t cost_count, cost_capacity;
  pk_perf_meaning *stack; /* leaf first */
  size_t depth, stack_capacity;
  pk_perf_address leaf;
  pk_id_map prefixes; /* of instructions, by object */

  pk_perf_wall wall;
  pk_id wall_metric;               /* from 1; 0 if the recording has no switches */
  pk_id stackless[PK_PERF_EXITED]; /* by activity, the frame of time that has no stack */
  size_t intervals_written;        /* of those that `wall` has closed */

  pk_perf_batch batch;
  pk_perf_cached *cache;

  uint64_t endings[PK_PERF_ENDINGS]; /* how many samples had each */
} pk_perf_data;

pk_status pk_perf_data_run(pk_perf_data *scanner, pk_input *input, pk_profile *profile,
                           pk_perf_stop *stop);
void pk_perf_data_free(pk_perf_data *scanner);

/* Events are numbered from 1 in the order that they are added. */
pk_status pk_perf_data_add_event(pk_perf_data *scanner, pk_perf_layout layout);
pk_status pk_perf_data_add_id(pk_perf_data *scanner, uint64_t id, pk_id event);

pk_status pk_perf_data_map(pk_perf_data *scanner, uint32_t pid, pk_mapping mapping);
/* Gives a process the mappings of another; with no `parent`, none. */
pk_status pk_perf_data_reset(pk_perf_data *scanner, uint32_t pid, const uint32_t *parent);
/* Its labels will be asked for again. */
pk_status pk_perf_data_rename(pk_perf_data *scanner, uint32_t tid);

/* Answers about an address: its frames one by one, root first, then how to find its caller. */
pk_status pk_perf_data_add_frame(pk_perf_data *scanner, pk_id address, pk_id frame);
pk_status pk_perf_data_set_rule(pk_perf_data *scanner, pk_id address, const pk_unwind_rule *rule);

/* stack.c: fills `stack`, unless it stops to ask about an address. */
pk_status pk_perf_data_walk(pk_perf_data *scanner, const pk_profile *profile,
                            pk_perf_ending *ending, pk_perf_stop *stop);
pk_status pk_perf_data_process(pk_perf_data *scanner, uint32_t pid, pk_id *process);

/* What waits in the queue: a record, with its fields if it is a sample. */
typedef struct pk_perf_item {
  pk_perf_sample fields;
  pk_id event;
  char record[];
} pk_perf_item;

#endif
