/* Writes the samples of profile.proto. Each string, mapping, function and location is written just
 * before its first use. Fields from 100 on are profkit's own, and other readers pass them by. */
#ifndef PK_EXPORT_PPROF_H
#define PK_EXPORT_PPROF_H

#include "core/whole.h"
#include "formats/output.h"

/* Starts zeroed, but for the first five fields. */
typedef struct {
  const pk_profile *profile; /* of stacks */
  const pk_whole_costs *metrics;
  size_t metric_count;
  const pk_text *labels; /* by string: a set of labels, as a sample's fields */
  pk_id string_count;    /* the last string that has been written */

  pk_output out;
  pk_output callers, values; /* of the sample at hand */
  pk_id caller;              /* the node that `callers` starts with */
  const pk_id *next;         /* the samples that are left, depth first */
  /* The ids in the file: by string, by a module's string, by function and by node. */
  pk_id *strings, *mappings, *functions, *node_locations;
  pk_id mapping_count, function_count;
  pk_table locations;
} pk_pprof_writer;

/* The writer must be freed whether or not this succeeds, and before the pool is. */
pk_status pk_pprof_writer_start(pk_pprof_writer *writer, pk_pool *pool);

/* Adds a piece to `out`; nothing at the end. */
pk_status pk_pprof_write(pk_pprof_writer *writer);
void pk_pprof_writer_free(pk_pprof_writer *writer);

#endif
