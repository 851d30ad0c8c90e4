#include "formats/perf_data/reader.h"

#include <stdlib.h>

#include "core/instruction.h"

enum { STEPS_PER_PAUSE = 1 << 15 };

pk_status pk_perf_data_add_event(pk_perf_data *scanner, pk_perf_layout layout) {
  PK_TRY(PK_RESERVE(scanner->events, scanner->event_capacity, scanner->event_count + 1));
  scanner->events[scanner->event_count++] = (pk_perf_event){.layout = layout};
  return PK_OK;
}

pk_status pk_perf_data_add_id(pk_perf_data *scanner, uint64_t id, pk_id event) {
  pk_id row;
  PK_TRY(pk_table_intern(&scanner->ids, &id, sizeof id, &row));
  return pk_id_map_set(&scanner->events_by_id, row, event);
}

pk_status pk_perf_data_process(pk_perf_data *scanner, uint32_t pid, pk_id *process) {
  size_t known = scanner->processes.count;
  PK_TRY(PK_RESERVE(scanner->maps, scanner->map_capacity, known + 2));
  scanner->maps[known + 1] = (pk_maps){0};
  return pk_table_intern(&scanner->processes, &pid, sizeof pid, process);
}

pk_status pk_perf_data_map(pk_perf_data *scanner, uint32_t pid, pk_mapping mapping) {
  pk_id process;
  PK_TRY(pk_perf_data_process(scanner, pid, &process));
  return pk_maps_add(&scanner->map_nodes, &scanner->maps[process], mapping);
}

pk_status pk_perf_data_reset(pk_perf_data *scanner, uint32_t pid, const uint32_t *parent) {
  pk_id process, source = 0;
  PK_TRY(pk_perf_data_process(scanner, pid, &process));
  PK_TRY(parent != NULL ? pk_perf_data_process(scanner, *parent, &source) : PK_OK);
  pk_maps_fork(&scanner->map_nodes, &scanner->maps[process],
               source != 0 ? &scanner->maps[source] : &(pk_maps){0});
  return PK_OK;
}

pk_status pk_perf_data_rename(pk_perf_data *scanner, uint32_t tid) {
  pk_id row;
  PK_TRY(pk_table_intern(&scanner->tids, &tid, sizeof tid, &row));
  return pk_id_map_set(&scanner->renamings, row, pk_id_map_get(&scanner->renamings, row) + 1);
}

pk_status pk_perf_data_add_frame(pk_perf_data *scanner, pk_id address, pk_id frame) {
  pk_perf_meaning *meaning = &scanner->meanings[address];
  if (meaning->count == 0) {
    *meaning = (pk_perf_meaning){
        .count = 1, .outermost = frame, .inlined = (uint32_t)scanner->frame_count};
    return PK_OK;
  }
  PK_TRY(PK_RESERVE(scanner->frames, scanner->frame_capacity, scanner->frame_count + 1));
  scanner->frames[scanner->frame_count++] = frame;
  meaning->count++;
  return PK_OK;
}

pk_status pk_perf_data_set_rule(pk_perf_data *scanner, pk_id address, const pk_unwind_rule *rule) {
  return pk_table_intern(&scanner->rules, rule, sizeof *rule, &scanner->meanings[address].rule);
}

/* Gives 0 for an id that no event has. What perf makes up at the start has id 0. */
static pk_status find_event(pk_perf_data *scanner, uint64_t id, pk_id *event) {
  *event = 1;
  if (scanner->event_count > 1 && id != 0) {
    pk_id row;
    PK_TRY(pk_table_intern(&scanner->ids, &id, sizeof id, &row));
    *event = pk_id_map_get(&scanner->events_by_id, row);
  }
  return PK_OK;
}

static pk_status enqueue(pk_perf_data *scanner, pk_text record, pk_perf_stop *stop) {
  pk_perf_item item = {0};
  if (scanner->event_count > 0) {
    PK_TRY(find_event(scanner, pk_perf_event_id(&scanner->events->layout, record), &item.event));
  }
  const pk_perf_layout *layout = item.event != 0 ? &scanner->events[item.event - 1].layout : NULL;
  if (pk_perf_header_of(record.bytes).type != PK_PERF_SAMPLE) {
    item.fields.time = layout != NULL ? 0 : scanner->newest;
    if (layout != NULL) {
      pk_perf_decode_trailer(layout, record, &item.fields);
    }
    item.fields.size = (uint16_t)record.size;
  } else if (layout == NULL || !pk_perf_decode_sample(layout, record, &item.fields)) {
    stop->reason = PK_PERF_MALFORMED;
    return PK_OK;
  }
  uint64_t time = item.fields.time != UINT64_MAX ? item.fields.time : 0;
  scanner->newest = time > scanner->newest ? time : scanner->newest;
  void *room;
  PK_TRY(pk_perf_queue_add(&scanner->queue, time, sizeof item + item.fields.size, &room));
  memcpy(room, &item, sizeof item);
  memcpy(((pk_perf_item *)room)->record, record.bytes, item.fields.size);
  return PK_OK;
}

