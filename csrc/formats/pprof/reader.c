#include "formats/pprof/reader.h"

#include <stdlib.h>

enum { LONGEST_HEAD = 20 }; /* two varints */

/* The numbers of fields: of a Profile, of a Sample, and of any record. */
enum { SAMPLE = 2, MAPPING, LOCATION, FUNCTION, STRING };
enum { LOCATION_IDS = 1, VALUES, LABELS };
enum { ID = 1 };

static pk_status end_with(pk_pprof *s, pk_pprof_fault fault) {
  s->fault = fault;
  return PK_OK;
}

static pk_status keep(pk_pprof *s, pk_excerpts *list, pk_text text) {
  PK_TRY(PK_RESERVE(list->items, list->capacity, list->count + 1));
  PK_TRY(pk_buffer_add(&s->kept, text));
  list->items[list->count++] =
      (pk_excerpt){s->kept.size - text.size, s->offset, (uint32_t)text.size, 0};
  return PK_OK;
}

static pk_status read_ids(pk_pprof *s, pk_field field) {
  size_t depth = s->depth, most = depth + field.bytes.size;
  PK_TRY(PK_RESERVE(s->path, s->path_capacity, most < PK_MAX_DEPTH ? most : PK_MAX_DEPTH));
  for (uint64_t id; field.bytes.size > 0; s->path[depth++] = id) {
    if (!pk_is_list(&field) || !pk_take_varint(&field.bytes, &id)) {
      return end_with(s, PK_DAMAGED_FIELD);
    }
    if (depth == PK_MAX_DEPTH) {
      return PK_TOO_DEEP;
    }
  }
  s->depth = depth;
  return PK_OK;
}

static pk_pprof_fault read_values(pk_pprof_sample *sample, pk_field field) {
  for (uint64_t value; field.bytes.size > 0;
       sample->values[sample->value_count++] = (int64_t)value) {
    if (!pk_is_list(&field) || !pk_take_varint(&field.bytes, &value)) {
      return PK_DAMAGED_FIELD;
    }
    if (sample->value_count == PK_MAX_VALUES) {
      return PK_TOO_MANY_VALUES;
    }
  }
  return PK_NO_FAULT;
}

static pk_status add_sample(pk_pprof *s, pk_pprof_sample *sample) {
  sample->ids = s->path;
  sample->depth = s->depth;
  sample->labels = pk_buffer_text(&s->labels, 0, s->labels.size);
  PK_TRY(pk_pprof_stacks_add(&s->stacks, sample));
  size_t count = sample->value_count;
  if (s->sample_count++ == 0 || count < s->fewest_values) {
    s->fewest_values = count;
  }
  s->most_values = count > s->most_values ? count : s->most_values;
  s->deepest = s->depth > s->deepest ? s->depth : s->deepest;
  return PK_OK;
}

static pk_status scan_sample(pk_pprof *s, pk_text left) {
  pk_pprof_sample sample;
  sample.value_count = s->depth = s->labels.size = 0;
  while (left.size > 0 && s->fault == PK_NO_FAULT) {
    const char *start = left.bytes;
    pk_field field;
    if (!pk_take_field(&left, &field)) {
      s->fault = PK_DAMAGED_FIELD;
    } else if (field.number == LOCATION_IDS) {
      PK_TRY(read_ids(s, field));
    } else if (field.number == VALUES) {
      s->fault = read_values(&sample, field);
    } else if (field.number == LABELS) {
      PK_TRY(pk_buffer_add(&s->labels, (pk_text){start, (size_t)(left.bytes - start)}));
    }
  }
  return s->fault == PK_NO_FAULT ? add_sample(s, &sample) : PK_OK;
}

static pk_status scan_record(pk_pprof *s, pk_pprof_table table, pk_text record) {
  uint64_t id = 0;
  for (pk_text left = record; left.size > 0;) {
    pk_field field;
    if (!pk_take_field(&left, &field) || (field.number == ID && field.type == PK_SIZED)) {
      return end_with(s, PK_DAMAGED_FIELD);
    }
    id = field.number == ID ? field.value : id;
  }
  s->last_table = table;
  s->last_id = id;
  if (pk_pprof_find(s, table, id) != NULL) {
    return end_with(s, PK_REPEATED_ID);
  }
  pk_records *records = &s->records[table];
  if (id == records->in_order.count + 1) {
    return keep(s, &records->in_order, record);
  }
  pk_id row;
  PK_TRY(pk_table_intern(&records->other_ids, &id, sizeof id, &row));
  return keep(s, &records->others, record);
}

