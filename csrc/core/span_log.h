/* Single calls, requests and waits, each kept whole beside the sums that they are part of.
 *
 * Past `byte_limit` the shorter half is dropped, as is every later span that is no longer than
 * those. */
#ifndef PK_SPAN_LOG_H
#define PK_SPAN_LOG_H

#include "core/strings.h"
#include "core/time_log.h"

typedef struct {
  pk_when when;
  pk_id node;   /* its stack, whose last frame is its name */
  pk_id labels; /* a string of the profile */
  pk_id
      arguments; /* a JSON object among the log's own strings, which can then be dropped with it */
} pk_span;

/* Starts zeroed, but for `byte_limit`. */
typedef struct {
  pk_span *items;
  size_t count, capacity, byte_limit;
  pk_strings arguments;
  int64_t dropped; /* how many */
  int64_t least;   /* none that lasts this long was dropped */
} pk_span_log;

/* The span's own `arguments` are ignored. */
pk_status pk_span_log_add(pk_span_log *log, pk_span span, pk_text arguments);
size_t pk_span_log_bytes(const pk_span_log *log);
void pk_span_log_free(pk_span_log *log);

#endif