static bool has_bit(uint64_t bits, uint32_t place) {
  return (bits >> place & 1) != 0;
}

/* A round of perf's buffers may hold records from before the end of the last one. So at the end of
 * a round, only those up to the newest of the round before are known to be all there. */
static pk_status read_record(pk_perf_data *scanner, pk_input *input, pk_perf_stop *stop) {
  pk_text record;
  PK_TRY(pk_perf_records_next(&scanner->records, input, &record));
  uint32_t type = record.bytes != NULL ? pk_perf_header_of(record.bytes).type : 0;
  if (record.bytes == NULL || type == PK_PERF_FINISHED_ROUND) {
    scanner->has_read_all = record.bytes == NULL;
    scanner->release_limit = scanner->has_read_all ? UINT64_MAX : scanner->newest_of_last_round;
    scanner->newest_of_last_round = scanner->newest;
    scanner->is_releasing = true;
  } else if (type >= PK_PERF_FIRST_TOOL_RECORD) {
    *stop = (pk_perf_stop){PK_PERF_RECORD, .record = record};
  } else if (type == PK_PERF_SAMPLE || has_bit(scanner->wanted, type) ||
             (scanner->wall_metric != 0 && has_bit(PK_PERF_WALL_RECORDS, type))) {
    return enqueue(scanner, record, stop);
  }
  return PK_OK;
}

static pk_status add_cost(pk_perf_data *scanner, pk_id event, uint64_t amount) {
  if (amount > INT64_MAX) {
    return PK_OVERFLOW;
  }
  PK_TRY(PK_RESERVE(scanner->costs, scanner->cost_capacity, scanner->cost_count + 1));
  scanner->costs[scanner->cost_count++] = (pk_perf_cost){event, (int64_t)amount};
  return PK_OK;
}

/* A sample that holds the counters of a group costs what each has gained since the last. */
static pk_status find_costs(pk_perf_data *scanner, const pk_perf_item *item) {
  const pk_perf_sample *sample = &item->fields;
  scanner->cost_count = 0;
  if (sample->counters.count == 0) {
    return add_cost(scanner, item->event, sample->period);
  }
  bool is_by_thread = scanner->events[item->event - 1].layout.inherit;
  for (size_t i = 0; i < sample->counters.count; i++) {
    const char *counter = item->record + sample->counters.start + i * sample->counter_size;
    uint64_t value = pk_perf_word(counter);
    uint64_t key[] = {pk_perf_word(counter + sample->id_offset), is_by_thread ? sample->tid : 0};
    size_t known = scanner->counters.count;
    pk_id event, row;
    PK_TRY(find_event(scanner, key[0], &event));
    PK_TRY(PK_RESERVE(scanner->last_values, scanner->last_value_capacity, known + 2));
    scanner->last_values[known + 1] = 0;
    PK_TRY(pk_table_intern(&scanner->counters, key, sizeof key, &row));
    if (event != 0 && value > scanner->last_values[row]) {
      PK_TRY(add_cost(scanner, event, value - scanner->last_values[row]));
    }
    scanner->last_values[row] = value;
  }
  return PK_OK;
}

static pk_status release_record(pk_perf_data *scanner, pk_perf_stop *stop) {
  const void *taken;
  PK_TRY(pk_perf_queue_take(&scanner->queue, scanner->release_limit, &taken));
  const pk_perf_item *item = taken;
  if (item == NULL) {
    scanner->is_releasing = scanner->has_read_all;
    PK_TRY(scanner->has_read_all ? pk_perf_wall_finish(&scanner->wall) : PK_OK);
    bool has_ended = scanner->has_read_all && scanner->wall.closed_count == 0;
    stop->reason = has_ended ? PK_PERF_ENDED : PK_PERF_RUNNING;
  } else if (pk_perf_header_of(item->record).type != PK_PERF_SAMPLE) {
    if (has_bit(scanner->wanted, pk_perf_header_of(item->record).type)) {
      *stop = (pk_perf_stop){PK_PERF_RECORD, .record = {item->record, item->fields.size},
                             .time = item->fields.time};
    }
    if (scanner->wall_metric != 0) {
      return pk_perf_wall_record(&scanner->wall, item->record, &item->fields);
    }
  } else {
    PK_TRY(find_costs(scanner, item));
    scanner->sample = scanner->cost_count > 0 ? item : NULL;
  }
  return PK_OK;
}

