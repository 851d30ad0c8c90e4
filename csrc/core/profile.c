#include "core/profile.h"

#include <stdlib.h>

pk_status pk_profile_check_size(const pk_profile *profile) {
  return pk_profile_bytes(profile) > profile->byte_limit ? PK_TOO_LARGE : PK_OK;
}

static pk_status intern_function(pk_profile *profile, pk_function function, pk_id *id) {
  return pk_table_intern_mapped(&profile->functions, &function, sizeof function,
                                &profile->first_named, function.name, id);
}

pk_status pk_profile_copy_functions(pk_profile *profile, const pk_profile *from) {
  for (pk_id id = 1, copy; id <= from->strings.count; id++) {
    PK_TRY(pk_strings_push(&profile->strings, pk_strings_get(&from->strings, id), &copy));
  }
  for (pk_id id = 1, copy; id <= from->functions.count; id++) {
    PK_TRY(intern_function(profile, pk_function_at(from, id), &copy));
  }
  profile->is_unindexed = true;
  return pk_profile_check_size(profile);
}

pk_status pk_profile_add_string(pk_profile *profile, pk_text text, pk_id *id) {
  PK_TRY(profile->is_unindexed && text.size > 0 ? pk_strings_index(&profile->strings) : PK_OK);
  profile->is_unindexed &= text.size == 0;
  size_t before = profile->strings.byte_capacity;
  PK_TRY(pk_strings_intern(&profile->strings, text, id));
  return profile->strings.byte_capacity > before ? pk_profile_check_size(profile) : PK_OK;
}

pk_status pk_profile_add_function(pk_profile *profile, pk_function function, pk_id *id) {
  PK_TRY(intern_function(profile, function, id));
  return pk_profile_check_limit(profile);
}

pk_status pk_profile_add_location(pk_profile *profile, pk_location location, pk_id *frame) {
  *frame = location.function;
  if (location.line == 0 || profile->skips_call_lines) {
    return PK_OK;
  }
  location.file =
      location.file != pk_function_at(profile, location.function).file ? location.file : 0;
  PK_TRY(pk_table_intern(&profile->locations, &location, sizeof location, frame));
  *frame += PK_LOCATED;
  return pk_profile_check_limit(profile);
}

pk_status pk_profile_add_node(pk_profile *profile, pk_id parent, pk_id frame, pk_id *id) {
  if (parent != 0 || frame > PK_LOCATED) {
    PK_TRY(pk_nodes_add(&profile->nodes, parent, frame, id));
  } else {
    pk_node node = {0, frame};
    PK_TRY(pk_table_intern_mapped(&profile->nodes, &node, sizeof node, &profile->roots, frame, id));
  }
  return pk_profile_check_limit(profile);
}

/* Gains and losses are added apart: then every subset of the cells fits too. */
static bool sums_fit(const pk_table *table, size_t column) {
  if (column >= table->column_count || !table->columns[column].is_wide) {
    return true; /* fewer than 2^31 cells of 32 bits */
  }
  const pk_cells *cells = &table->columns[column];
  int64_t sums[2] = {0, 0};
  double size = 0;
  for (size_t row = 0; row < cells->count; row++) {
    pk_value cell = cells->wide[row];
    if (cells->is_real) {
      size += fabs(cell.real);
    } else if (__builtin_add_overflow(sums[cell.integer < 0], cell.integer,
                                      &sums[cell.integer < 0])) {
      return false;
    }
  }
  return isfinite(size);
}

/* Makes a frame its function. Its location goes in `row` of a list, which is made if need be. */
static pk_status split_frame(pk_profile *profile, pk_id *frame, pk_id **locations, size_t row,
                             size_t count) {
  if (*frame > PK_LOCATED) {
    *locations = *locations != NULL ? *locations : calloc(count + 1, sizeof **locations);
    PK_TRY(*locations != NULL ? PK_OK : PK_NO_MEMORY);
    (*locations)[row] = *frame - PK_LOCATED;
    *frame = pk_frame_function(profile, *frame);
  }
  return PK_OK;
}