static pk_status scan_field(pk_pprof *s, const pk_field *field, pk_text whole) {
  if (field->number < SAMPLE || field->number > STRING) {
    return pk_buffer_add(&s->rest, whole);
  }
  if (field->type != PK_SIZED) {
    return end_with(s, PK_DAMAGED_FIELD);
  }
  switch (field->number) {
  case SAMPLE:
    return scan_sample(s, field->bytes);
  case STRING:
    return keep(s, &s->strings, field->bytes);
  default:
    return scan_record(s, (pk_pprof_table)(field->number - MAPPING), field->bytes);
  }
}

static pk_status read_field(pk_pprof *s, pk_input *input) {
  pk_text left = pk_input_unread(input);
  pk_field field;
  if (!pk_take_head(&left, &field)) {
    return end_with(s, left.size == 0 && input->window.ended ? PK_CUT_FIELD : PK_DAMAGED_FIELD);
  }
  size_t size = pk_input_unread(input).size - left.size;
  if (field.type == PK_SIZED) {
    if (field.value > PK_MAX_RECORD) {
      return PK_TOO_LONG;
    }
    size_t head = size;
    size += (size_t)field.value;
    PK_TRY(pk_input_need(input, size));
    if (pk_input_unread(input).size < size) {
      return end_with(s, PK_CUT_FIELD);
    }
    field.bytes = (pk_text){pk_input_unread(input).bytes + head, size - head};
  }
  PK_TRY(scan_field(s, &field, (pk_text){pk_input_unread(input).bytes, size}));
  pk_input_skip(input, size);
  return PK_OK;
}

static size_t held_bytes(const pk_pprof *s) {
  size_t bytes = pk_pprof_stacks_bytes(&s->stacks) + s->kept.size + s->rest.size;
  size_t excerpts = s->strings.count;
  for (const pk_records *r = s->records; r < s->records + PK_PPROF_TABLES; r++) {
    bytes += pk_table_bytes(&r->other_ids);
    excerpts += r->in_order.count + r->others.count;
  }
  return bytes + excerpts * sizeof(pk_excerpt);
}

pk_status pk_pprof_run(pk_pprof *scanner, pk_input *input) {
  uint64_t pause = pk_input_offset(input) + PK_PAUSE_BYTES;
  while (!scanner->ended && pk_input_offset(input) < pause) {
    scanner->offset = pk_input_offset(input);
    PK_TRY(pk_input_need(input, LONGEST_HEAD));
    bool has_more = pk_input_unread(input).size > 0;
    PK_TRY(has_more ? read_field(scanner, input) : PK_OK);
    if (!has_more || scanner->fault != PK_NO_FAULT) {
      PK_TRY(pk_pprof_stacks_finish(&scanner->stacks));
      scanner->ended = true;
    }
  }
  return held_bytes(scanner) > scanner->byte_limit ? PK_TOO_LARGE : PK_OK;
}

pk_excerpt *pk_pprof_find(const pk_pprof *scanner, pk_pprof_table table, uint64_t id) {
  const pk_records *records = &scanner->records[table];
  if (id >= 1 && id <= records->in_order.count) {
    return &records->in_order.items[id - 1];
  }
  const uint64_t *ids = records->other_ids.keys;
  uint32_t hash = pk_hash(&id, sizeof id), probe = hash;
  pk_id row;
  while ((row = pk_index_next(&records->other_ids.index, hash, &probe)) != 0) {
    if (ids[row] == id) {
      return &records->others.items[row - 1];
    }
  }
  return NULL;
}

void pk_pprof_free(pk_pprof *scanner) {
  pk_pprof_stacks_free(&scanner->stacks);
  for (pk_records *r = scanner->records; r < scanner->records + PK_PPROF_TABLES; r++) {
    free(r->in_order.items);
    free(r->others.items);
    pk_table_free(&r->other_ids);
  }
  free(scanner->kept.bytes);
  free(scanner->rest.bytes);
  free(scanner->strings.items);
  free(scanner->path);
  free(scanner->labels.bytes);
  *scanner = (pk_pprof){0};
}
