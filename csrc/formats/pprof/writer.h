/* Writes the samples of profile.proto, from one store after another. Each string, mapping, function
 * and location is written just before its first use. Fields from 100 on are profkit's own, and
 * other readers pass them by. */
#ifndef PK_EXPORT_PPROF_H
#define PK_EXPORT_PPROF_H

#include "core/copier.h"
#include "core/whole.h"
#include "formats/output.h"

/* What the file has defined. Starts zeroed, but for the profile's `byte_limit`. */
typedef struct {
  pk_profile profile;          /* its functions and locations have the ids of the file */
  pk_id_map strings, mappings; /* the ids in the file, by that profile's strings */
  pk_id string_count, mapping_count;
} pk_pprof_defined;

/* Starts zeroed, but for the first five fields. */
typedef struct {
  const pk_profile *profile; /* of stacks */
  const pk_whole_costs *metrics;
  size_t metric_count;
  const pk_text *labels;    /* by string: a set of labels, as a sample's fields */
  pk_pprof_defined defined; /* which the next writer takes over */

  pk_copier copier; /* from the profile to what is defined */
  pk_output out;
  pk_output callers, values; /* of the sample at hand */
  pk_id caller;              /* the node that `callers` starts with */
  const pk_id *next;         /* the samples that are left, depth first */
  pk_id *node_locations;
} pk_pprof_writer;

/* The writer must be freed whether or not this succeeds, and before the pool is. */
pk_status pk_pprof_writer_start(pk_pprof_writer *writer, pk_pool *pool);

/* Adds a piece to `out`; nothing at the end. */
pk_status pk_pprof_write(pk_pprof_writer *writer);
void pk_pprof_writer_free(pk_pprof_writer *writer);

#endif