static pk_status split_frames(pk_profile *profile) {
  pk_node *nodes = profile->nodes.keys;
  pk_measurement *calls = profile->measurements.keys;
  pk_sample *samples = profile->samples.keys;
  for (size_t id = 1, count = profile->nodes.count; id <= count; id++) {
    PK_TRY(split_frame(profile, &nodes[id].function, &profile->node_locations, id, count));
  }
  for (size_t id = 1, count = profile->measurements.count; id <= count; id++) {
    PK_TRY(split_frame(profile, &calls[id].caller, &profile->call_locations, id, count));
  }
  for (size_t id = 1; id <= profile->samples.count; id++) {
    if (samples[id].line == 0) {
      pk_location leaf = pk_node_location(profile, samples[id].node);
      samples[id].file = leaf.file;
      samples[id].line = leaf.line;
    }
  }
  return PK_OK;
}

pk_status pk_profile_finish(pk_profile *profile) {
  PK_TRY(profile->locations.count > 0 ? split_frames(profile) : PK_OK);
  pk_index_free(&profile->locations.index);
  pk_id_map_free(&profile->first_named);
  pk_id_map_free(&profile->roots);
  pk_id_map_free(&profile->first_at);
  pk_id_map_free(&profile->first_on);
  pk_index_free(&profile->strings.index);
  pk_index_free(&profile->spans.arguments.index);
  pk_index_free(&profile->functions.index);
  pk_index_free(&profile->nodes.index);
  pk_index_free(&profile->samples.index);
  pk_index_free(&profile->measurements.index);
  for (size_t column = 0; column < profile->samples.column_count; column++) {
    if (!sums_fit(&profile->samples, column)) {
      return PK_OVERFLOW;
    }
  }
  bool fit =
      sums_fit(&profile->measurements, PK_CALLS) && sums_fit(&profile->measurements, PK_PRIMITIVE);
  return fit ? PK_OK : PK_OVERFLOW;
}

pk_number pk_profile_total(const pk_profile *profile, size_t metric) {
  pk_number total = pk_integer(0);
  if (PK_SELF(metric) >= profile->samples.column_count) {
    return total;
  }
  const pk_cells cells = profile->samples.columns[PK_SELF(metric)];
  for (pk_id row = 1; row < cells.count && cells.is_real; row++) {
    total = pk_number_add(total, pk_real(cells.wide[row].real));
  }
  for (pk_id row = 1; row < cells.count && !cells.is_real; row++) {
    total.value.integer += cells.is_wide ? cells.wide[row].integer : cells.narrow[row];
  }
  return total;
}

size_t pk_profile_bytes(const pk_profile *profile) {
  return pk_strings_bytes(&profile->strings) + pk_table_bytes(&profile->functions) +
         pk_table_bytes(&profile->nodes) + pk_table_bytes(&profile->samples) +
         pk_table_bytes(&profile->measurements) + pk_table_bytes(&profile->locations) +
         profile->log.size + pk_span_log_bytes(&profile->spans);
}

void pk_profile_free(pk_profile *profile) {
  pk_strings_free(&profile->strings);
  pk_table_free(&profile->functions);
  pk_table_free(&profile->locations);
  free(profile->node_locations);
  free(profile->call_locations);
  pk_time_log_free(&profile->log);
  pk_span_log_free(&profile->spans);
  pk_table_free(&profile->nodes);
  pk_table_free(&profile->samples);
  pk_table_free(&profile->measurements);
  pk_id_map_free(&profile->enclosing);
  pk_id_map_free(&profile->first_named);
  pk_id_map_free(&profile->roots);
  pk_id_map_free(&profile->first_at);
  pk_id_map_free(&profile->first_on);
  *profile = (pk_profile){0};
}
