/* Scans pprof's protocol buffer, a field at a time. The field that holds samples is
 * summed into pk_pprof_stacks. The others are kept undecoded, and indexed: strings by their
 * place, and the records of a table by their id. */
#ifndef PK_PPROF_H
#define PK_PPROF_H

#include "formats/pprof/stacks.h"
#include "scan/scan.h"
#include "scan/wire.h"

enum { PK_MAX_TABLES = 16 };

/* Field numbers, with 0 for none. */
typedef struct {
  uint32_t samples, strings;
  uint32_t ids, values, labels; /* within a sample */
  bool leaf_first;
  struct {
    uint32_t field, id;
  } tables[PK_MAX_TABLES];
  size_t table_count;
} pk_pprof_layout;

/* Some of the kept bytes, and where in the input their field started. */
typedef struct {
  size_t start, size;
  uint64_t offset;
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

/* Starts zeroed, but for the first three fields. */
typedef struct {
  pk_pprof_layout layout;
  size_t byte_limit;
  bool is_open;

  pk_pprof_stacks stacks;
  size_t sample_count, fewest_values, most_values, deepest;
  pk_buffer kept, rest; /* strings and records; and every other field, whole */
  pk_excerpts strings;
  pk_records records[PK_MAX_TABLES];
  uint64_t decoded; /* bytes of them, each time that they were asked for */

  bool ended;
  pk_pprof_fault fault; /* why it ended early */
  uint64_t offset;      /* of the last field */
  uint64_t last_id;
  size_t last_table;

  /* The sample at hand. */
  uint64_t *path;
  size_t depth, path_capacity;
  pk_buffer labels;
} pk_pprof;

/* Reads on for PK_PAUSE_BYTES bytes, or until `ended`. */
pk_status pk_pprof_run(pk_pprof *scanner, pk_input *input);

/* The record with this id in one of the layout's tables, or NULL. */
const pk_excerpt *pk_pprof_find(const pk_pprof *scanner, size_t table, uint64_t id);

void pk_pprof_free(pk_pprof *scanner);

#endif
