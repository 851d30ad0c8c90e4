#include "core/writer.h"

pk_status pk_write_sample(pk_profile *profile, pk_sample sample, pk_row *row) {
  sample = pk_normalized(profile, sample);
  row->table = &profile->samples;
  pk_id_map *first_rows = sample.instruction != 0 ? &profile->first_at : &profile->first_on;
  pk_id part = sample.instruction != 0 ? sample.instruction : sample.node;
  PK_TRY(pk_table_intern_mapped(row->table, &sample, sizeof sample, first_rows, part, &row->id));
  return pk_profile_check_limit(profile);
}

pk_status pk_write_new_node(pk_profile *profile, pk_id parent, pk_id frame, pk_id *id) {
  PK_TRY(pk_table_push(&profile->nodes, &(pk_node){parent, frame}, sizeof(pk_node)));
  *id = (pk_id)profile->nodes.count;
  return pk_profile_check_limit(profile);
}

pk_status pk_write_measurement(pk_profile *profile, pk_measurement key, pk_row *row) {
  row->table = &profile->measurements;
  PK_TRY(pk_table_intern(row->table, &key, sizeof key, &row->id));
  return pk_profile_check_limit(profile);
}

pk_status pk_write_cost(pk_profile *profile, pk_sample sample, size_t column, pk_number amount) {
  pk_row row;
  PK_TRY(pk_write_sample(profile, sample, &row));
  return pk_write_amount(row, column, amount);
}

pk_status pk_write_function(pk_profile *profile, pk_function_writer *writer, pk_id function,
                            pk_id *node) {
  size_t known = profile->nodes.count;
  PK_TRY(*node == 0 ? pk_profile_add_node(profile, 0, function, node) : PK_OK);
  writer->node = *node;
  writer->first_row = *node > known ? (pk_id)profile->samples.count + 1 : 0;
  return PK_OK;
}

/* A row that is added here stays out of the index. Equal samples only cost memory. */
pk_status pk_write_line(pk_profile *profile, pk_function_writer *writer, pk_sample sample,
                        pk_row *row) {
  pk_table *samples = &profile->samples;
  if (profile->skips_lines) {
    sample.file = sample.line = 0;
  }
  enum { FILE_STRIDE = 613 }; /* any prime: it keeps the lines of different files apart */
  pk_id *cached =
      &writer->rows[(sample.line + sample.file * FILE_STRIDE + sample.node + sample.instruction) %
                    PK_CACHED_LINES];
  if (writer->first_row != 0 && *cached < writer->first_row) {
    PK_TRY(pk_table_push(samples, &sample, sizeof sample));
    *cached = (pk_id)samples->count;
    PK_TRY(pk_profile_check_limit(profile));
  } else if (!pk_table_holds(samples, *cached, &sample, sizeof sample)) {
    PK_TRY(pk_write_sample(profile, sample, row));
    *cached = writer->first_row == 0 ? row->id : *cached;
    return PK_OK;
  }
  *row = (pk_row){samples, *cached};
  return PK_OK;
}
