/* Finds the fields of a record. Which it has depends on its event: see perf_event_open(2). */
#ifndef PK_PERF_DATA_SAMPLE_H
#define PK_PERF_DATA_SAMPLE_H

#include "formats/perf_data/records.h"

/* From an event's attributes. */
typedef struct {
  uint64_t sample_type, read_format, branch_type, user_registers, period;
  uint32_t max_stack;
  bool sample_id_all, inherit;
  bool is_off_cpu; /* raw data, if there is any, describes a wait */
  bool keeps_raw;
} pk_perf_layout;

/* `count` items from byte `start` of a record. */
typedef struct {
  uint16_t start, count;
} pk_perf_part;

/* Fields that the event lacks are 0, but for the three ids, which are UINT32_MAX. */
typedef struct {
  uint64_t ip, time, period;
  uint32_t pid, tid, cpu;
  uint16_t size; /* of as much of the record as holds these parts */
  /* A counter is a value, and its id `id_offset` bytes further. */
  uint8_t counter_size, id_offset;
  pk_perf_part counters, chain, raw, registers, stack;
  bool has_user_state, is_64_bit;
} pk_perf_sample;

/* The id of the record's event, or 0. All of a recording's events have it in the same place. */
uint64_t pk_perf_event_id(const pk_perf_layout *layout, pk_text record);

/* Sets the time and the thread of a record other than a sample, if it has them. */
void pk_perf_decode_trailer(const pk_perf_layout *layout, pk_text record, pk_perf_sample *fields);

/* False if the record is too short for its fields. */
bool pk_perf_decode_sample(const pk_perf_layout *layout, pk_text record, pk_perf_sample *sample);

#endif
