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
  return PK_OK;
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
  if (copier->is_only_source && instruction != 0 && copier->strings[instruction] == 0) {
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

pk_status pk_copy_sample(pk_copier *copier, pk_id sample, pk_id node, pk_sample *copy) {
  pk_sample old = pk_sample_at(copier->from, sample);
  *copy = (pk_sample){.node = node, .line = copier->merges_lines ? 0 : old.line};
  if (copy->line != 0) {
    /* The line stays in its file even if the function is given another. */
    pk_id own_file = pk_function_at(copier->from, pk_sample_function(copier->from, sample)).file;
    PK_TRY(copy_file(copier, old.file != 0 ? old.file : own_file, &copy->file));
  }
  PK_TRY(copy_instruction(copier, copier->merges_lines ? 0 : old.instruction, &copy->instruction));
  return pk_copy_string(copier, old.labels, &copy->labels);
}

PK_INLINE pk_status add_scaled(pk_row to, size_t column, pk_number cost, pk_number factor) {
  if (pk_number_is_zero(cost)) {
    return PK_OK;
  }
  return pk_number_multiply(cost, factor, &cost) ? pk_write_amount(to, column, cost) : PK_OVERFLOW;
}

pk_status pk_copy_figures(const pk_copier *copier, const pk_table *from, pk_id from_row, pk_row to,
                          uint32_t flags) {
  if (flags & PK_HAS_CALLS) {
    PK_TRY(pk_write_amount(to, PK_CALLS, pk_table_get(from, from_row, PK_CALLS)));
  }
  if (flags & PK_HAS_PRIMITIVE) {
    PK_TRY(pk_write_amount(to, PK_PRIMITIVE, pk_table_get(from, from_row, PK_PRIMITIVE)));
  }
  for (size_t metric = 0; metric < copier->from->metric_count; metric++) {
    pk_conversion as = copier->metrics[metric];
    if (flags & PK_HAS_SELF) {
      PK_TRY(add_scaled(to, PK_SELF(as.target), pk_table_get(from, from_row, PK_SELF(metric)),
                        as.factor));
    }
    if (flags & PK_HAS_TOTAL) {
      PK_TRY(add_scaled(to, PK_TOTAL(as.target), pk_table_get(from, from_row, PK_TOTAL(metric)),
                        as.factor));
    }
  }
  return PK_OK;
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
