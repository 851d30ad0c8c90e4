/* Holds a chunk, and indexes its types and constants. */
#include "formats/jfr/reader.h"

#include <stdlib.h>

#include "formats/jfr/records.h"

enum { HEADER_SIZE = 68, BLOCK_SIZE = 1 << 18 };

/* Flags of the event of constants that ends a flush, or the chunk. */
enum { ENDS_FLUSH = 1 | 2 };

/* A constant and its slots in the index, and their room to grow. */
enum { BYTES_PER_CONSTANT = 112 };

pk_status pk_jfr_fill(pk_jfr *jfr, pk_input *input, size_t size) {
  while (jfr->chunk.size < size) {
    size_t lacking = size - jfr->chunk.size;
    PK_TRY(pk_input_need(input, lacking < BLOCK_SIZE ? lacking : BLOCK_SIZE));
    pk_text block = pk_input_unread(input);
    if (block.size == 0) {
      break;
    }
    block.size = block.size < lacking ? block.size : lacking;
    PK_TRY(jfr->chunk.size + block.size > jfr->byte_limit ? PK_TOO_LARGE : PK_OK);
    PK_TRY(pk_buffer_add(&jfr->chunk, block));
    pk_input_skip(input, block.size);
  }
  PK_TRY(PK_RESERVE(jfr->chunk.bytes, jfr->chunk.capacity, jfr->chunk.size + PK_JFR_PADDING));
  memset(jfr->chunk.bytes + jfr->chunk.size, 0, PK_JFR_PADDING);
  return PK_OK;
}

/* Ids and rows. */

pk_status pk_jfr_add_type(pk_jfr *jfr, uint64_t id, pk_id *type) {
  size_t known = jfr->type_ids.count;
  PK_TRY((known + 1) * sizeof *jfr->types > jfr->byte_limit ? PK_TOO_LARGE : PK_OK);
  PK_TRY(PK_RESERVE(jfr->types, jfr->type_capacity, known + 2));
  jfr->types[known + 1] = (pk_jfr_type){0};
  if (known == 0) {
    jfr->types[0] = (pk_jfr_type){0};
  }
  return pk_table_intern(&jfr->type_ids, &id, sizeof id, type);
}

pk_status pk_jfr_add_field(pk_jfr *jfr, pk_id type, pk_jfr_field field) {
  PK_TRY(PK_RESERVE(jfr->fields, jfr->field_capacity, jfr->field_count + 1));
  pk_jfr_type *owner = &jfr->types[type];
  jfr->fields[jfr->field_count++] = field;
  owner->first_field = jfr->field_count - ++owner->field_count;
  owner->varint_count += field.encoding == PK_JFR_VARINT && !field.is_array;
  owner->role_types[field.role] = field.type;
  return PK_OK;
}

pk_status pk_jfr_append_constant(pk_jfr *jfr, pk_jfr_type *type, uint64_t id, pk_id *row) {
  size_t bytes = jfr->chunk.size + ++jfr->constant_count * BYTES_PER_CONSTANT;
  PK_TRY(bytes > jfr->byte_limit ? PK_TOO_LARGE : PK_OK);
  size_t next = type->constant_index.count + 1;
  PK_TRY(PK_RESERVE(type->constants, type->constant_capacity, next + 1));
  PK_TRY(pk_index_add(&type->constant_index, pk_hash(&id, sizeof id), next));
  type->constants[next] = (pk_jfr_constant){.id = id};
  *row = (pk_id)next;
  return PK_OK;
}

/* Values. */

static void skip_string(pk_jfr_cursor *c) {
  uint64_t encoding = pk_jfr_byte(c);
  if (encoding == PK_JFR_UTF8 || encoding == PK_JFR_LATIN1) {
    pk_jfr_skip(c, pk_jfr_count(c));
  } else if (encoding == PK_JFR_UTF16) {
    for (size_t count = pk_jfr_count(c); count > 0; count--) {
      pk_jfr_varint(c);
    }
  } else if (encoding == PK_JFR_POOLED) {
    pk_jfr_varint(c);
  } else if (encoding > PK_JFR_EMPTY) {
    pk_jfr_fail(c);
  }
}

