#include <stdlib.h>

#include "formats/profkit/sections.h"

static void put(pk_section_writer *w, pk_buffer *to, uint64_t value) {
  enum { LONGEST = 10 };
  w->status =
      w->status != PK_OK ? w->status : PK_RESERVE(to->bytes, to->capacity, to->size + LONGEST);
  if (w->status == PK_OK) {
    for (; value >= 0x80; value >>= 7) {
      to->bytes[to->size++] = (char)(value | 0x80);
    }
    to->bytes[to->size++] = (char)value;
  }
}

static void put_text(pk_section_writer *w, pk_buffer *to, pk_text text) {
  w->status = w->status != PK_OK ? w->status : pk_buffer_add(to, text);
}

static void put_row(pk_section_writer *w, const uint64_t *cells, size_t count) {
  for (size_t i = 0; i < count; i++) {
    put(w, &w->columns[i], cells[i]);
  }
}

#define PUT_ROW(w, ...) put_row(w, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / 8)

static uint64_t zigzag(int64_t value) {
  return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static void put_number(pk_section_writer *w, size_t column, pk_number number) {
  if (number.is_real || number.value.integer == INT64_MIN) {
    put(w, &w->columns[column], 0);
    put(w, &w->columns[column], (uint64_t)(pk_value){.real = pk_number_real(number)}.integer);
  } else {
    put(w, &w->columns[column], zigzag(number.value.integer) + 1);
  }
}

static size_t write_strings(pk_section_writer *w, const pk_profile *p) {
  for (pk_id id = 1; id <= p->strings.count; id++) {
    PUT_ROW(w, pk_strings_get(&p->strings, id).size);
    put_text(w, &w->columns[1], pk_strings_get(&p->strings, id));
  }
  return p->strings.count;
}

static size_t write_functions(pk_section_writer *w, const pk_profile *p) {
  for (pk_id id = 1; id <= p->functions.count; id++) {
    pk_function f = pk_function_at(p, id);
    PUT_ROW(w, f.name, f.file, f.module, f.line, f.column, pk_id_map_get(&p->enclosing, id));
  }
  return p->functions.count;
}

static size_t write_locations(pk_section_writer *w, const pk_profile *p) {
  for (pk_id id = 1; id <= p->locations.count; id++) {
    pk_location at = pk_location_at(p, id);
    PUT_ROW(w, at.function, at.file, at.line);
  }
  return p->locations.count;
}

static size_t write_nodes(pk_section_writer *w, const pk_profile *p) {
  for (pk_id id = 1; id <= p->nodes.count; id++) {
    pk_node node = pk_node_at(p, id);
    pk_id location = p->node_locations != NULL ? p->node_locations[id] : 0;
    PUT_ROW(w, id - node.parent, location != 0 ? 0 : node.function, location);
  }
  return p->nodes.count;
}

static size_t write_samples(pk_section_writer *w, const pk_profile *p) {
  for (pk_id id = 1; id <= p->samples.count; id++) {
    pk_sample s = pk_sample_at(p, id);
    int64_t step = (int64_t)s.node - pk_sample_at(p, id - 1).node;
    pk_location own = pk_node_location(p, s.node);
    bool is_own = s.line == own.line && s.file == own.file;
    PUT_ROW(w, zigzag(step), s.labels, is_own ? 0 : s.file, is_own ? 0 : s.line, s.instruction);
    put_number(w, 5, pk_table_get(&p->samples, id, PK_CALLS));
    for (size_t metric = 0; metric < p->metric_count; metric++) {
      put_number(w, 6 + metric, pk_table_get(&p->samples, id, PK_SELF(metric)));
    }
  }
  return p->samples.count;
}

static size_t write_measurements(pk_section_writer *w, const pk_profile *p) {
  for (pk_id id = 1; id <= p->measurements.count; id++) {
    pk_measurement m = pk_measurement_at(p, id);
    pk_id location = p->call_locations != NULL ? p->call_locations[id] : 0;
    PUT_ROW(w, location != 0 ? 2 * (uint64_t)location + 1 : 2 * (uint64_t)m.caller, m.callee,
            m.labels, m.flags & PK_SAVED_FLAGS);
    for (size_t column = PK_CALLS; column < PK_SELF(p->metric_count); column++) {
      put_number(w, 4 + column, pk_table_get(&p->measurements, id, column));
    }
  }
  return p->measurements.count;
}

static size_t write_events(pk_section_writer *w, const pk_profile *p) {
  const pk_time_log *log = &p->log;
  uint64_t facts[] = {log->has_time, zigzag(log->start), (uint64_t)(log->end - log->start),
                      (uint64_t)log->resolution};
  for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
    put(w, &w->columns[5], facts[i]);
  }
  int64_t time = log->start, sample = 0;
  for (pk_event_reader reader = {0}; pk_time_log_next(log, &reader);) {
    const pk_event *e = &reader.event;
    uint64_t metric = e->column == PK_CALLS ? 0 : (e->column - PK_SELF(0)) / 2 + 1;
    PUT_ROW(w, zigzag(e->when.time - time), (uint64_t)e->when.duration, zigzag(e->sample - sample),
            2 * metric + e->is_merged);
    put_number(w, 4, e->amount);
    time = e->when.time;
    sample = e->sample;
  }
  return log->count;
}

static size_t write_spans(pk_section_writer *w, const pk_profile *p) {
  const pk_span_log *log = &p->spans;
  uint64_t facts[] = {p->has_spans, (uint64_t)log->dropped, (uint64_t)log->least};
  for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
    put(w, &w->columns[6], facts[i]);
  }
  int64_t time = p->log.start;
  for (size_t i = 0; i < log->count; i++) {
    pk_span s = log->items[i];
    pk_text arguments = pk_strings_get(&log->arguments, s.arguments);
    PUT_ROW(w, zigzag(s.when.time - time), (uint64_t)s.when.duration, s.node, s.labels,
            arguments.size);
    put_text(w, &w->columns[5], arguments);
    time = s.when.time;
  }
  return log->count;
}

pk_status pk_section_write(pk_section_writer *writer, const pk_profile *profile,
                           pk_section section) {
  static size_t (*const writers[])(pk_section_writer *, const pk_profile *) = {
      write_strings, write_functions,    write_locations, write_nodes,
      write_samples, write_measurements, write_events,    write_spans};
  put(writer, &writer->section, writers[section](writer, profile));
  for (size_t i = 0; i < pk_section_columns(section, profile->metric_count); i++) {
    const pk_buffer *column = &writer->columns[i];
    put(writer, &writer->section, column->size);
    put_text(writer, &writer->section, pk_buffer_text(column, 0, column->size));
  }
  return writer->status;
}

void pk_section_writer_free(pk_section_writer *writer) {
  for (size_t i = 0; i < PK_MOST_SECTION_COLUMNS; i++) {
    free(writer->columns[i].bytes);
  }
  free(writer->section.bytes);
  *writer = (pk_section_writer){0};
}
