#include "scan/formats/jfr.h"

#include <stdlib.h>

enum { HEADER_SIZE = 68, BLOCK_SIZE = 1 << 18, MAX_NESTING = 32 };
enum { METADATA_EVENT, CONSTANTS_EVENT };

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

/* Looks among items that each start with their id. */
PK_INLINE pk_id find_row(const pk_index *index, const void *items, size_t item_size, uint64_t id) {
  uint32_t hash = pk_hash(&id, sizeof id), probe = hash;
  pk_id row;
  do {
    row = pk_index_next(index, hash, &probe);
  } while (row != 0 && memcmp((const char *)items + row * item_size, &id, sizeof id) != 0);
  return row;
}

PK_INLINE pk_id find_constant(const pk_jfr_type *type, uint64_t id) {
  return find_row(&type->constant_index, type->constants, sizeof *type->constants, id);
}

/* Events of one type come in runs. */
PK_INLINE pk_id find_type(pk_jfr *jfr, uint64_t id) {
  if (!pk_table_holds(&jfr->type_ids, jfr->last_type, &id, sizeof id)) {
    jfr->last_type = find_row(&jfr->type_ids.index, jfr->type_ids.keys, sizeof id, id);
  }
  return jfr->last_type;
}

pk_status pk_jfr_add_type(pk_jfr *jfr, uint64_t id, pk_id *type) {
  size_t known = jfr->type_ids.count;
  PK_TRY((known + 1) * sizeof *jfr->types > jfr->byte_limit ? PK_TOO_LARGE : PK_OK);
  PK_TRY(PK_RESERVE(jfr->types, jfr->type_capacity, known + 2));
  jfr->types[known + 1] = (pk_jfr_type){0};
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

static pk_status append_constant(pk_jfr *jfr, pk_jfr_type *type, uint64_t id, pk_id *row) {
  size_t bytes = jfr->chunk.size + ++jfr->constant_count * BYTES_PER_CONSTANT;
  PK_TRY(bytes > jfr->byte_limit ? PK_TOO_LARGE : PK_OK);
  size_t next = type->constant_index.count + 1;
  PK_TRY(PK_RESERVE(type->constants, type->constant_capacity, next + 1));
  PK_TRY(pk_index_add(&type->constant_index, pk_hash(&id, sizeof id), next));
  type->constants[next] = (pk_jfr_constant){.id = id};
  *row = (pk_id)next;
  return PK_OK;
}

/* A constant's row, which is made if need be. */
PK_INLINE pk_status add_constant(pk_jfr *jfr, pk_jfr_type *type, uint64_t id, pk_id *row) {
  *row = find_constant(type, id);
  return *row != 0 ? PK_OK : append_constant(jfr, type, id, row);
}

/* Values. */

static pk_jfr_cursor cursor_at(const pk_jfr *jfr, size_t offset) {
  const uint8_t *bytes = (const uint8_t *)jfr->chunk.bytes;
  return (pk_jfr_cursor){bytes + offset, bytes + jfr->chunk.size, false};
}

static size_t offset_of(const pk_jfr *jfr, const uint8_t *at) {
  return (size_t)(at - (const uint8_t *)jfr->chunk.bytes);
}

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

/* NOLINTBEGIN(misc-no-recursion): at most MAX_NESTING deep. */
static uint64_t read_field(const pk_jfr *jfr, pk_jfr_cursor *c, pk_jfr_field field, int nesting);

static bool has_only_varints(const pk_jfr_type *type) {
  return type->field_count > 0 && type->varint_count == type->field_count;
}

/* Sets `values` by role. A record with no fields is refused, so that every value takes a byte. */
PK_INLINE void read_record(const pk_jfr *jfr, pk_jfr_cursor *c, const pk_jfr_type *type,
                           uint64_t values[PK_JFR_ROLES], int nesting) {
  if (type->field_count == 0 || nesting > MAX_NESTING) {
    pk_jfr_fail(c);
    return;
  }
  const pk_jfr_field *field = jfr->fields + type->first_field, *end = field + type->field_count;
  if (has_only_varints(type)) {
    pk_jfr_cursor local = *c; /* which can stay in registers */
    for (; field < end; field++) {
      values[field->role] = pk_jfr_varint(&local);
    }
    *c = local;
  }
  for (; field < end && !c->has_failed; field++) {
    values[field->role] = read_field(jfr, c, *field, nesting + 1);
  }
}

/* Gives the value of an integer, and passes over anything else. */
static uint64_t read_field(const pk_jfr *jfr, pk_jfr_cursor *c, pk_jfr_field field, int nesting) {
  uint64_t value = 0, unused[PK_JFR_ROLES];
  size_t count = field.is_array ? pk_jfr_count(c) : 1;
  if (field.encoding == PK_JFR_RECORD && has_only_varints(&jfr->types[field.type])) {
    pk_jfr_skip_varints(c, (uint64_t)count * jfr->types[field.type].field_count);
    return 0;
  }
  for (; count > 0 && !c->has_failed; count--) {
    switch (field.encoding) {
    case PK_JFR_RECORD:
      read_record(jfr, c, &jfr->types[field.type], unused, nesting);
      break;
    case PK_JFR_VARINT:
      value = pk_jfr_varint(c);
      break;
    case PK_JFR_BYTE:
      value = pk_jfr_byte(c);
      break;
    case PK_JFR_FLOAT:
      pk_jfr_skip(c, 4);
      break;
    case PK_JFR_DOUBLE:
      pk_jfr_skip(c, 8);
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
  pk_id row = find_constant(pool, id);
  if (row == 0 || pool->constants[row].offset == 0 || (place > 0 && place >= pool->field_count)) {
    return (pk_jfr_cursor){.has_failed = true};
  }
  pk_jfr_cursor c = cursor_at(jfr, pool->constants[row].offset);
  for (size_t i = 0; i < place; i++) {
    read_field(jfr, &c, jfr->fields[pool->first_field + i], 0);
  }
  return c;
}

/* Events. */

/* The fields of the event at `offset`. They end where the next event starts. */
PK_INLINE pk_jfr_cursor open_event(const pk_jfr *jfr, size_t offset, uint64_t *type_id) {
  pk_jfr_cursor c = cursor_at(jfr, offset);
  const uint8_t *start = c.at;
  uint64_t size = pk_jfr_varint(&c);
  *type_id = pk_jfr_varint(&c);
  if (size < (uint64_t)(c.at - start) || size > (uint64_t)(c.end - start)) {
    pk_jfr_fail(&c);
  } else {
    c.end = start + size;
  }
  return c;
}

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
    pk_jfr_cursor c = open_event(jfr, jfr->offset, &type_id);
    if (c.has_failed) {
      jfr->stop = is_whole ? PK_JFR_DAMAGED : PK_JFR_ENDED;
      break;
    }
    jfr->offset = offset_of(jfr, c.end);
    if (type_id == METADATA_EVENT) {
      skip_preamble(&c);
      metadata = c;
    } else if (type_id == CONSTANTS_EVENT) {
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
    pk_id type = find_type(jfr, pk_jfr_varint(c)), row;
    if (type == 0) {
      pk_jfr_fail(c);
    }
    for (size_t count = pk_jfr_count(c); count > 0 && !c->has_failed; count--) {
      pk_jfr_type *pool = &jfr->types[type];
      PK_TRY(add_constant(jfr, pool, pk_jfr_varint(c), &row));
      if (pool->constants[row].offset == 0) {
        pool->constants[row].offset = offset_of(jfr, c->at);
      }
      read_field(jfr, c, (pk_jfr_field){.type = type, .encoding = pool->encoding}, 0);
    }
  }
  if (c->at != c->end) {
    pk_jfr_fail(c);
  }
  return PK_OK;
}

static void survey_event(const pk_jfr *jfr, pk_jfr_cursor *c, pk_jfr_type *type) {
  type->event_count++;
  bool seeks_duration = type->role_types[PK_JFR_DURATION] != 0 && !type->has_duration;
  if (type->role_types[PK_JFR_STACK] != 0 && (!type->has_stack || seeks_duration)) {
    uint64_t values[PK_JFR_ROLES] = {0};
    read_record(jfr, c, type, values, 0);
    type->has_stack |= values[PK_JFR_STACK] != 0;
    type->has_duration |= (int64_t)values[PK_JFR_DURATION] > 0;
  }
}

pk_status pk_jfr_index(pk_jfr *jfr) {
  for (jfr->offset = HEADER_SIZE; jfr->offset < jfr->chunk.size;) {
    uint64_t type_id;
    pk_jfr_cursor c = open_event(jfr, jfr->offset, &type_id);
    if (type_id == CONSTANTS_EVENT) {
      PK_TRY(index_constants(jfr, &c));
    } else if (type_id != METADATA_EVENT) {
      pk_id type = find_type(jfr, type_id);
      if (type != 0) {
        survey_event(jfr, &c, &jfr->types[type]);
      }
    }
    if (c.has_failed) {
      jfr->stop = PK_JFR_DAMAGED;
      return PK_OK;
    }
    jfr->offset = offset_of(jfr, c.end);
  }
  jfr->offset = HEADER_SIZE;
  return PK_OK;
}

/* Samples. */

static pk_jfr_type *stack_pool(const pk_jfr *jfr, const pk_jfr_event *event) {
  return &jfr->types[jfr->types[event->type].role_types[PK_JFR_STACK]];
}

static pk_jfr_constant *stack_of(const pk_jfr *jfr, const pk_jfr_event *event) {
  return &stack_pool(jfr, event)->constants[event->stack];
}

/* Indexing has passed over these bytes, so they are sound. */
static pk_status read_stack(pk_jfr *jfr, const pk_jfr_type *stacks, pk_jfr_constant *stack) {
  pk_jfr_cursor c = cursor_at(jfr, stack->offset);
  for (size_t i = 0; i < stacks->field_count; i++) {
    pk_jfr_field field = jfr->fields[stacks->first_field + i];
    if (field.role != PK_JFR_FRAMES) {
      uint64_t value = read_field(jfr, &c, field, 0);
      stack->is_truncated |= field.role == PK_JFR_TRUNCATED && value != 0;
      continue;
    }
    size_t depth = pk_jfr_count(&c);
    PK_TRY(depth > PK_MAX_DEPTH ? PK_TOO_DEEP : PK_OK);
    PK_TRY(PK_RESERVE(jfr->frames, jfr->frame_capacity, depth));
    uint64_t values[PK_JFR_ROLES] = {0};
    jfr->depth = depth;
    for (size_t level = 0; level < depth; level++) {
      read_record(jfr, &c, &jfr->types[field.type], values, 0);
      uint32_t line = (uint32_t)values[PK_JFR_LINE]; /* -1 if it is not known */
      jfr->frames[level] = (pk_jfr_frame){values[PK_JFR_METHOD], line <= INT32_MAX ? line : 0};
    }
  }
  return PK_OK;
}

/* Gives the waiting stacks their nodes. */
static pk_status place_stacks(pk_jfr *jfr, pk_profile *profile) {
  pk_jfr_paths *waiting = &jfr->waiting;
  pk_lookup paths[PK_LOOKUPS];
  size_t count = waiting->count;
  waiting->count = waiting->size = 0;
  for (size_t i = 0; i < count; i++) {
    const pk_id *first = i > 0 ? paths[i - 1].end : waiting->frames;
    paths[i] = (pk_lookup){0, first + 1, waiting->frames + waiting->ends[i]};
    /* A lookup does not find the nodes right under the root. */
    PK_TRY(pk_profile_add_node(profile, 0, *first, &paths[i].node));
  }
  pk_write_look_up(profile, paths, count);
  for (size_t i = 0; i < count; i++) {
    for (pk_lookup *path = &paths[i]; path->frames < path->end; path->frames++) {
      PK_TRY(pk_profile_add_node(profile, path->node, *path->frames, &path->node));
    }
    stack_of(jfr, &jfr->events[waiting->events[i]])->node = paths[i].node;
  }
  return PK_OK;
}

/* Adds an event's stack to those that wait for a node, or stops at a method that is new. */
static pk_status add_stack(pk_jfr *jfr, pk_profile *profile, size_t event) {
  const pk_jfr_type *stacks = stack_pool(jfr, &jfr->events[event]);
  pk_jfr_constant *stack = stack_of(jfr, &jfr->events[event]);
  pk_id frame_type = stacks->role_types[PK_JFR_FRAMES], row;
  pk_id method_type = frame_type != 0 ? jfr->types[frame_type].role_types[PK_JFR_METHOD] : 0;
  pk_jfr_paths *waiting = &jfr->waiting;
  if (jfr->depth == 0) {
    PK_TRY(stack->offset != 0 && method_type != 0 ? read_stack(jfr, stacks, stack) : PK_OK);
    PK_TRY(PK_RESERVE(waiting->frames, waiting->capacity, waiting->size + jfr->depth + 1));
    if (jfr->depth == 0) {
      waiting->frames[waiting->size++] = jfr->no_stack;
    }
    stack->is_read = true;
  }
  pk_jfr_type *methods = &jfr->types[method_type];
  const pk_jfr_frame *frames = jfr->frames;
  pk_id *next = waiting->frames + waiting->size;
  size_t depth = jfr->depth;
  for (; depth > 0; depth--, next++) {
    PK_TRY(add_constant(jfr, methods, frames[depth - 1].method, &row));
    pk_location at = {.function = methods->constants[row].function, .line = frames[depth - 1].line};
    if (at.function == 0) {
      jfr->method_type = method_type;
      jfr->method_row = row;
      jfr->stop = PK_JFR_NEW_METHOD;
      break;
    }
    *next = at.function;
    PK_TRY(profile->skips_lines ? PK_OK : pk_profile_add_location(profile, at, next));
  }
  jfr->depth = depth;
  waiting->size = (size_t)(next - waiting->frames);
  if (depth == 0) {
    waiting->events[waiting->count] = event;
    waiting->ends[waiting->count++] = waiting->size;
  }
  return PK_OK;
}

/* Gives every stack of the batch its node, unless it has to stop. */
static pk_status resolve_stacks(pk_jfr *jfr, pk_profile *profile) {
  for (; jfr->resolved < jfr->batch_size; jfr->resolved++) {
    if (jfr->depth > 0 || !stack_of(jfr, &jfr->events[jfr->resolved])->is_read) {
      PK_TRY(add_stack(jfr, profile, jfr->resolved));
      if (jfr->stop != PK_JFR_ENDED) {
        return PK_OK;
      }
      PK_TRY(jfr->waiting.count == PK_LOOKUPS ? place_stacks(jfr, profile) : PK_OK);
    }
  }
  return place_stacks(jfr, profile);
}

/* False for a time so far off that it must be damaged. */
static bool find_time(const pk_jfr *jfr, const uint64_t values[PK_JFR_ROLES], pk_when *when) {
  double since = (double)(int64_t)(values[PK_JFR_TIME] - (uint64_t)jfr->start_ticks) * jfr->tick;
  double duration = fmax((double)(int64_t)values[PK_JFR_DURATION] * jfr->tick, 0);
  if (fabs((double)jfr->start_time) + fabs(since) + duration > 0.9 * (double)PK_MAX_TIME) {
    return false;
  }
  *when = (pk_when){jfr->start_time + (int64_t)since, (int64_t)duration};
  return true;
}

/* A negative figure stands for one that is not known. */
static pk_status find_cost(const pk_jfr_type *type, const uint64_t values[PK_JFR_ROLES],
                           pk_number *cost) {
  int64_t figure = type->cost == PK_JFR_UNUSED ? 1 : (int64_t)values[type->cost];
  figure = figure > 0 ? figure : 0;
  if (type->factor != 1) {
    double scaled = (double)figure * type->factor + 0.5;
    PK_TRY(scaled < 0x1p63 ? PK_OK : PK_OVERFLOW);
    figure = (int64_t)scaled;
  }
  *cost = pk_integer(figure);
  return PK_OK;
}

/* Sets `label_row`, and stops if that is new. */
static pk_status find_labels(pk_jfr *jfr, pk_jfr_label_key key) {
  size_t known = jfr->label_keys.count;
  if (!pk_table_holds(&jfr->label_keys, jfr->label_row, &key, sizeof key)) {
    PK_TRY(pk_table_intern(&jfr->label_keys, &key, sizeof key, &jfr->label_row));
  }
  jfr->stop = jfr->label_row > known ? PK_JFR_NEW_LABELS : PK_JFR_ENDED;
  return PK_OK;
}

/* Writes an event's sample, unless it has to stop. */
static pk_status write_event(pk_jfr *jfr, pk_profile *profile, const pk_jfr_event *event) {
  const uint64_t *values = event->values;
  PK_TRY(find_labels(
      jfr, (pk_jfr_label_key){event->type, values[PK_JFR_THREAD], values[PK_JFR_DETAIL]}));
  if (jfr->stop != PK_JFR_ENDED) {
    return PK_OK;
  }

  pk_jfr_type *type = &jfr->types[event->type];
  pk_jfr_constant *stack = stack_of(jfr, event);
  pk_row row = {&profile->samples, stack->sample};
  if (stack->label_row != jfr->label_row) {
    pk_id labels = pk_id_map_get(&jfr->labels, jfr->label_row);
    PK_TRY(pk_write_sample(profile, (pk_sample){.node = stack->node, .labels = labels}, &row));
    stack->label_row = jfr->label_row;
    stack->sample = row.id;
  }
  type->truncated_count += stack->is_truncated;
  type->unresolved_count += stack->offset == 0 && stack->id != 0;

  pk_number cost;
  pk_when when;
  bool has_time =
      !profile->skips_time && type->role_types[PK_JFR_TIME] != 0 && find_time(jfr, values, &when);
  PK_TRY(find_cost(type, values, &cost));
  return pk_write_event(profile, row, type->column, cost, has_time ? &when : NULL);
}

/* Reads the next events that are samples. */
static void read_batch(pk_jfr *jfr) {
  jfr->batch_size = jfr->resolved = jfr->written = 0;
  while (jfr->offset < jfr->chunk.size && jfr->batch_size < PK_JFR_BATCH) {
    uint64_t type_id;
    pk_jfr_cursor c = open_event(jfr, jfr->offset, &type_id);
    pk_id row = type_id > CONSTANTS_EVENT ? find_type(jfr, type_id) : 0;
    pk_jfr_type *type = row != 0 ? &jfr->types[row] : NULL;
    if (type != NULL && (type->column != 0 || type->role_types[PK_JFR_WEIGHT] != 0)) {
      pk_jfr_event *event = &jfr->events[jfr->batch_size];
      *event = (pk_jfr_event){.type = row};
      read_record(jfr, &c, type, event->values, 0);
      if (c.has_failed) {
        jfr->stop = PK_JFR_DAMAGED;
        return;
      }
      type->weight += (double)event->values[PK_JFR_WEIGHT];
      jfr->batch_size += type->column != 0;
    }
    jfr->offset = offset_of(jfr, c.end);
  }
}

/* Sets the row of each event's stack. The first two loops only fetch what the third will need. */
static pk_status find_stacks(pk_jfr *jfr) {
  uint32_t hashes[PK_JFR_BATCH] = {0};
  for (size_t i = 0; i < jfr->batch_size; i++) {
    const pk_index *index = &stack_pool(jfr, &jfr->events[i])->constant_index;
    hashes[i] = pk_hash(&jfr->events[i].values[PK_JFR_STACK], sizeof(uint64_t));
    if (index->capacity > 0) {
      __builtin_prefetch(&index->slots[hashes[i] & (index->capacity - 1)]);
    }
  }
  for (size_t i = 0; i < jfr->batch_size; i++) {
    const pk_jfr_type *stacks = stack_pool(jfr, &jfr->events[i]);
    pk_id guess = pk_index_next(&stacks->constant_index, hashes[i], &hashes[i]);
    if (guess != 0) {
      __builtin_prefetch(&stacks->constants[guess]);
    }
  }
  for (pk_jfr_event *event = jfr->events; event < jfr->events + jfr->batch_size; event++) {
    PK_TRY(add_constant(jfr, stack_pool(jfr, event), event->values[PK_JFR_STACK], &event->stack));
  }
  return PK_OK;
}

pk_status pk_jfr_run(pk_jfr *jfr, pk_profile *profile) {
  jfr->stop = PK_JFR_ENDED;
  while (jfr->stop == PK_JFR_ENDED) {
    if (jfr->resolved < jfr->batch_size) {
      PK_TRY(resolve_stacks(jfr, profile));
    } else if (jfr->written < jfr->batch_size) {
      PK_TRY(write_event(jfr, profile, &jfr->events[jfr->written]));
      jfr->written += jfr->stop == PK_JFR_ENDED;
    } else if (jfr->offset < jfr->chunk.size) {
      read_batch(jfr);
      PK_TRY(find_stacks(jfr));
    } else {
      break;
    }
  }
  return PK_OK;
}

pk_status pk_jfr_answer(pk_jfr *jfr, pk_id meaning) {
  if (jfr->stop == PK_JFR_NEW_LABELS) {
    return pk_id_map_set(&jfr->labels, jfr->label_row, meaning);
  }
  jfr->types[jfr->method_type].constants[jfr->method_row].function = meaning;
  return PK_OK;
}

void pk_jfr_free(pk_jfr *jfr) {
  for (size_t type = 1; type <= jfr->type_ids.count; type++) {
    pk_index_free(&jfr->types[type].constant_index);
    free(jfr->types[type].constants);
  }
  pk_table_free(&jfr->event_ids);
  pk_table_free(&jfr->type_ids);
  pk_table_free(&jfr->label_keys);
  pk_id_map_free(&jfr->labels);
  free(jfr->chunk.bytes);
  free(jfr->types);
  free(jfr->fields);
  free(jfr->frames);
  free(jfr->waiting.frames);
  *jfr = (pk_jfr){0};
}