/* NOLINTBEGIN(misc-no-recursion): at most PK_JFR_MAX_NESTING deep. */
uint64_t pk_jfr_read_field(const pk_jfr *jfr, pk_jfr_cursor *c, pk_jfr_field field, int nesting) {
  uint64_t value = 0, unused[PK_JFR_ROLES];
  size_t count = field.is_array ? pk_jfr_count(c) : 1;
  if (field.encoding == PK_JFR_RECORD && pk_jfr_has_only_varints(&jfr->types[field.type])) {
    pk_jfr_skip_varints(c, (uint64_t)count * jfr->types[field.type].field_count);
    return 0;
  }
  for (; count > 0 && !c->has_failed; count--) {
    switch (field.encoding) {
    case PK_JFR_RECORD:
      pk_jfr_read_record(jfr, c, &jfr->types[field.type], unused, nesting);
      break;
    case PK_JFR_VARINT:
      value = pk_jfr_varint(c);
      break;
    case PK_JFR_BYTE:
      value = pk_jfr_byte(c);
      break;
    case PK_JFR_FLOAT:
      value = pk_jfr_float_bits(c);
      break;
    case PK_JFR_DOUBLE:
      value = pk_jfr_float_bits(c) << 32;
      value |= pk_jfr_float_bits(c);
      break;
    case PK_JFR_STRING:
      skip_string(c);
      break;
    }
  }
  return field.is_array ? 0 : value;
}
/* NOLINTEND(misc-no-recursion) */

pk_jfr_cursor pk_jfr_find_field(const pk_jfr *jfr, pk_id type, uint64_t id, size_t place) {
  const pk_jfr_type *pool = &jfr->types[type];
  pk_id row = pk_jfr_find_constant(pool, id);
  if (row == 0 || pool->constants[row].offset == 0 || (place > 0 && place >= pool->field_count)) {
    return (pk_jfr_cursor){.has_failed = true};
  }
  pk_jfr_cursor c = pk_jfr_cursor_at(jfr, pool->constants[row].offset);
  for (size_t i = 0; i < place; i++) {
    pk_jfr_read_field(jfr, &c, jfr->fields[pool->first_field + i], 0);
  }
  return c;
}

/* Events. */

/* Events of metadata and of constants both start with a time, a duration and one more number. */
static void skip_preamble(pk_jfr_cursor *c) {
  for (int i = 0; i < 3; i++) {
    pk_jfr_varint(c);
  }
}

pk_status pk_jfr_find_metadata(pk_jfr *jfr, bool is_whole, pk_jfr_cursor *found) {
  pk_jfr_cursor metadata = {0}, flushed_metadata = {0};
  size_t flushed_size = 0;
  pk_id row = 0;
  for (jfr->offset = HEADER_SIZE; jfr->offset < jfr->chunk.size;) {
    uint64_t type_id;
    pk_jfr_cursor c = pk_jfr_open_event(jfr, jfr->offset, &type_id);
    if (c.has_failed) {
      jfr->stop = is_whole ? PK_JFR_DAMAGED : PK_JFR_ENDED;
      break;
    }
    jfr->offset = pk_jfr_offset_of(jfr, c.end);
    if (type_id == PK_JFR_METADATA_EVENT) {
      skip_preamble(&c);
      metadata = c;
    } else if (type_id == PK_JFR_CONSTANTS_EVENT) {
      skip_preamble(&c);
      if (pk_jfr_byte(&c) & ENDS_FLUSH) {
        flushed_metadata = metadata;
        flushed_size = jfr->offset;
      }
    } else if (!pk_table_holds(&jfr->event_ids, row, &type_id, sizeof type_id)) {
      PK_TRY(pk_table_intern(&jfr->event_ids, &type_id, sizeof type_id, &row));
    }
  }
  jfr->chunk.size = is_whole ? jfr->chunk.size : flushed_size;
  *found = is_whole ? metadata : flushed_metadata;
  return PK_OK;
}

/* Of two constants with one id the first counts, as in the JDK's reader. */
static pk_status index_constants(pk_jfr *jfr, pk_jfr_cursor *c) {
  skip_preamble(c);
  pk_jfr_byte(c);
  for (size_t pools = pk_jfr_count(c); pools > 0 && !c->has_failed; pools--) {
    pk_id type = pk_jfr_find_type(jfr, pk_jfr_varint(c)), row;
    if (type == 0) {
      pk_jfr_fail(c);
    }
    for (size_t count = pk_jfr_count(c); count > 0 && !c->has_failed; count--) {
      pk_jfr_type *pool = &jfr->types[type];
      PK_TRY(pk_jfr_add_constant(jfr, pool, pk_jfr_varint(c), &row));
      if (pool->constants[row].offset == 0) {
        pool->constants[row].offset = pk_jfr_offset_of(jfr, c->at);
      }
      pk_jfr_read_field(jfr, c, (pk_jfr_field){.type = type, .encoding = pool->encoding}, 0);
    }
  }
  if (c->at != c->end) {
    pk_jfr_fail(c);
  }
  return PK_OK;
}

