#include "core/span_log.h"

#include <stdlib.h>

size_t pk_span_log_bytes(const pk_span_log *log) {
  const pk_strings *arguments = &log->arguments;
  size_t text = arguments->count > 0 ? arguments->ends[arguments->count] : 0;
  return log->count * sizeof(pk_span) + text + arguments->count * sizeof(size_t);
}

/* Only the first texts are indexed. Where there are more, few repeat; and with an index that stays
 * in the processor's cache, `latency` takes a fifth less time. */
static pk_status add_arguments(pk_strings *all, pk_text text, pk_id *id) {
  enum { MOST_INDEXED = 1 << 12 };
  if (all->count < MOST_INDEXED || text.size == 0) {
    return pk_strings_intern(all, text, id);
  }
  *id = pk_strings_find(all, text);
  return *id != 0 ? PK_OK : pk_strings_push(all, text, id);
}

/* The shortest duration that at most half of the spans reach. */
static int64_t above_median(const pk_span_log *log) {
  int64_t low = log->least, high = 0;
  for (size_t i = 0; i < log->count; i++) {
    high = log->items[i].when.duration >= high ? log->items[i].when.duration + 1 : high;
  }
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    size_t reaching = 0;
    for (size_t i = 0; i < log->count; i++) {
      reaching += log->items[i].when.duration >= middle;
    }
    if (reaching <= log->count / 2) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/* Of those that are just too short, enough stay to make up the half: all may be equally long. */
static pk_status drop_shorter_half(pk_span_log *log) {
  pk_strings old = log->arguments;
  log->arguments = (pk_strings){0};
  log->least = above_median(log);
  size_t kept = 0, ties = (log->count + 1) / 2;
  for (size_t i = 0; i < log->count; i++) {
    ties -= log->items[i].when.duration >= log->least;
  }
  pk_status status = PK_OK;
  for (size_t i = 0; i < log->count && status == PK_OK; i++) {
    pk_span span = log->items[i];
    bool is_tie = span.when.duration == log->least - 1 && ties > 0;
    if (is_tie || span.when.duration >= log->least) {
      ties -= is_tie;
      status =
          add_arguments(&log->arguments, pk_strings_get(&old, span.arguments), &span.arguments);
      log->items[kept++] = span;
    }
  }
  log->dropped += (int64_t)(log->count - kept);
  log->count = kept;
  pk_strings_free(&old);
  return status;
}

pk_status pk_span_log_add(pk_span_log *log, pk_span span, pk_text arguments) {
  if (span.when.duration < log->least) {
    log->dropped++;
    return PK_OK;
  }
  PK_TRY(log->count < INT32_MAX ? PK_RESERVE(log->items, log->capacity, log->count + 1)
                                : PK_TOO_LARGE);
  PK_TRY(add_arguments(&log->arguments, arguments, &span.arguments));
  log->items[log->count++] = span;
  return log->count > 1 && pk_span_log_bytes(log) > log->byte_limit ? drop_shorter_half(log)
                                                                    : PK_OK;
}

void pk_span_log_free(pk_span_log *log) {
  free(log->items);
  pk_strings_free(&log->arguments);
  *log = (pk_span_log){0};
}
