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

/* The events of one column of one sample. Nearly always they come in order of time. */
typedef struct {
  uint64_t latest; /* a moment; or 0 before its first event */
  uint32_t column;
  pk_id next;  /* the sample's next series */
  pk_id group; /* that of the latest moment */
} series;

/* The events of a series in one slot of time, which become one. */
typedef struct {
  uint64_t slot, series;
} group_key;

typedef struct {
  pk_id_map first_series; /* by sample */
  series *series;         /* from 1 */
  pk_event *events;       /* by group, from 1 */
  size_t series_count, series_capacity, event_capacity;
  pk_table groups;
} merging;

enum { COARSEST = 63 };

/* A time as a number above 0. */
static uint64_t moment_of(const pk_event *event) {
  return (uint64_t)event->when.time + PK_MAX_TIME + 1;
}

PK_INLINE pk_status find_series(merging *m, const pk_event *event, pk_id *id) {
  pk_id first = pk_id_map_get(&m->first_series, event->sample);
  for (*id = first; *id != 0; *id = m->series[*id].next) {
    if (m->series[*id].column == event->column) {
      return PK_OK;
    }
  }
  PK_TRY(m->series_count < INT32_MAX ? PK_OK : PK_TOO_LARGE);
  PK_TRY(PK_RESERVE(m->series, m->series_capacity, m->series_count + 2));
  *id = (pk_id)++m->series_count;
  m->series[*id] = (series){.column = event->column, .next = first};
  return pk_id_map_set(&m->first_series, event->sample, *id);
}

/* Raises the resolution until the events that come in order make at most `most` groups. An event
 * starts a group at each resolution up to the highest bit in which its moment is new. */
static pk_status choose_resolution(pk_time_log *log, merging *m, size_t most) {
  size_t by_highest_bit[COARSEST + 1] = {0};
  for (pk_event_reader r = {0}; pk_time_log_next(log, &r);) {
    pk_id id;
    PK_TRY(find_series(m, &r.event, &id));
    uint64_t moment = moment_of(&r.event), latest = m->series[id].latest;
    if (moment > latest) {
      by_highest_bit[latest == 0 ? COARSEST : 63 - __builtin_clzll(moment ^ latest)]++;
      m->series[id].latest = moment;
    }
  }
  int finest = COARSEST;
  for (size_t groups = by_highest_bit[COARSEST];
       finest > log->resolution && groups + by_highest_bit[finest - 1] <= most;) {
    groups += by_highest_bit[--finest];
  }
  log->resolution = finest;
  return PK_OK;
}

static void absorb(pk_event *into, const pk_event *event) {
  int64_t start = into->when.time < event->when.time ? into->when.time : event->when.time;
  int64_t first_end = into->when.time + (into->when.duration > 0 ? into->when.duration : 1);
  int64_t end = event->when.time + (event->when.duration > 0 ? event->when.duration : 1);
  into->when = (pk_when){start, (first_end > end ? first_end : end) - start};
  into->amount = pk_number_add(into->amount, event->amount);
  into->is_merged = true;
}

/* Groups the events by slots of 2^resolution ns. Gives up once there are more than `most`. Only an
 * event that goes back in time is looked up, so a slot may get a second group. */
static pk_status group(const pk_time_log *log, merging *m, size_t most) {
  pk_table_free(&m->groups);
  for (size_t id = 1; id <= m->series_count; id++) {
    m->series[id].group = 0;
  }
  for (pk_event_reader r = {0}; m->groups.count <= most && pk_time_log_next(log, &r);) {
    pk_id id;
    PK_TRY(find_series(m, &r.event, &id));
    series *s = &m->series[id];
    group_key key = {moment_of(&r.event) >> log->resolution, id};
    size_t known = m->groups.count;
    if (s->group == 0 || key.slot > s->latest >> log->resolution) {
      PK_TRY(pk_table_push(&m->groups, &key, sizeof key));
      s->group = (pk_id)m->groups.count;
      s->latest = moment_of(&r.event);
    }
    id = s->group;
    if (key.slot < s->latest >> log->resolution) {
      PK_TRY(pk_table_intern(&m->groups, &key, sizeof key, &id));
    }
    PK_TRY(PK_RESERVE(m->events, m->event_capacity, (size_t)id + 1));
    if (id > known) {
      m->events[id] = r.event;
    } else {
      absorb(&m->events[id], &r.event);
    }
  }
  return PK_OK;
}

/* Merges the log down to a quarter of its events, or as far as distinct samples allow. */
static pk_status shrink(pk_time_log *log, merging *m) {
  uint64_t span = (uint64_t)(log->end - log->start);
  int coarsest = span == 0 ? 0 : 64 - __builtin_clzll(span); /* a slot is then the whole span */
  coarsest = coarsest > log->resolution ? coarsest : log->resolution;
  while (span >> log->resolution > log->count / 8) {
    log->resolution++;
  }
  PK_TRY(choose_resolution(log, m, log->count / 4));
  for (log->resolution = log->resolution < coarsest ? log->resolution : coarsest;;
       log->resolution++) {
    size_t most = log->resolution == coarsest ? SIZE_MAX : log->count / 4;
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
  PK_TRY(pk_number_is_zero(event->amount) ? PK_OK : append(log, event));
  if (log->size <= log->byte_limit) {
    return PK_OK;
  }
  merging m = {0};
  pk_status status = shrink(log, &m);
  pk_id_map_free(&m.first_series);
  pk_table_free(&m.groups);
  free(m.series);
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

bool pk_interval_clip(pk_event *event, pk_time_range range, bool *is_estimate) {
  int64_t start = event->when.time, end = start + event->when.duration;
  start = start > range.from ? start : range.from;
  end = end < range.to ? end : range.to;
  if (start >= end) {
    return false;
  }
  event->amount = pk_number_subtract(amount_before(event, end), amount_before(event, start));
  event->when = (pk_when){start, end - start};
  *is_estimate |= event->is_merged;
  return true;
}

void pk_time_log_free(pk_time_log *log) {
  free(log->bytes);
  *log = (pk_time_log){0};
}
