#include "core/time_log.h"

#include <stdlib.h>

#include "core/table.h"

enum { LONGEST_EVENT = 50 };

static uint8_t *put(uint8_t *to, uint64_t value) {
  for (; value >= 0x80; value >>= 7) {
    *to++ = (uint8_t)(value | 0x80);
  }
  *to++ = (uint8_t)value;
  return to;
}

/* Small numbers of either sign become small unsigned ones. */
static uint64_t zigzag(int64_t value) {
  return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static pk_status append(pk_time_log *log, const pk_event *event) {
  PK_TRY(PK_RESERVE(log->bytes, log->capacity, log->size + LONGEST_EVENT));
  bool has_new_amount = event->amount.value.integer != log->last_amount;
  uint8_t *to =
      put(log->bytes + log->size, event->column << PK_EVENT_FLAG_BITS |
                                      (event->when.duration > 0 ? PK_EVENT_HAS_DURATION : 0) |
                                      (event->is_merged ? PK_EVENT_IS_MERGED : 0) |
                                      (event->amount.is_real ? PK_EVENT_IS_REAL : 0) |
                                      (has_new_amount ? PK_EVENT_HAS_NEW_AMOUNT : 0));
  to = put(put(to, zigzag(event->when.time - log->last_time)), event->sample);
  to = has_new_amount ? put(to, zigzag(event->amount.value.integer)) : to;
  to = event->when.duration > 0 ? put(to, (uint64_t)event->when.duration) : to;
  log->size = (size_t)(to - log->bytes);
  log->last_time = event->when.time;
  log->last_amount = event->amount.value.integer;
  log->count++;
  return PK_OK;
}

/* The events that become one. */
typedef struct {
  uint64_t slot; /* of time */
  pk_id sample;
  uint32_t column;
} group_key;

typedef struct {
  pk_table groups;
  pk_event *events; /* by group, from 1 */
  size_t capacity;
} merging;

static void absorb(pk_event *into, pk_event event) {
  int64_t start = into->when.time < event.when.time ? into->when.time : event.when.time;
  int64_t first_end = into->when.time + (into->when.duration > 0 ? into->when.duration : 1);
  int64_t end = event.when.time + (event.when.duration > 0 ? event.when.duration : 1);
  into->when = (pk_when){start, (first_end > end ? first_end : end) - start};
  into->amount = pk_number_add(into->amount, event.amount);
  into->is_merged = true;
}

/* Groups the events by slots of 2^resolution ns. Gives up once there are more than `most`. */
static pk_status group(const pk_time_log *log, merging *m, size_t most) {
  pk_table_free(&m->groups);
  for (pk_event_reader r = {0}; m->groups.count <= most && pk_time_log_next(log, &r);) {
    uint64_t slot = (uint64_t)(r.event.when.time + PK_MAX_TIME) >> log->resolution;
    group_key key = {slot, r.event.sample, r.event.column};
    size_t known = m->groups.count;
    pk_id id;
    PK_TRY(pk_table_intern(&m->groups, &key, sizeof key, &id));
    PK_TRY(PK_RESERVE(m->events, m->capacity, (size_t)id + 1));
    if (id > known) {
      m->events[id] = r.event;
    } else {
      absorb(&m->events[id], r.event);
    }
  }
  return PK_OK;
}

/* Merges the log down to a quarter of its events, or as far as distinct samples allow. */
static pk_status shrink(pk_time_log *log, merging *m) {
  enum { COARSEST = 63 };
  uint64_t span = (uint64_t)(log->end - log->start);
  while (log->resolution < COARSEST && span >> log->resolution > log->count / 8) {
    log->resolution++;
  }
  for (;; log->resolution++) {
    bool is_coarsest = log->resolution == COARSEST || span >> log->resolution == 0;
    size_t most = is_coarsest ? SIZE_MAX : log->count / 4;
    PK_TRY(group(log, m, most));
    if (m->groups.count <= most) {
      break;
    }
  }
  log->size = log->count = 0;
  log->last_time = log->last_amount = 0;
  for (size_t id = 1; id <= m->groups.count; id++) {
    PK_TRY(append(log, &m->events[id]));
  }
  log->byte_limit = log->size > log->byte_limit / 2 ? 2 * log->size : log->byte_limit;
  return PK_OK;
}

pk_status pk_time_log_add(pk_time_log *log, const pk_event *event) {
  /* A merged event ends just after its last moment, which must not move the log's end. */
  pk_time_log_cover(log, event->when.time,
                    event->when.time + event->when.duration - event->is_merged);
  log->sum += pk_number_real(event->amount);
  PK_TRY(pk_number_is_zero(event->amount) ? PK_OK : append(log, event));
  if (log->size <= log->byte_limit) {
    return PK_OK;
  }
  merging m = {0};
  pk_status status = shrink(log, &m);
  pk_table_free(&m.groups);
  free(m.events);
  return status;
}

/* The part of an interval's amount that arose before `time`. */
static pk_number amount_before(const pk_event *event, int64_t time) {
  int64_t elapsed = time - event->when.time;
  if (elapsed == event->when.duration) {
    return event->amount;
  }
  if (event->amount.is_real) {
    return pk_number_share(event->amount, (double)elapsed, (double)event->when.duration);
  }
  long double rate = (long double)event->amount.value.integer / (long double)event->when.duration;
  return pk_integer(llroundl(rate * (long double)elapsed));
}

bool pk_interval_clip(pk_event *event, pk_time_range range) {
  int64_t start = event->when.time, end = start + event->when.duration;
  start = start > range.from ? start : range.from;
  end = end < range.to ? end : range.to;
  if (start >= end) {
    return false;
  }
  event->amount = pk_number_subtract(amount_before(event, end), amount_before(event, start));
  event->when = (pk_when){start, end - start};
  return true;
}

void pk_time_log_free(pk_time_log *log) {
  free(log->bytes);
  *log = (pk_time_log){0};
}
