#include "core/profile.h"

pk_status pk_profile_check_size(const pk_profile *profile) {
  return pk_profile_bytes(profile) > profile->byte_limit ? PK_TOO_LARGE : PK_OK;
}

pk_status pk_profile_add_string(pk_profile *profile, pk_text text, pk_id *id) {
  size_t before = profile->strings.byte_capacity;
  PK_TRY(pk_strings_intern(&profile->strings, text, id));
  return profile->strings.byte_capacity > before ? pk_profile_check_size(profile) : PK_OK;
}

/* Adds a row that stays out of the table's index, and is found through `map` instead. */
static pk_status add_mapped(pk_table *table, const void *key, size_t size, pk_id_map *map,
                            pk_id from, pk_id *id) {
  PK_TRY(pk_table_push(table, key, size));
  *id = (pk_id)table->count;
  return pk_id_map_set(map, from, *id);
}

pk_status pk_profile_add_function(pk_profile *profile, pk_function function, pk_id *id) {
  pk_table *table = &profile->functions;
  *id = pk_id_map_get(&profile->first_named, function.name);
  if (*id == 0) {
    PK_TRY(add_mapped(table, &function, sizeof function, &profile->first_named, function.name, id));
  } else if (!pk_table_holds(table, *id, &function, sizeof function)) {
    PK_TRY(pk_table_intern(table, &function, sizeof function, id));
  }
  return pk_profile_check_limit(profile);
}

pk_status pk_profile_add_node(pk_profile *profile, pk_id parent, pk_id function, pk_id *id) {
  if (parent != 0) {
    PK_TRY(pk_nodes_add(&profile->nodes, parent, function, id));
  } else if ((*id = pk_id_map_get(&profile->roots, function)) == 0) {
    pk_node node = {0, function};
    PK_TRY(add_mapped(&profile->nodes, &node, sizeof node, &profile->roots, function, id));
  }
  return pk_profile_check_limit(profile);
}

/* Gains and losses are added apart: then every subset of the cells fits too. */
static bool sums_fit(const pk_table *table, size_t column) {
  if (column >= table->column_count || !table->columns[column].is_wide) {
    return true; /* fewer than 2^31 cells of 32 bits */
  }
  const pk_column *cells = &table->columns[column];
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

pk_status pk_profile_finish(pk_profile *profile) {
  pk_id_map_free(&profile->first_named);
  pk_id_map_free(&profile->roots);
  pk_index_free(&profile->strings.index);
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
  for (pk_id sample = 1; sample <= profile->samples.count; sample++) {
    total = pk_number_add(total, pk_table_get(&profile->samples, sample, PK_SELF(metric)));
  }
  return total;
}

size_t pk_profile_bytes(const pk_profile *profile) {
  return pk_strings_bytes(&profile->strings) + pk_table_bytes(&profile->functions) +
         pk_table_bytes(&profile->nodes) + pk_table_bytes(&profile->samples) +
         pk_table_bytes(&profile->measurements);
}

void pk_profile_free(pk_profile *profile) {
  pk_strings_free(&profile->strings);
  pk_table_free(&profile->functions);
  pk_table_free(&profile->nodes);
  pk_table_free(&profile->samples);
  pk_table_free(&profile->measurements);
  pk_id_map_free(&profile->enclosing);
  pk_id_map_free(&profile->first_named);
  pk_id_map_free(&profile->roots);
  *profile = (pk_profile){0};
}
