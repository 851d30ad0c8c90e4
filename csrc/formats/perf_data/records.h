/* The records of perf.data in the order of the file, with those of `perf record -z` unpacked. */
#ifndef PK_PERF_DATA_RECORDS_H
#define PK_PERF_DATA_RECORDS_H

#include "scan/input.h"

typedef struct {
  uint32_t type;
  uint16_t misc, size;
} pk_perf_header;

enum {
  PK_PERF_LOST = 2,
  PK_PERF_COMM = 3,
  PK_PERF_EXIT = 4,
  PK_PERF_FORK = 7,
  PK_PERF_SAMPLE = 9,
  PK_PERF_SWITCH = 14,
  PK_PERF_SWITCH_CPU_WIDE = 15,
  PK_PERF_FIRST_TOOL_RECORD = 64, /* from here on they are perf's own, and have no time */
  PK_PERF_FINISHED_ROUND = 68,
  PK_PERF_COMPRESSED = 81,
  PK_PERF_COMPRESSED2 = 83,
};

/* Starts zeroed, but for `end`. */
typedef struct {
  uint64_t end; /* of the records in the input */
  bool is_cut;  /* the last one was partial */

  /* All compressed records form one stream, and a record within may straddle two of them. */
  ZSTD_DStream *zstd;
  ZSTD_inBuffer packed;
  bool has_more; /* the decoder may have more to give without new input */
  pk_window unpacked;
  char payload[UINT16_MAX];
} pk_perf_records;

/* A record with its header, valid until the next call. At the end, record->bytes is NULL. */
pk_status pk_perf_records_next(pk_perf_records *records, pk_input *input, pk_text *record);
void pk_perf_records_free(pk_perf_records *records);

static inline pk_perf_header pk_perf_header_of(const char *record) {
  pk_perf_header header;
  memcpy(&header, record, sizeof header);
  return header;
}

static inline uint64_t pk_perf_word(const char *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

#endif
