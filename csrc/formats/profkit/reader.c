/* Rows go through the profile's own ways of adding them, and may refer only to rows that exist.
 * After a fault every cell reads as 0, and the row is not added. */
#include "formats/profkit/sections.h"

typedef struct {
  const uint8_t *at, *end;
} cursor;

typedef struct {
  pk_profile *profile;
  cursor columns[PK_MOST_SECTION_COLUMNS];
  int64_t time, last_id; /* of the row before */
  bool is_damaged;
} reader;

PK_INLINE uint64_t take(reader *r, cursor *c) {
  uint64_t value = 0;
  for (int shift = 0; c->at < c->end && shift < 64; shift += 7) {
    uint8_t byte = *c->at++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) {
      return value;
    }
  }
  r->is_damaged = true;
  return 0;
}

PK_INLINE uint64_t within(reader *r, uint64_t value, uint64_t least, uint64_t most) {
  r->is_damaged |= value < least || value > most;
  return r->is_damaged ? 0 : value;
}

PK_INLINE pk_id take_id(reader *r, size_t column, pk_id least, size_t most) {
  return (pk_id)within(r, take(r, &r->columns[column]), least, most);
}

/* An id that is given as its difference from that of the row before. */
static pk_id take_step(reader *r, size_t column, size_t most) {
  uint64_t id = (uint64_t)r->last_id + (uint64_t)pk_unzigzag(take(r, &r->columns[column]));
  r->last_id = (int64_t)within(r, id, 1, most);
  return (pk_id)r->last_id;
}

static pk_text take_text(reader *r, cursor *c, uint64_t size) {
  pk_text text = {(const char *)c->at, (size_t)within(r, size, 0, (uint64_t)(c->end - c->at))};
  c->at += text.size;
  return text;
}

PK_INLINE pk_number take_number(reader *r, size_t column, bool is_count) {
  uint64_t first = take(r, &r->columns[column]);
  pk_number number = pk_integer(pk_unzigzag(first - 1));
  if (first == 0) {
    number = pk_real((pk_value){.integer = (int64_t)take(r, &r->columns[column])}.real);
  }
  r->is_damaged |= (number.is_real && (is_count || !isfinite(number.value.real))) ||
                   (is_count && number.value.integer < 0);
  return r->is_damaged ? pk_integer(0) : number;
}

/* From the first two columns. It lies within the log's own times. */
static pk_when take_when(reader *r) {
  const pk_time_log *log = &r->profile->log;
  uint64_t length = (uint64_t)(log->end - log->start);
  uint64_t offset = (uint64_t)r->time + (uint64_t)pk_unzigzag(take(r, &r->columns[0]));
  r->is_damaged |= !log->has_time;
  r->time = (int64_t)within(r, offset, 0, length);
  uint64_t duration = within(r, take(r, &r->columns[1]), 0, length - (uint64_t)r->time + 1);
  r->is_damaged |= log->start + r->time + (int64_t)duration > PK_MAX_TIME;
  return (pk_when){log->start + r->time, (int64_t)duration};
}

/* A row that repeats an earlier one would not get its own id. */
static pk_status expect(reader *r, pk_status status, const pk_id *id, size_t row) {
  r->is_damaged |= status == PK_OK && *id != row;
  return status;
}

static pk_status read_string(reader *r, size_t row) {
  pk_id id;
  pk_text text = take_text(r, &r->columns[1], take(r, &r->columns[0]));
  return expect(r, pk_profile_add_string(r->profile, text, &id), &id, row);
}

static pk_status read_function(reader *r, size_t row) {
  pk_profile *p = r->profile;
  pk_function function = {take_id(r, 0, 0, p->strings.count), take_id(r, 1, 0, p->strings.count),
                          take_id(r, 2, 0, p->strings.count), take_id(r, 3, 0, UINT32_MAX),
                          take_id(r, 4, 0, UINT32_MAX)};
  pk_id id, enclosing = take_id(r, 5, 0, (size_t)r->last_id);
  PK_TRY(expect(r, pk_profile_add_function(p, function, &id), &id, row));
  return enclosing != 0 && enclosing != id ? pk_id_map_set(&p->enclosing, id, enclosing) : PK_OK;
}

