#include "core/copier.h"

pk_status pk_copier_start(pk_copier *copier, const pk_profile *from, pk_profile *to,
                          pk_pool *pool) {
  *copier = (pk_copier){.from = from, .to = to};
  PK_TRY(PK_TAKE(pool, copier->strings, from->strings.count + 1));
  PK_TRY(PK_TAKE(pool, copier->files, from->strings.count + 1));
  PK_TRY(PK_TAKE(pool, copier->functions, from->functions.count + 1));
  PK_TRY(PK_TAKE(pool, copier->frames, from->locations.count + 1));
  PK_TRY(PK_TAKE(pool, copier->metrics, from->metric_count));
  for (size_t metric = 0; metric < from->metric_count; metric++) {
    copier->metrics[metric] = (pk_conversion){metric, pk_integer(1)};
  }
  size_t locations = to->locations.count > 0 ? 0 : from->locations.count;
  return pk_index_reserve(&to->locations.index, locations);
}

void pk_copier_keep_ids(pk_copier *copier) {
  copier->is_only_source = true;
  for (pk_id id = 1; id <= copier->from->strings.count && id <= copier->to->strings.count; id++) {
    copier->strings[id] = id;
  }
  for (pk_id id = 1; id <= copier->from->functions.count && id <= copier->to->functions.count;
       id++) {
    copier->functions[id] = id;
  }
}

pk_status pk_copy_string(pk_copier *copier, pk_id string, pk_id *copy) {
  if (string != 0 && copier->strings[string] == 0) {
    PK_TRY(pk_profile_add_string(copier->to, pk_strings_get(&copier->from->strings, string),
                                 &copier->strings[string]));
  }
  *copy = copier->strings[string];
  return PK_OK;
}

static pk_status copy_file(pk_copier *copier, pk_id file, pk_id *copy) {
  *copy = copier->files[file];
  return *copy != 0 ? PK_OK : pk_copy_string(copier, file, copy);
}

/* There may be millions, and those of one profile are distinct, so they need no lookup. */
static pk_status copy_instruction(pk_copier *copier, pk_id instruction, pk_id *copy) {
  if (copier->is_only_source && copier->strings[instruction] == 0) {
    pk_text text = pk_strings_get(&copier->from->strings, instruction);
    PK_TRY(pk_strings_push(&copier->to->strings, text, &copier->strings[instruction]));
  }
  return pk_copy_string(copier, instruction, copy);
}

pk_status pk_copy_function(pk_copier *copier, pk_id function, pk_id *copy) {
  if (copier->functions[function] == 0) {
    pk_function key = pk_function_at(copier->from, function);
    PK_TRY(pk_copy_string(copier, key.name, &key.name));
    PK_TRY(copy_file(copier, key.file, &key.file));
    PK_TRY(pk_copy_string(copier, key.module, &key.module));
    PK_TRY(pk_profile_add_function(copier->to, key, &copier->functions[function]));
  }
  *copy = copier->functions[function];
  return PK_OK;
}

pk_status pk_copy_frame(pk_copier *copier, pk_id function, pk_id location, pk_id *frame) {
  if (location == 0 || copier->merges_lines || copier->merges_call_lines) {
    return pk_copy_function(copier, function, frame);
  }
  if (copier->frames[location] == 0) {
    pk_location at = pk_location_at(copier->from, location);
    PK_TRY(copy_file(copier, pk_location_file(copier->from, at), &at.file));
    PK_TRY(pk_copy_function(copier, function, &at.function));
    PK_TRY(pk_profile_add_location(copier->to, at, &copier->frames[location]));
  }
  *frame = copier->frames[location];
  return PK_OK;
}

pk_status pk_copy_sample(pk_copier *copier, pk_id sample, pk_id node, bool with_line,
                         pk_sample *copy) {
  with_line &= !copier->merges_lines;
  pk_sample old = pk_sample_at(copier->from, sample);
  *copy = (pk_sample){.node = node, .line = with_line ? old.line : 0};
  if (copy->line != 0 && (old.file != 0 || copier->renames)) {
    /* The line stays in its file even if the function is given another. */
    pk_id own_file = pk_function_at(copier->from, pk_sample_function(copier->from, sample)).file;
    PK_TRY(copy_file(copier, old.file != 0 ? old.file : own_file, &copy->file));
  }
  if (old.instruction != 0 && with_line) {
    PK_TRY(copy_instruction(copier, old.instruction, &copy->instruction));
  }
  return old.labels == 0 ? PK_OK : pk_copy_string(copier, old.labels, &copy->labels);
}

/* Samples can only have become equal if their node got them from several, or they lost their lines.
 * Most filters leave few such, and are 1.15 times as fast for not looking up the rest. */