/* A thread's events need not be in order of time. */
static pk_status note_if_first(pk_jfr *jfr, pk_id type, const uint64_t values[PK_JFR_ROLES]) {
  uint64_t key[] = {type, values[PK_JFR_THREAD]};
  pk_jfr_first event = {(int64_t)values[PK_JFR_TIME], jfr->offset};
  size_t known = jfr->first_keys.count;
  pk_id row;
  PK_TRY(PK_RESERVE(jfr->firsts, jfr->first_capacity, known + 2));
  PK_TRY(pk_table_intern(&jfr->first_keys, key, sizeof key, &row));
  if (row > known || event.ticks < jfr->firsts[row].ticks) {
    jfr->firsts[row] = event;
  }
  return PK_OK;
}

static pk_status survey_event(pk_jfr *jfr, pk_jfr_cursor *c, pk_id row) {
  pk_jfr_type *type = &jfr->types[row];
  if (type->event_count++ == 0) {
    type->first_offset = jfr->offset;
  }
  bool seeks_duration = type->role_types[PK_JFR_DURATION] != 0 && !type->has_duration;
  bool seeks_first = type->hold == PK_JFR_HOLD_FIRST_OF_THREAD;
  bool seeks_stack = type->role_types[PK_JFR_STACK] != 0 && !type->has_stack;
  if (!seeks_stack && !seeks_duration && !seeks_first) {
    return PK_OK;
  }
  uint64_t values[PK_JFR_ROLES] = {0};
  pk_jfr_read_record(jfr, c, type, values, 0);
  type->has_stack |= values[PK_JFR_STACK] != 0;
  type->has_duration |= (int64_t)values[PK_JFR_DURATION] > 0;
  return seeks_first ? note_if_first(jfr, row, values) : PK_OK;
}

static int compare_offsets(const void *a, const void *b) {
  size_t left = ((const pk_jfr_first *)a)->offset, right = ((const pk_jfr_first *)b)->offset;
  return (left > right) - (left < right);
}

pk_status pk_jfr_index(pk_jfr *jfr) {
  for (jfr->offset = HEADER_SIZE; jfr->offset < jfr->chunk.size;) {
    uint64_t type_id;
    pk_jfr_cursor c = pk_jfr_open_event(jfr, jfr->offset, &type_id);
    if (type_id == PK_JFR_CONSTANTS_EVENT) {
      PK_TRY(index_constants(jfr, &c));
    } else if (type_id != PK_JFR_METADATA_EVENT) {
      pk_id type = pk_jfr_find_type(jfr, type_id);
      if (type != 0) {
        PK_TRY(survey_event(jfr, &c, type));
      }
    }
    if (c.has_failed) {
      jfr->stop = PK_JFR_DAMAGED;
      return PK_OK;
    }
    jfr->offset = pk_jfr_offset_of(jfr, c.end);
  }
  if (jfr->first_keys.count > 0) {
    qsort(jfr->firsts + 1, jfr->first_keys.count, sizeof *jfr->firsts, compare_offsets);
  }
  jfr->offset = HEADER_SIZE;
  return PK_OK;
}

pk_jfr_cursor pk_jfr_next_event(pk_jfr *jfr, pk_id type, size_t *offset) {
  while (*offset < jfr->chunk.size) {
    uint64_t type_id;
    pk_jfr_cursor c = pk_jfr_open_event(jfr, *offset, &type_id);
    *offset = pk_jfr_offset_of(jfr, c.end);
    if (type_id > PK_JFR_CONSTANTS_EVENT && pk_jfr_find_type(jfr, type_id) == type) {
      return c;
    }
  }
  return (pk_jfr_cursor){.has_failed = true};
}

void pk_jfr_free(pk_jfr *jfr) {
  for (size_t type = 0; jfr->types != NULL && type <= jfr->type_ids.count; type++) {
    pk_index_free(&jfr->types[type].constant_index);
    free(jfr->types[type].constants);
  }
  pk_table_free(&jfr->event_ids);
  pk_table_free(&jfr->type_ids);
  pk_table_free(&jfr->label_keys);
  pk_table_free(&jfr->first_keys);
  pk_memo_clear(&jfr->known_keys);
  pk_strings_free(&jfr->arguments);
  free(jfr->span_key.bytes);
  free(jfr->meanings);
  free(jfr->firsts);
  free(jfr->chunk.bytes);
  free(jfr->types);
  free(jfr->fields);
  free(jfr->frames);
  free(jfr->waiting.frames);
  *jfr = (pk_jfr){0};
}