static pk_status count_renamings(pk_perf_data *scanner, uint32_t tid, uint32_t *count) {
  pk_id row;
  PK_TRY(pk_table_intern(&scanner->tids, &tid, sizeof tid, &row));
  *count = pk_id_map_get(&scanner->renamings, row);
  return PK_OK;
}

static pk_status find_labels(pk_perf_data *scanner, pk_perf_thread thread, pk_id *labels,
                             pk_perf_stop *stop) {
  pk_id row;
  PK_TRY(count_renamings(scanner, thread.tid, &thread.renamings));
  PK_TRY(thread.waker != 0 ? count_renamings(scanner, thread.waker, &thread.waker_renamings)
                           : PK_OK);
  PK_TRY(pk_table_intern(&scanner->threads, &thread, sizeof thread, &row));
  *labels = pk_id_map_get(&scanner->labels, row);
  if (*labels == 0) {
    *stop = (pk_perf_stop){PK_PERF_THREAD, .id = row};
  }
  return PK_OK;
}

static pk_status add_charge(pk_perf_data *scanner, pk_profile *profile, pk_perf_charge charge,
                            bool is_truncated) {
  size_t depth = is_truncated;
  for (size_t i = 0; i < scanner->depth; i++) {
    depth += scanner->stack[i].count;
  }
  pk_id *frames;
  PK_TRY(pk_perf_batch_add(&scanner->batch, profile, charge, depth, &frames));
  if (is_truncated) {
    *frames++ = scanner->truncated;
  }
  for (size_t i = scanner->depth; i > 0; i--) {
    pk_perf_meaning meaning = scanner->stack[i - 1];
    *frames++ = meaning.outermost;
    for (size_t j = 1; j < meaning.count; j++) {
      *frames++ = scanner->frames[meaning.inlined + j - 1];
    }
  }
  return PK_OK;
}

/* Writes the next of the intervals that have been closed, unless it has to ask for its labels. */
static pk_status add_interval(pk_perf_data *scanner, pk_profile *profile, pk_perf_stop *stop) {
  pk_perf_interval interval = scanner->wall.closed[scanner->intervals_written];
  pk_perf_thread thread = {interval.pid, interval.tid, UINT32_MAX, .activity = interval.activity,
                           .waker = interval.waker};
  pk_sample sample = {.node = interval.node, .instruction = interval.instruction};
  PK_TRY(find_labels(scanner, thread, &sample.labels, stop));
  if (stop->reason != PK_PERF_RUNNING) {
    return PK_OK;
  }
  if (++scanner->intervals_written == scanner->wall.closed_count) {
    scanner->intervals_written = scanner->wall.closed_count = 0;
  }
  if (sample.node == 0) {
    PK_TRY(pk_profile_add_node(profile, 0, scanner->stackless[interval.activity], &sample.node));
  }
  pk_row row;
  PK_TRY(pk_write_sample(profile, sample, &row));
  return pk_write_event(profile, row, PK_SELF(scanner->wall_metric - 1),
                        pk_integer(interval.when.duration), &interval.when);
}

/* For the sample whose stack was the last to enter the batch. */
static pk_status follow_thread(pk_perf_data *scanner, pk_profile *profile, pk_id instruction) {
  const pk_perf_item *item = scanner->sample;
  const pk_perf_event *event = &scanner->events[item->event - 1];
  if (event->use == PK_PERF_NOTHING) {
    return PK_OK;
  }
  if (event->use == PK_PERF_WAKE) {
    pk_text raw = {item->record + item->fields.raw.start, item->fields.raw.count};
    return pk_perf_wall_wake(&scanner->wall, &item->fields, raw, event->woken_offset);
  }
  size_t dropped = 0; /* so that the leaf of a wait is what it waited in */
  for (size_t i = 0; event->use == PK_PERF_SWITCH_STACK && i + 1 < scanner->depth &&
                     scanner->stack[i].role == PK_PERF_SCHEDULER;
       i++) {
    dropped += scanner->stack[i].count;
  }
  pk_id node;
  PK_TRY(pk_perf_batch_last_node(&scanner->batch, profile, dropped, &node));
  return pk_perf_wall_sample(&scanner->wall, &item->fields, event->use, node, instruction);
}

