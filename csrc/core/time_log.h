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
} pk_period;

/* Starts zeroed, but for `byte_limit`. */
typedef struct {
  uint8_t *bytes;
  size_t size, capacity, count;
  size_t byte_limit;
  double sum;         /* of all amounts, to tell quickly whether any cost has no time */
  pk_event last;      /* each event is stored as its difference from the one before */
  bool has_time;      /* if so, these are set, and filters leave them as they are: */
  int64_t start, end; /* of the first event and the last */
  int resolution;     /* merged events lie within 2^resolution ns; 0 if none are */
} pk_time_log;

/* Starts zeroed. */
typedef struct {
  size_t at;
  pk_event event;
} pk_event_reader;

pk_status pk_time_log_add(pk_time_log *log, pk_event event);

/* False at the end. */
bool pk_time_log_next(const pk_time_log *log, pk_event_reader *reader);

/* Cuts an event down to its part in a period; false if it has none. The parts of adjoining periods
 * add up to the whole, and those of a whole amount are whole. */
bool pk_interval_clip(pk_event *event, pk_period period);
static inline bool pk_event_clip(pk_event *event, pk_period period) {
  pk_when when = event->when;
  if (when.time >= period.from && when.time < period.to && when.time + when.duration <= period.to) {
    return true;
  }
  return when.duration > 0 && pk_interval_clip(event, period);
}

void pk_time_log_free(pk_time_log *log);

#endif
