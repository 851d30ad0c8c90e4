/* The loops over one chunk of a Java Flight Recorder file, which is held whole.
 *
 * A chunk is a row of events. One kind describes the types, another holds pools of constants, and
 * the rest refer to constants by id, often before they are given. So a chunk takes three steps:
 * find the types, which the driver then defines; index the constants; and write the samples. */
#ifndef PK_JFR_H
#define PK_JFR_H

#include "formats/jfr/timeline.h"
#include "formats/jfr/values.h"
#include "scan/memo.h"
#include "scan/scan.h"

typedef enum {
  PK_JFR_RECORD,
  PK_JFR_VARINT,
  PK_JFR_BYTE,
  PK_JFR_FLOAT,
  PK_JFR_DOUBLE,
  PK_JFR_STRING,
} pk_jfr_encoding;

/* What a field is to the scanner: in an event, then in a stack, then in a frame. */
typedef enum {
  PK_JFR_UNUSED,
  PK_JFR_TIME,
  PK_JFR_DURATION,
  PK_JFR_WEIGHT,
  PK_JFR_MULTIPLIER, /* a float: how many such events this one stands for */
  PK_JFR_STACK,
  PK_JFR_THREAD,
  PK_JFR_DETAIL,
  PK_JFR_OTHER_THREAD, /* that held the lock, or ended the wait */
  PK_JFR_ADDRESS,
  PK_JFR_TRUNCATED,
  PK_JFR_FRAMES,
  PK_JFR_METHOD,
  PK_JFR_LINE,
  PK_JFR_ROLES
} pk_jfr_role;

/* Which events of a type go to the driver unwritten, because their cost depends on other events. */
typedef enum { PK_JFR_HOLD_NONE, PK_JFR_HOLD_ALL, PK_JFR_HOLD_FIRST_OF_THREAD } pk_jfr_hold;

typedef struct {
  pk_id type;
  pk_jfr_encoding encoding; /* a varint, for the id of a constant */
  pk_jfr_role role;
  bool is_array;
} pk_jfr_field;

typedef struct {
  uint64_t id;
  size_t offset;        /* 0 if the chunk lacks it */
  pk_id node, function; /* of a stack, and of a method; a damaged file may use one as both */
  bool is_read, is_truncated;
  bool is_entry;   /* of a method: threads start there, so it is the root of whole stacks */
  pk_id label_row; /* of a stack's last event, */
  pk_id sample;    /* and its row, which saves the next a cache miss or two */
} pk_jfr_constant;

typedef struct {
  pk_jfr_encoding encoding;
  size_t first_field, field_count, varint_count;
  pk_id role_types[PK_JFR_ROLES]; /* the type of the field that has each role, or 0 */

  pk_jfr_constant *constants; /* from 1 */
  pk_index constant_index;
  size_t constant_capacity;

  /* What indexing found among the events of this type. */
  size_t event_count, first_offset;
  bool has_stack, has_duration;

  /* Each costs the field with the role `cost`, times `factor`; or 1, if that role is unused. */
  bool is_measured;
  pk_jfr_hold hold;
  pk_jfr_role cost;
  double factor;
  pk_id span_name; /* a function, if each is a span; one that names a method has that instead */
  size_t span_field_count; /* the fields before the span's arguments */

  /* What writing found. */
  size_t truncated_count, unresolved_count;
  double weight;
} pk_jfr_type;

/* Events that agree in these have the same labels. */
typedef struct {
  uint64_t type, thread, detail, other_thread;
} pk_jfr_label_key;

/* What an event is to the timeline. */
typedef enum {
  PK_JFR_ALONE,
  PK_JFR_SAMPLE,        /* its second cost is time of its track */
  PK_JFR_OUTSIDE_WAITS, /* the same, but it counts only where the track has no other event */
  PK_JFR_WAIT,          /* its duration is time of its track */
  PK_JFR_NESTED,        /* the same, and it has no other cost */
  PK_JFR_BLOCK,         /* its second cost lasts until its address is freed */
  PK_JFR_FREE,
} pk_jfr_use;

/* What the driver answers for such a key: where the cost goes, after it is multiplied by `share`,
 * and where else, after it is multiplied by `second_factor`. */
typedef struct {
  pk_id labels;
  pk_id track, track_labels;    /* spans have those labels too */
  size_t column, second_column; /* 0 for none */
  double share, second_factor;
  pk_jfr_use use;
} pk_jfr_meaning;

/* The earliest event of a type in a thread. */
typedef struct {
  int64_t ticks;
  size_t offset;
} pk_jfr_first;

typedef struct {
  uint64_t method;
  uint32_t line;
} pk_jfr_frame;

