/* Writes the events of an indexed chunk as samples. */
#include "formats/jfr/reader.h"
#include "formats/jfr/records.h"

static pk_jfr_type *stack_pool(const pk_jfr *jfr, const pk_jfr_event *event) {
  return &jfr->types[jfr->types[event->type].role_types[PK_JFR_STACK]];
}

static pk_jfr_constant *stack_of(const pk_jfr *jfr, const pk_jfr_event *event) {
  return &stack_pool(jfr, event)->constants[event->stack];
}

/* Indexing has passed over these bytes, so they are sound. */
static pk_status read_stack(pk_jfr *jfr, const pk_jfr_type *stacks, pk_jfr_constant *stack) {
  pk_jfr_cursor c = pk_jfr_cursor_at(jfr, stack->offset);
  for (size_t i = 0; i < stacks->field_count; i++) {
    pk_jfr_field field = jfr->fields[stacks->first_field + i];
    if (field.role != PK_JFR_FRAMES) {
      uint64_t value = pk_jfr_read_field(jfr, &c, field, 0);
      stack->is_truncated |= field.role == PK_JFR_TRUNCATED && value != 0;
      continue;
    }
    size_t depth = pk_jfr_count(&c);
    PK_TRY(depth > PK_MAX_DEPTH ? PK_TOO_DEEP : PK_OK);
    PK_TRY(PK_RESERVE(jfr->frames, jfr->frame_capacity, depth));
    uint64_t values[PK_JFR_ROLES] = {0};
    jfr->depth = depth;
    for (size_t level = 0; level < depth; level++) {
      pk_jfr_read_record(jfr, &c, &jfr->types[field.type], values, 0);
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
      stack->is_read = true;
    }
  }
  pk_jfr_type *methods = &jfr->types[method_type];
  const pk_jfr_frame *frames = jfr->frames;
  pk_id *next = waiting->frames + waiting->size;
  size_t depth = jfr->depth;
  for (; depth > 0; depth--, next++) {
    PK_TRY(pk_jfr_add_constant(jfr, methods, frames[depth - 1].method, &row));
    pk_location at = {.function = methods->constants[row].function, .line = frames[depth - 1].line};
    if (at.function == 0) {
      jfr->method_type = method_type;
      jfr->method_row = row;
      jfr->stop = PK_JFR_NEW_METHOD;
      break;
    }
    if (!stack->is_read) { /* This is its root. */
      stack->is_read = true;
      stack->is_truncated |=
          jfr->max_depth > 0 && depth >= jfr->max_depth && !methods->constants[row].is_entry;
      if (stack->is_truncated && at.function != jfr->truncated) {
        *next++ = jfr->truncated;
      }
    }
    *next = at.function;
    PK_TRY(profile->skips_call_lines ? PK_OK : pk_profile_add_location(profile, at, next));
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
  int64_t ticks = (int64_t)values[PK_JFR_DURATION];
  double duration = ticks > 0 ? (double)ticks * jfr->tick + 0.5 : 0;
  if (fabs((double)jfr->start_time) + fabs(since) + duration > 0.9 * (double)PK_MAX_TIME) {
    return false;
  }
  *when = (pk_when){jfr->start_time + (int64_t)since, (int64_t)duration};
  return true;
}

static pk_status scale(int64_t figure, double factor, pk_number *cost) {
  if (factor != 1) {
    double scaled = (double)figure * factor + 0.5;
    PK_TRY(scaled < 0x1p63 ? PK_OK : PK_OVERFLOW);
    figure = (int64_t)scaled;
  }
  *cost = pk_integer(figure);
  return PK_OK;
}

/* A negative figure stands for one that is not known. */
static pk_status find_cost(const pk_jfr_type *type, const uint64_t values[PK_JFR_ROLES],
                           pk_number *cost) {
  int64_t figure = type->cost == PK_JFR_UNUSED ? 1 : (int64_t)values[type->cost];
  figure = figure > 0 ? figure : 0;
  double factor = type->factor;
  if (type->role_types[PK_JFR_MULTIPLIER] != 0) {
    uint32_t bits = (uint32_t)values[PK_JFR_MULTIPLIER];
    float multiplier;
    memcpy(&multiplier, &bits, sizeof multiplier);
    factor *= multiplier > 0 ? multiplier : 0;
  }
  return scale(figure, factor, cost);
}

/* Sets `label_row`, and stops if that is new. */
static pk_status find_labels(pk_jfr *jfr, pk_jfr_label_key key) {
  size_t known = jfr->label_keys.count;
  if (!pk_table_holds(&jfr->label_keys, jfr->label_row, &key, sizeof key)) {
    PK_TRY(PK_RESERVE(jfr->meanings, jfr->meaning_capacity, known + 2));
    PK_TRY(pk_table_intern(&jfr->label_keys, &key, sizeof key, &jfr->label_row));
  }
  if (jfr->label_row > known) {
    jfr->meanings[jfr->label_row] = (pk_jfr_meaning){0};
    jfr->stop = PK_JFR_NEW_LABELS;
  }
  return PK_OK;
}

/* An event on its way into the profile. */
typedef struct {
  const pk_jfr_event *event;
  const pk_jfr_meaning *meaning;
  pk_jfr_constant *stack;
  pk_id node;
  pk_number cost, second_cost;
  const pk_when *when; /* if it has a time */
} entry;

static pk_status write_cost(const pk_jfr *jfr, pk_profile *profile, const entry *e) {
  const pk_jfr_meaning *meaning = e->meaning;
  pk_row row = {&profile->samples, e->stack->sample};
  if (e->stack->label_row != jfr->label_row || e->node != e->stack->node) {
    PK_TRY(pk_write_sample(profile, (pk_sample){.node = e->node, .labels = meaning->labels}, &row));
    e->stack->label_row = e->node == e->stack->node ? jfr->label_row : 0;
    e->stack->sample = row.id;
  }
  if (meaning->second_column != 0) {
    PK_TRY(pk_write_event(profile, row, meaning->second_column, e->second_cost, e->when));
  }
  pk_number cost =
      meaning->share != 1 ? pk_real(pk_number_real(e->cost) * meaning->share) : e->cost;
  return pk_write_event(profile, row, meaning->column, cost, e->when);
}

static pk_status add_to_timeline(pk_jfr_timeline *timeline, const entry *e) {
  const pk_jfr_meaning *meaning = e->meaning;
  pk_jfr_item item = {meaning->track, *e->when, e->second_cost.value.integer, e->node,
                      .labels = meaning->track_labels};
  if (meaning->use == PK_JFR_SAMPLE) {
    pk_jfr_note_sample(timeline, meaning->track, item.when.time, item.cost);
    return PK_OK;
  }
  if (meaning->use == PK_JFR_BLOCK || meaning->use == PK_JFR_FREE) {
    item.key = e->event->values[PK_JFR_ADDRESS];
    item.node = meaning->use == PK_JFR_BLOCK ? item.node : 0;
    return pk_jfr_hold_block(timeline, item);
  }
  return pk_jfr_hold_event(timeline, item);
}

/* The node of a function that the event's stack calls, or of that alone if it has no stack. */
static pk_status add_leaf(const pk_jfr *jfr, pk_profile *profile, pk_id function, pk_id *node) {
  bool has_stack = pk_node_at(profile, *node).function != jfr->no_stack;
  return pk_profile_add_node(profile, has_stack ? *node : 0, function, node);
}

/* Stops if the method is new. */
static pk_status add_method(pk_jfr *jfr, pk_profile *profile, entry *e) {
  jfr->method_type = jfr->types[e->event->type].role_types[PK_JFR_METHOD];
  pk_jfr_type *methods = &jfr->types[jfr->method_type];
  PK_TRY(pk_jfr_add_constant(jfr, methods, e->event->values[PK_JFR_METHOD], &jfr->method_row));
  e->stack = stack_of(jfr, e->event); /* which has moved, if a damaged file has one pool for both */
  pk_id function = methods->constants[jfr->method_row].function;
  jfr->stop = function == 0 ? PK_JFR_NEW_METHOD : jfr->stop;
  return function != 0 ? add_leaf(jfr, profile, function, &e->node) : PK_OK;
}

static pk_status find_span_key(pk_jfr *jfr, const pk_jfr_event *event) {
  const pk_jfr_type *type = &jfr->types[event->type];
  uint64_t type_id;
  pk_jfr_cursor c = pk_jfr_open_event(jfr, event->offset, &type_id);
  for (size_t i = 0; i < type->span_field_count; i++) {
    pk_jfr_read_field(jfr, &c, jfr->fields[type->first_field + i], 0);
  }
  jfr->span_key.size = 0;
  PK_TRY(pk_buffer_add(&jfr->span_key, (pk_text){(const char *)&event->type, sizeof event->type}));
  return pk_buffer_add(&jfr->span_key, (pk_text){(const char *)c.at, (size_t)(c.end - c.at)});
}

/* One that will be kept stops the scanner if its arguments are new. */
static pk_status write_span(pk_jfr *jfr, pk_profile *profile, const entry *e) {
  jfr->span = (pk_span){*e->when, e->node, .labels = e->meaning->track_labels};
  if (profile->skips_spans) {
    return pk_write_span(profile, jfr->span, (pk_text){0});
  }
  pk_id name = jfr->types[e->event->type].span_name;
  PK_TRY(e->node == e->stack->node ? add_leaf(jfr, profile, name, &jfr->span.node) : PK_OK);
  PK_TRY(find_span_key(jfr, e->event));
  pk_text key = pk_buffer_text(&jfr->span_key, 0, jfr->span_key.size);
  const pk_id *known = pk_memo_find(&jfr->known_keys, key, sizeof *known);
  if (known == NULL) {
    jfr->stop = PK_JFR_NEW_SPAN;
    return PK_OK;
  }
  return pk_write_span(profile, jfr->span, pk_strings_get(&jfr->arguments, *known));
}

/* Writes an event's sample, unless it has to stop. */
static pk_status write_event(pk_jfr *jfr, pk_profile *profile, const pk_jfr_event *event) {
  const uint64_t *values = event->values;
  entry e = {event, .stack = stack_of(jfr, event)};
  e.node = e.stack->node;
  PK_TRY(values[PK_JFR_METHOD] != 0 ? add_method(jfr, profile, &e) : PK_OK);
  pk_jfr_label_key key = {event->type, values[PK_JFR_THREAD], values[PK_JFR_DETAIL],
                          values[PK_JFR_OTHER_THREAD]};
  PK_TRY(jfr->stop == PK_JFR_ENDED ? find_labels(jfr, key) : PK_OK);
  if (jfr->stop != PK_JFR_ENDED) {
    return PK_OK;
  }

  pk_jfr_type *type = &jfr->types[event->type];
  type->truncated_count += e.stack->is_truncated;
  type->unresolved_count += e.stack->offset == 0 && e.stack->id != 0;

  pk_when when = {0};
  e.when = type->role_types[PK_JFR_TIME] != 0 && find_time(jfr, values, &when) ? &when : NULL;
  PK_TRY(find_cost(type, values, &e.cost));
  if (event->is_held) {
    jfr->held = (pk_jfr_held){event->type, e.node, e.cost, e.when != NULL, when};
    jfr->stop = PK_JFR_HELD;
    return PK_OK;
  }
  type->weight += pk_number_real(e.cost);
  e.meaning = &jfr->meanings[jfr->label_row];
  PK_TRY(scale(e.cost.value.integer, e.meaning->second_factor, &e.second_cost));
  pk_jfr_use use = e.when != NULL ? e.meaning->use : PK_JFR_ALONE;
  PK_TRY(use != PK_JFR_ALONE ? add_to_timeline(jfr->timeline, &e) : PK_OK);
  PK_TRY(use != PK_JFR_NESTED && e.meaning->column != 0 ? write_cost(jfr, profile, &e) : PK_OK);
  return type->span_name != 0 && e.when != NULL ? write_span(jfr, profile, &e) : PK_OK;
}

/* Whether the event at the scanner's offset goes to the driver. */
static bool is_held(pk_jfr *jfr, const pk_jfr_type *type) {
  size_t count = jfr->first_keys.count, *passed = &jfr->firsts_passed;
  while (*passed < count && jfr->firsts[*passed + 1].offset < jfr->offset) {
    ++*passed;
  }
  return type->hold == PK_JFR_HOLD_ALL ||
         (*passed < count && jfr->firsts[*passed + 1].offset == jfr->offset);
}

static bool is_written(const pk_jfr_type *type) {
  return type->is_measured || type->span_name != 0;
}

/* Reads the next events that are samples. */
static void read_batch(pk_jfr *jfr) {
  jfr->batch_size = jfr->resolved = jfr->written = 0;
  while (jfr->offset < jfr->chunk.size && jfr->batch_size < PK_JFR_BATCH) {
    uint64_t type_id;
    pk_jfr_cursor c = pk_jfr_open_event(jfr, jfr->offset, &type_id);
    pk_id row = type_id > PK_JFR_CONSTANTS_EVENT ? pk_jfr_find_type(jfr, type_id) : 0;
    pk_jfr_type *type = row != 0 ? &jfr->types[row] : NULL;
    if (type != NULL && (is_written(type) || type->role_types[PK_JFR_WEIGHT] != 0)) {
      pk_jfr_event *event = &jfr->events[jfr->batch_size];
      *event = (pk_jfr_event){.type = row, .offset = jfr->offset};
      pk_jfr_read_record(jfr, &c, type, event->values, 0);
      if (c.has_failed) {
        jfr->stop = PK_JFR_DAMAGED;
        return;
      }
      if (is_written(type)) {
        event->is_held = type->hold != PK_JFR_HOLD_NONE && is_held(jfr, type);
        jfr->batch_size++;
      } else {
        type->weight += (double)event->values[PK_JFR_WEIGHT];
      }
    }
    jfr->offset = pk_jfr_offset_of(jfr, c.end);
  }
}

/* Sets the row of each event's stack. The first two loops only prefetch for the third. */
static pk_status find_stacks(pk_jfr *jfr) {
  uint32_t hashes[PK_JFR_BATCH] = {0};
  for (size_t i = 0; i < jfr->batch_size; i++) {
    const pk_index *index = &stack_pool(jfr, &jfr->events[i])->constant_index;
    hashes[i] = pk_hash(&jfr->events[i].values[PK_JFR_STACK], sizeof(uint64_t));
    pk_index_prefetch(index, hashes[i]);
  }
  for (size_t i = 0; i < jfr->batch_size; i++) {
    const pk_jfr_type *stacks = stack_pool(jfr, &jfr->events[i]);
    pk_id guess = pk_index_next(&stacks->constant_index, hashes[i], &hashes[i]);
    pk_prefetch(stacks->constants, guess * sizeof *stacks->constants);
  }
  for (pk_jfr_event *event = jfr->events; event < jfr->events + jfr->batch_size; event++) {
    PK_TRY(pk_jfr_add_constant(jfr, stack_pool(jfr, event), event->values[PK_JFR_STACK],
                               &event->stack));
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
      jfr->written += jfr->stop != PK_JFR_NEW_LABELS && jfr->stop != PK_JFR_NEW_METHOD;
    } else if (jfr->offset < jfr->chunk.size) {
      read_batch(jfr);
      PK_TRY(find_stacks(jfr));
    } else {
      break;
    }
  }
  return PK_OK;
}

void pk_jfr_answer_method(pk_jfr *jfr, pk_id function, bool is_entry) {
  pk_jfr_constant *method = &jfr->types[jfr->method_type].constants[jfr->method_row];
  method->function = function;
  method->is_entry = is_entry;
}

void pk_jfr_answer_labels(pk_jfr *jfr, pk_jfr_meaning meaning) {
  jfr->meanings[jfr->label_row] = meaning;
}

pk_status pk_jfr_answer_span(pk_jfr *jfr, pk_profile *profile, pk_text arguments) {
  enum { MOST_KNOWN_BYTES = 1 << 20 };
  if (pk_strings_bytes(&jfr->arguments) + jfr->known_keys.count * sizeof(uint64_t) >
      MOST_KNOWN_BYTES) {
    pk_memo_clear(&jfr->known_keys);
    pk_strings_free(&jfr->arguments);
  }
  pk_id id;
  PK_TRY(pk_strings_intern(&jfr->arguments, arguments, &id));
  pk_text key = pk_buffer_text(&jfr->span_key, 0, jfr->span_key.size);
  PK_TRY(pk_memo_add(&jfr->known_keys, key, &id, sizeof id));
  return pk_write_span(profile, jfr->span, arguments);
}
