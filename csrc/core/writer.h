/* The sample writer: costs enter a profile here, from a scanner or from Lua; core/copier.h brings
 * those of another profile. A caller first gets the row of a sample or a measurement, and then adds
 * amounts to that row's columns. */
#ifndef PK_WRITER_H
#define PK_WRITER_H

#include "core/profile.h"

/* A row that takes amounts. It stays valid while the profile is being built. */
typedef struct {
  pk_table *table;
  pk_id id;
} pk_row;

/* A sample has one form: no line that is not kept, and no file that is its function's. */
PK_INLINE pk_sample pk_normalized(const pk_profile *profile, pk_sample sample) {
  sample.line = profile->skips_lines ? 0 : sample.line;
  sample.instruction = profile->skips_instructions ? 0 : sample.instruction;
  if (sample.file != 0) {
    pk_id function = pk_frame_function(profile, pk_node_at(profile, sample.node).function);
    bool is_own = sample.line == 0 || sample.file == pk_function_at(profile, function).file;
    sample.file = is_own ? 0 : sample.file;
  }
  return sample;
}

pk_status pk_write_sample(pk_profile *profile, pk_sample sample, pk_row *row);
pk_status pk_write_measurement(pk_profile *profile, pk_measurement key, pk_row *row);

static inline pk_status pk_write_amount(pk_row row, size_t column, pk_number amount) {
  return pk_table_add(row.table, row.id, column, amount);
}

/* Adds to a sample's row, and logs when that was. With no `when`, the amount has no time. */
static inline pk_status pk_write_event(pk_profile *profile, pk_row row, size_t column,
                                       pk_number amount, const pk_when *when) {
  PK_TRY(pk_write_amount(row, column, amount));
  if (when == NULL) {
    return PK_OK;
  }
  if (profile->skips_time) { /* but its duration is still known */
    pk_time_log_cover(&profile->log, when->time, when->time + when->duration);
    return PK_OK;
  }
  return pk_time_log_add(&profile->log,
                         &(pk_event){*when, row.id, (uint32_t)column, amount, false});
}

/* A span adds no cost. Even where it is not kept it counts for the profile's duration, so that
 * times mean the same whatever was asked for. */
static inline pk_status pk_write_span(pk_profile *profile, pk_span span, pk_text arguments) {
  profile->has_spans = true;
  pk_time_log_cover(&profile->log, span.when.time, span.when.time + span.when.duration);
  return profile->skips_spans ? PK_OK : pk_span_log_add(&profile->spans, span, arguments);
}

/* Both steps, for a sample with one amount. */
pk_status pk_write_cost(pk_profile *profile, pk_sample sample, size_t column, pk_number amount);

/* For a node or a sample that the profile does not have, and that will not be looked up. With no
 * index to keep, a filter that only selects is 1.15 times as fast. */
pk_status pk_write_new_node(pk_profile *profile, pk_id parent, pk_id frame, pk_id *id);
PK_INLINE pk_status pk_write_new_sample(pk_profile *profile, pk_sample sample, pk_row *row) {
  sample = pk_normalized(profile, sample);
  PK_TRY(pk_table_push(&profile->samples, &sample, sizeof sample));
  *row = (pk_row){&profile->samples, (pk_id)profile->samples.count};
  return pk_profile_check_limit(profile);
}

/* Follows many paths as far as they exist, faster than one by one: see pk_nodes_look_up. */
static inline void pk_write_look_up(const pk_profile *profile, pk_lookup *paths, size_t count) {
  pk_nodes_look_up(&profile->nodes, paths, count);
}

/* The lines of one function of a graph, written one after another. A function that is new has no
 * samples yet, so this small cache stands in for the index of all samples. That loads callgrind
 * files 1.5 times as fast. Starts zeroed. */
enum { PK_CACHED_LINES = 4096 };
typedef struct {
  pk_id node;
  pk_id first_row; /* if the function was new; otherwise 0 */
  pk_id rows[PK_CACHED_LINES];
} pk_function_writer;

/* `*node` is the function's, or 0 if the caller does not know it yet. */
pk_status pk_write_function(pk_profile *profile, pk_function_writer *writer, pk_id function,
                            pk_id *node);
pk_status pk_write_line(pk_profile *profile, pk_function_writer *writer, pk_sample sample,
                        pk_row *row);

#endif