static pk_status read_location(reader *r, size_t row) {
  pk_profile *p = r->profile;
  pk_location at = {take_id(r, 0, 1, p->functions.count), take_id(r, 1, 0, p->strings.count),
                    take_id(r, 2, 1, UINT32_MAX)};
  pk_id frame;
  bool skips_lines = p->skips_call_lines;
  p->skips_call_lines = false; /* calls name their callers by these rows */
  pk_status status = r->is_damaged ? PK_OK : pk_profile_add_location(p, at, &frame);
  p->skips_call_lines = skips_lines;
  return r->is_damaged ? PK_OK : expect(r, status, &frame, PK_LOCATED + row);
}

static pk_status read_node(reader *r, size_t row) {
  pk_profile *p = r->profile;
  pk_id id, parent = (pk_id)row - take_id(r, 0, p->shape == PK_STACKS ? 1 : (pk_id)row, row);
  pk_id location = take_id(r, 2, 0, p->locations.count),
        function = take_id(r, 1, location == 0, p->functions.count);
  pk_id frame = location != 0 ? PK_LOCATED + location : function;
  if (r->is_damaged) {
    return PK_OK;
  }
  return p->shape == PK_STACKS ? pk_write_new_node(p, parent, frame, &id)
                               : expect(r, pk_profile_add_node(p, 0, frame, &id), &id, row);
}

static pk_status read_sample(reader *r, size_t row) {
  pk_profile *p = r->profile;
  (void)row;
  pk_sample sample = {take_step(r, 0, p->nodes.count), take_id(r, 1, 0, p->strings.count),
                      take_id(r, 2, 0, p->strings.count), take_id(r, 3, 0, UINT32_MAX),
                      take_id(r, 4, 0, p->strings.count)};
  pk_row added;
  if (r->is_damaged) {
    return PK_OK;
  }
  PK_TRY((p->skips_lines ? pk_write_sample : pk_write_new_sample)(p, sample, &added));
  PK_TRY(pk_write_amount(added, PK_CALLS, take_number(r, 5, true)));
  for (size_t metric = 0; metric < p->metric_count; metric++) {
    PK_TRY(pk_write_amount(added, PK_SELF(metric), take_number(r, 6 + metric, false)));
  }
  return PK_OK;
}

static pk_status read_measurement(reader *r, size_t row) {
  pk_profile *p = r->profile;
  (void)row;
  uint64_t caller = take(r, &r->columns[0]);
  pk_measurement key = {caller % 2 == 1
                            ? PK_LOCATED + (pk_id)within(r, caller / 2, 1, p->locations.count)
                            : (pk_id)within(r, caller / 2, 0, p->functions.count),
                        take_id(r, 1, 1, p->functions.count), take_id(r, 2, 0, p->strings.count),
                        take_id(r, 3, 0, UINT32_MAX)};
  r->is_damaged |= (key.flags & ~(uint32_t)PK_SAVED_FLAGS) != 0 || p->shape == PK_STACKS ||
                   (p->shape == PK_FLAT && key.caller != 0);
  pk_row added;
  if (r->is_damaged) {
    return PK_OK;
  }
  key.caller = p->skips_call_lines ? pk_frame_function(p, key.caller) : key.caller;
  PK_TRY(pk_write_measurement(p, key, &added));
  for (size_t column = PK_CALLS; column < PK_SELF(p->metric_count); column++) {
    pk_number amount = take_number(r, 4 + column, column < PK_SELF(0));
    bool is_self = column >= PK_SELF(0) && (column - PK_SELF(0)) % 2 == 0;
    /* A function's own self cost is in its samples, and would count twice. */
    r->is_damaged |= key.caller == 0 && is_self && pk_number_real(amount) != 0;
    PK_TRY(pk_write_amount(added, column, amount));
  }
  return PK_OK;
}