typedef struct {
  pk_id type, stack; /* rows */
  bool is_held;
  size_t offset;
  uint64_t values[PK_JFR_ROLES];
} pk_jfr_event;

/* Stacks that wait for their nodes: the frames of one after another's, each root first. */
typedef struct {
  pk_id *frames;
  size_t size, capacity;
  size_t count, ends[PK_LOOKUPS], events[PK_LOOKUPS];
} pk_jfr_paths;

/* Samples are written in batches, so that their cache misses overlap: 1.2 times as fast. */
enum { PK_JFR_BATCH = 128 };

/* The event that the scanner stopped at, to hand it to the driver. */
typedef struct {
  pk_id type, node;
  pk_number cost;
  bool has_time;
  pk_when when;
} pk_jfr_held;

typedef enum {
  PK_JFR_ENDED,
  PK_JFR_DAMAGED,
  PK_JFR_NEW_METHOD,
  PK_JFR_NEW_LABELS,
  PK_JFR_HELD,
  PK_JFR_NEW_SPAN,
} pk_jfr_stop;

/* Starts zeroed, but for `byte_limit` and `timeline`. */
typedef struct {
  size_t byte_limit;
  pk_jfr_timeline *timeline; /* which outlives the chunk */
  pk_buffer chunk;
  size_t offset; /* of the event that is being read */
  int64_t start_time, start_ticks;
  double tick;               /* in ns */
  pk_id no_stack, truncated; /* functions */
  size_t max_depth;          /* if not 0, a stack this deep is truncated though it has no mark */

  pk_table event_ids; /* of the types that the events have */
  pk_table type_ids;
  pk_jfr_type *types; /* by row of `type_ids`; 0 is the empty pool of a field that is missing */
  pk_id last_type;
  pk_jfr_field *fields;
  size_t type_capacity, field_count, field_capacity, constant_count;

  pk_table label_keys;
  pk_jfr_meaning *meanings; /* by row of `label_keys` */
  size_t meaning_capacity;
  pk_id label_row; /* of the last event */

  pk_table first_keys;  /* a type and a thread */
  pk_jfr_first *firsts; /* from 1: by row of `first_keys`, and by offset once indexing is done */
  size_t first_capacity, firsts_passed;

  pk_jfr_event events[PK_JFR_BATCH];
  size_t batch_size, resolved, written;
  pk_jfr_paths waiting;

  /* What is left of the stack that is being resolved, leaf first. */
  pk_jfr_frame *frames;
  size_t depth, frame_capacity;

  pk_jfr_stop stop;
  pk_id method_type, method_row; /* that it stopped at */
  pk_jfr_held held;
  pk_span span; /* of the event that was written last, which waits for its arguments */

  /* Most spans repeat the arguments of an earlier one, so the driver is asked once for each. */
  pk_buffer span_key;   /* the last span's type, and the bytes of its arguments */
  pk_memo known_keys;   /* gives the id of each key's answer */
  pk_strings arguments; /* those answers */
} pk_jfr;

/* Adds bytes of the input to the chunk, until that has `size` or the input ends. */
pk_status pk_jfr_fill(pk_jfr *jfr, pk_input *input, size_t size);

/* Fills in `event_ids`, and finds the last event that describes types, if any. A chunk that is not
 * whole is shortened to its last flush, as the events after that lack their constants. */
pk_status pk_jfr_find_metadata(pk_jfr *jfr, bool is_whole, pk_jfr_cursor *found);

/* A type's row, which is made if need be. Its fields must be added with no other's between. */
pk_status pk_jfr_add_type(pk_jfr *jfr, uint64_t id, pk_id *type);
pk_status pk_jfr_add_field(pk_jfr *jfr, pk_id type, pk_jfr_field field);

pk_status pk_jfr_index(pk_jfr *jfr);

/* Goes to a field of a constant, counted from 0. The cursor has failed if there is none. */
pk_jfr_cursor pk_jfr_find_field(const pk_jfr *jfr, pk_id type, uint64_t id, size_t place);

/* The fields of the next event of a type, from `*offset`, which is moved past it. The cursor has
 * failed if there is none. */
pk_jfr_cursor pk_jfr_next_event(pk_jfr *jfr, pk_id type, size_t *offset);

/* Writes samples, up to the end or to something that the driver must give a meaning. */
pk_status pk_jfr_run(pk_jfr *jfr, pk_profile *profile);

/* These give the meaning of what it stopped at. */
void pk_jfr_answer_method(pk_jfr *jfr, pk_id function, bool is_entry);
void pk_jfr_answer_labels(pk_jfr *jfr, pk_jfr_meaning meaning);
pk_status pk_jfr_answer_span(pk_jfr *jfr, pk_profile *profile, pk_text arguments);

void pk_jfr_free(pk_jfr *jfr);

#endif
