/* When each cost arose: a log of events, beside the sums in the table of samples.
 *
 * Events are packed as varints, 7 to 12 bytes each, in the order that they were written. Past
 * `byte_limit`, neighbouring events of one sample are merged into one that covers them all. */
#ifndef PK_TIME_LOG_H
#define PK_TIME_LOG_H

#include "core/memory.h"
#include "core/number.h"

/* Times are nanoseconds within this of 0, so that their differences fit. */
#define PK_MAX_TIME (INT64_MAX / 2)

/* A moment, or with a duration the interval that starts then. */
typedef struct {
  int64_t time, duration;
} pk_when;

/* An amount that was added to one column of a sample. Over an interval it is spread evenly. */
typedef struct {
  pk_when when;
  pk_id sample;
  uint32_t column;
  pk_number amount;
  bool is_merged; /* so the even spread is only an assumption */
} pk_event;

/* From included, to not. */
typedef struct {
  int64_t from, to;
} pk_time_range;

/* Starts zeroed, but for `byte_limit`. */
typedef struct {
  uint8_t *bytes;
  size_t size, capacity, count;
  size_t byte_limit;
  int64_t last_time, last_amount; /* each event is stored as its difference from the one before */
  bool has_time;                  /* if so, these are set, and filters leave them as they are: */
  int64_t start, end;             /* of the first event and the last */
  int resolution;                 /* merged events lie within 2^resolution ns; 0 if none are */
} pk_time_log;

/* Starts zeroed. Change its event in place: copying what was just stored in narrow pieces stalls
 * the processor, which makes a pass over the log 1.5 times as slow. */
typedef struct {
  size_t at;
  int64_t last_time, last_amount;
  pk_event event;
} pk_event_reader;

/* Widens the time that the log covers. */
static inline void pk_time_log_cover(pk_time_log *log, int64_t start, int64_t end) {
  log->start = log->has_time && log->start < start ? log->start : start;
  log->end = log->has_time && log->end > end ? log->end : end;
  log->has_time = true;
}

pk_status pk_time_log_add(pk_time_log *log, const pk_event *event);

/* An event starts with its column and these flags. */
enum {
  PK_EVENT_HAS_DURATION = 1,
  PK_EVENT_IS_MERGED = 2,
  PK_EVENT_IS_REAL = 4,
  PK_EVENT_HAS_NEW_AMOUNT = 8,
  PK_EVENT_FLAG_BITS = 4
};

static inline uint64_t pk_next_varint(const uint8_t **from) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    uint8_t byte = *(*from)++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) {
      return value;
    }
  }
}

static inline int64_t pk_unzigzag(uint64_t value) {
  return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}

/* False at the end. Inline, so that the reader stays in registers. */
PK_INLINE bool pk_time_log_next(const pk_time_log *log, pk_event_reader *reader) {
  if (reader->at == log->size) {
    return false;
  }
  pk_event *event = &reader->event;
  const uint8_t *from = log->bytes + reader->at;
  uint64_t head = pk_next_varint(&from);
  event->column = (uint32_t)(head >> PK_EVENT_FLAG_BITS);
  event->is_merged = head & PK_EVENT_IS_MERGED;
  event->amount.is_real = head & PK_EVENT_IS_REAL;
  event->when.time = reader->last_time += pk_unzigzag(pk_next_varint(&from));
  event->sample = (pk_id)pk_next_varint(&from);
  if (head & PK_EVENT_HAS_NEW_AMOUNT) {
    reader->last_amount = pk_unzigzag(pk_next_varint(&from));
  }
  event->amount.value.integer = reader->last_amount;
  event->when.duration = head & PK_EVENT_HAS_DURATION ? (int64_t)pk_next_varint(&from) : 0;
  reader->at = (size_t)(from - log->bytes);
  return true;
}

static inline bool pk_is_within(const pk_when *when, pk_time_range range) {
  return when->time >= range.from && when->time < range.to &&
         when->time + when->duration <= range.to;
}

/* Cuts an event down to its part in a range; false if it has none. The parts of adjoining ranges
 * add up to the whole, and those of a whole amount are whole. Cutting a merged event sets
 * `is_estimate`. */
bool pk_interval_clip(pk_event *event, pk_time_range range, bool *is_estimate);
static inline bool pk_event_clip(pk_event *event, pk_time_range range, bool *is_estimate) {
  return pk_is_within(&event->when, range) ||
         (event->when.duration > 0 && pk_interval_clip(event, range, is_estimate));
}

void pk_time_log_free(pk_time_log *log);

#endif