static pk_status read_event(reader *r, size_t row) {
  pk_profile *p = r->profile;
  (void)row;
  pk_event event = {.when = take_when(r), .sample = take_step(r, 2, p->samples.count)};
  pk_id kind = take_id(r, 3, 0, 2 * p->metric_count + 1);
  event.column = kind < 2 ? PK_CALLS : (uint32_t)PK_SELF(kind / 2 - 1);
  event.is_merged = kind % 2 == 1;
  event.amount = take_number(r, 4, kind < 2);
  r->is_damaged |= event.is_merged && event.when.duration == 0;
  return r->is_damaged ? PK_OK : pk_time_log_add(&p->log, &event);
}

static pk_status read_span(reader *r, size_t row) {
  pk_profile *p = r->profile;
  (void)row;
  pk_span span = {take_when(r), take_id(r, 2, 1, p->nodes.count),
                  take_id(r, 3, 0, p->strings.count), 0};
  pk_text arguments = take_text(r, &r->columns[5], take(r, &r->columns[4]));
  return r->is_damaged ? PK_OK : pk_write_span(p, span, arguments);
}

static void read_facts_of_time(reader *r) {
  pk_time_log *log = &r->profile->log;
  log->has_time = take_id(r, 5, 0, r->profile->shape == PK_STACKS);
  log->start = pk_unzigzag(within(r, take(r, &r->columns[5]), 0, 2 * (uint64_t)PK_MAX_TIME));
  log->end = log->start +
             (int64_t)within(r, take(r, &r->columns[5]), 0, (uint64_t)(PK_MAX_TIME - log->start));
  log->resolution = (int)take_id(r, 5, 0, 63);
  log->byte_limit = SIZE_MAX; /* it was held to a limit when it was made */
}

/* After the spans, of which some may be shorter than `least`. */
static void read_facts_of_spans(reader *r) {
  pk_span_log *log = &r->profile->spans;
  r->profile->has_spans = take_id(r, 6, 0, 1);
  log->dropped += (int64_t)within(r, take(r, &r->columns[6]), 0, PK_MAX_TIME);
  int64_t least = (int64_t)within(r, take(r, &r->columns[6]), 0, INT64_MAX);
  log->least = least > log->least ? least : log->least;
}

pk_status pk_section_read(pk_profile *profile, pk_section section, pk_text bytes) {
  static pk_status (*const readers[])(reader *, size_t) = {
      read_string, read_function,    read_location, read_node,
      read_sample, read_measurement, read_event,    read_span};
  reader r = {.profile = profile};
  cursor all = {(const uint8_t *)bytes.bytes, (const uint8_t *)bytes.bytes + bytes.size};
  size_t rows = (size_t)within(&r, take(&r, &all), 0, INT32_MAX - 2);
  size_t columns = pk_section_columns(section, profile->metric_count);
  for (size_t i = 0; i < columns; i++) {
    pk_text column = take_text(&r, &all, take(&r, &all));
    r.columns[i] =
        (cursor){(const uint8_t *)column.bytes, (const uint8_t *)column.bytes + column.size};
  }
  r.last_id =
      section == PK_SECTION_FUNCTIONS ? (int64_t)rows : 0; /* the last that one may be written in */
  if (section == PK_SECTION_EVENTS) {
    read_facts_of_time(&r);
  }
  for (size_t row = 1; row <= rows && !r.is_damaged; row++) {
    PK_TRY(readers[section](&r, row));
  }
  if (section == PK_SECTION_SPANS) {
    read_facts_of_spans(&r);
  }
  for (size_t i = 0; i < columns; i++) {
    r.is_damaged |= r.columns[i].at != r.columns[i].end;
  }
  return r.is_damaged || all.at != all.end ? PK_BAD_SECTION : pk_profile_check_size(profile);
}