/* Starts again after each question, and writes nothing until all are answered. */
static pk_status add_sample(pk_perf_data *scanner, pk_profile *profile, pk_perf_stop *stop) {
  for (size_t i = 0; i < scanner->cost_count; i++) {
    if (scanner->events[scanner->costs[i].event - 1].metric == 0) {
      *stop = (pk_perf_stop){PK_PERF_EVENT, .id = scanner->costs[i].event};
      return PK_OK;
    }
  }
  pk_perf_charge charge = {.time = scanner->sample->fields.time};
  pk_perf_ending ending = PK_PERF_WHOLE;
  const pk_perf_sample *fields = &scanner->sample->fields;
  pk_perf_thread thread = {.pid = fields->pid, .tid = fields->tid, .cpu = fields->cpu};
  PK_TRY(find_labels(scanner, thread, &charge.labels, stop));
  PK_TRY(stop->reason == PK_PERF_RUNNING ? pk_perf_data_walk(scanner, profile, &ending, stop)
                                         : PK_OK);
  if (stop->reason != PK_PERF_RUNNING) {
    return PK_OK;
  }
  PK_TRY(pk_add_instruction(profile, pk_id_map_get(&scanner->prefixes, scanner->leaf.object),
                            scanner->leaf.offset, &charge.instruction));
  for (size_t i = 0; i < scanner->cost_count; i++) {
    pk_perf_event *event = &scanner->events[scanner->costs[i].event - 1];
    charge.metric = event->metric - 1;
    charge.amount = scanner->costs[i].amount;
    event->costs += (double)charge.amount;
    event->squares += (double)charge.amount * (double)charge.amount;
    PK_TRY(add_charge(scanner, profile, charge, ending != PK_PERF_WHOLE));
  }
  scanner->endings[ending]++;
  PK_TRY(scanner->wall_metric != 0 ? follow_thread(scanner, profile, charge.instruction) : PK_OK);
  scanner->sample = NULL;
  return PK_OK;
}

static size_t bytes_held(const pk_perf_data *scanner) {
  return scanner->queue.bytes + scanner->map_nodes.bytes + pk_table_bytes(&scanner->addresses) +
         pk_table_bytes(&scanner->counters) + pk_table_bytes(&scanner->ids) +
         pk_table_bytes(&scanner->tids) + pk_perf_wall_bytes(&scanner->wall);
}

pk_status pk_perf_data_run(pk_perf_data *scanner, pk_input *input, pk_profile *profile,
                           pk_perf_stop *stop) {
  if (scanner->cache == NULL) {
    scanner->cache = calloc(PK_PERF_CACHED, sizeof *scanner->cache);
    PK_TRY(scanner->cache != NULL ? PK_OK : PK_NO_MEMORY);
  }
  *stop = (pk_perf_stop){.reason = PK_PERF_RUNNING};
  for (size_t steps = 0; stop->reason == PK_PERF_RUNNING; steps++) {
    if (steps == STEPS_PER_PAUSE) {
      stop->reason = PK_PERF_PAUSED;
    } else if (scanner->sample != NULL) {
      PK_TRY(add_sample(scanner, profile, stop));
    } else if (scanner->wall.closed_count > 0) {
      PK_TRY(add_interval(scanner, profile, stop));
    } else if (scanner->is_releasing) {
      PK_TRY(release_record(scanner, stop));
    } else {
      PK_TRY(scanner->queue.bytes <= profile->byte_limit ? PK_OK : PK_TOO_LARGE);
      PK_TRY(read_record(scanner, input, stop));
    }
  }
  if (stop->reason == PK_PERF_ENDED) {
    return pk_perf_batch_flush(&scanner->batch, profile);
  }
  return bytes_held(scanner) <= profile->byte_limit ? PK_OK : PK_TOO_LARGE;
}

void pk_perf_data_free(pk_perf_data *scanner) {
  pk_perf_records_free(&scanner->records);
  pk_perf_queue_free(&scanner->queue);
  pk_perf_wall_free(&scanner->wall);
  pk_pool_free(&scanner->map_nodes.pool);
  pk_table *tables[] = {&scanner->ids,     &scanner->counters,  &scanner->processes, &scanner->tids,
                        &scanner->threads, &scanner->addresses, &scanner->rules};
  for (size_t i = 0; i < sizeof tables / sizeof(pk_table *); i++) {
    pk_table_free(tables[i]);
  }
  pk_id_map_free(&scanner->events_by_id);
  pk_id_map_free(&scanner->renamings);
  pk_id_map_free(&scanner->labels);
  pk_id_map_free(&scanner->prefixes);
  free(scanner->events);
  free(scanner->last_values);
  free(scanner->maps);
  free(scanner->meanings);
  free(scanner->frames);
  free(scanner->costs);
  free(scanner->stack);
  free(scanner->batch.frames);
  free(scanner->cache);
  memset(scanner, 0, sizeof *scanner);
}
