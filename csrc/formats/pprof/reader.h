/* Scans pprof's protocol buffer, a field at a time. Samples are summed into pk_pprof_stacks.
 * Strings, mappings, locations and functions may come after their use, so they are kept undecoded
 * and indexed: a string by its place, and the others, called records, by their id. */
#ifndef PK_PPROF_H
#define PK_PPROF_H

#include "formats/pprof/stacks.h"
#include "scan/scan.h"
#include "scan/wire.h"

/* In the order of their fields in profile.proto. */
typedef enum { PK_MAPPINGS, PK_LOCATIONS, PK_FUNCTIONS, PK_PPROF_TABLES } pk_pprof_table;

/* A string or a record, among the kept bytes. */
typedef struct {
  size_t start;
  uint64_t offset; /* of its field in the input */
  uint32_t size;
  pk_id handle; /* the profile's string or function that was last made of it */
} pk_excerpt;

typedef struct {
  pk_excerpt *items;
  size_t count, capacity;
} pk_excerpts;

/* Ids mostly run from 1 in order, and then need no index. */
typedef struct {
  pk_excerpts in_order, others;
  pk_table other_ids; /* a row for each of `others` */
} pk_records;

typedef enum {
  PK_NO_FAULT,
  PK_CUT_FIELD,
  PK_DAMAGED_FIELD,
  PK_REPEATED_ID,
  PK_TOO_MANY_VALUES,
} pk_pprof_fault;

/* Starts zeroed, but for the first two fields. */
typedef struct {
  size_t byte_limit;
  bool is_open;

  pk_pprof_stacks stacks;
  size_t sample_count, fewest_values, most_values, deepest;
  pk_buffer kept, rest; /* strings and records; and every other field, whole */
  pk_excerpts strings;
  pk_records records[PK_PPROF_TABLES];
  uint64_t decoded; /* bytes of them, each time that they were asked for */

  bool ended;
  bool is_resolved;     /* the handles in excerpts belong to one builder */
  pk_pprof_fault fault; /* why it ended early */
  uint64_t offset;      /* of the last field */
  uint64_t last_id;
  pk_pprof_table last_table;

  /* The sample at hand. */
  uint64_t *path;
  size_t depth, path_capacity;
  pk_buffer labels;
} pk_pprof;

/* Reads on for PK_PAUSE_BYTES bytes, or until `ended`. */
pk_status pk_pprof_run(pk_pprof *scanner, pk_input *input);

/* The record with this id, or NULL. */
pk_excerpt *pk_pprof_find(const pk_pprof *scanner, pk_pprof_table table, uint64_t id);

void pk_pprof_free(pk_pprof *scanner);

#endif