static pk_status mark_unique(const pk_copier *copier, const pk_moved *moved, bool *is_unique,
                             pk_pool *scratch) {
  const pk_id MIXED = UINT32_MAX;
  pk_id(*sources)[2]; /* by new node, and by whether they have a line: the samples' old node */
  PK_TRY(PK_TAKE(scratch, sources, copier->to->nodes.count + 1));
  for (pk_id id = 1; id <= copier->from->samples.count; id++) {
    if (moved[id].row != 0) {
      pk_sample old = pk_sample_at(copier->from, id),
                copy = pk_sample_at(copier->to, moved[id].row);
      pk_id *source = &sources[copy.node][copy.line != 0];
      bool is_same = copy.line == old.line && (copy.instruction != 0) == (old.instruction != 0);
      *source = is_same && (*source == 0 || *source == old.node) ? old.node : MIXED;
    }
  }
  for (pk_id row = 1; row <= copier->to->samples.count; row++) {
    pk_sample copy = pk_sample_at(copier->to, row);
    is_unique[row - 1] = sources[copy.node][copy.line != 0] != MIXED;
  }
  return PK_OK;
}

static pk_status merge_equal_keys(const pk_copier *copier, size_t count, pk_moved *moved,
                                  pk_table *to, pk_pool *scratch) {
  size_t pushed = 0;
  for (size_t id = 1; id <= count; id++) {
    pushed += moved[id].row != 0;
  }
  pk_id *rows;
  bool *is_unique;
  PK_TRY(PK_TAKE(scratch, rows, pushed));
  PK_TRY(PK_TAKE(scratch, is_unique, pushed));
  if (to == &copier->to->samples && copier->is_only_source && pushed == to->count) {
    PK_TRY(mark_unique(copier, moved, is_unique, scratch));
  }
  PK_TRY(pk_table_merge_pushed(to, pushed, is_unique, rows));
  for (size_t id = 1, next = 0; id <= count; id++) {
    moved[id].row = moved[id].row != 0 ? rows[next++] : 0;
  }
  return PK_OK;
}

static pk_status copy_column(const pk_table *from, size_t column, size_t count,
                             const pk_moved *moved, uint32_t figure, pk_table *to,
                             pk_conversion as) {
  if (column >= from->column_count || pk_number_is_zero(as.factor)) {
    return PK_OK;
  }
  const pk_cells cells = from->columns[column];
  bool is_plain = !cells.is_wide && !as.factor.is_real && pk_number_size(as.factor) < INT32_MAX;
  for (pk_id id = 1; id <= count && id < cells.count; id++) {
    pk_number amount;
    if (!(moved[id].figures & figure)) {
      continue;
    }
    if (is_plain) {
      amount = pk_integer(cells.narrow[id] * as.factor.value.integer);
    } else if (!pk_number_multiply(pk_table_get(from, id, column), as.factor, &amount)) {
      return PK_OVERFLOW;
    }
    PK_TRY(pk_table_add(to, moved[id].row, as.target, amount));
  }
  return PK_OK;
}

static pk_status copy_rows(const pk_copier *copier, const pk_table *from, size_t count,
                           pk_moved *moved, pk_table *to) {
  pk_pool scratch = {0};
  pk_status status = merge_equal_keys(copier, count, moved, to, &scratch);
  pk_pool_free(&scratch);
  PK_TRY(status);
  pk_conversion calls = {PK_CALLS, pk_integer(1)}, primitive = {PK_PRIMITIVE, pk_integer(1)};
  PK_TRY(copy_column(from, PK_CALLS, count, moved, PK_HAS_CALLS, to, calls));
  PK_TRY(copy_column(from, PK_PRIMITIVE, count, moved, PK_HAS_PRIMITIVE, to, primitive));
  for (size_t metric = 0; metric < copier->from->metric_count; metric++) {
    pk_conversion as = copier->metrics[metric];
    pk_conversion self = {PK_SELF(as.target), as.factor}, total = {PK_TOTAL(as.target), as.factor};
    PK_TRY(copy_column(from, PK_SELF(metric), count, moved, PK_HAS_SELF, to, self));
    PK_TRY(copy_column(from, PK_TOTAL(metric), count, moved, PK_HAS_TOTAL, to, total));
  }
  return pk_profile_check_limit(copier->to);
}

pk_status pk_copy_samples(const pk_copier *copier, const pk_table *amounts, pk_moved *moved) {
  return copy_rows(copier, amounts, copier->from->samples.count, moved, &copier->to->samples);
}

pk_status pk_copy_measurements(const pk_copier *copier, pk_moved *moved) {
  const pk_table *from = &copier->from->measurements;
  return copy_rows(copier, from, from->count, moved, &copier->to->measurements);
}

pk_status pk_copy_enclosures(pk_copier *copier) {
  /* Backwards, because copying an enclosing function may bring in another closure. */
  for (size_t f = copier->from->enclosing.count; f-- > 1;) {
    pk_id closure = copier->functions[f], enclosing = copier->from->enclosing.items[f];
    if (closure != 0 && enclosing != 0) {
      PK_TRY(pk_copy_function(copier, enclosing, &enclosing));
      if (enclosing != closure) {
        PK_TRY(pk_id_map_set(&copier->to->enclosing, closure, enclosing));
      }
    }
  }
  return PK_OK;
}
