#include "formats/perf_data/sample.h"

enum {
  IP = 1 << 0,
  TID = 1 << 1,
  TIME = 1 << 2,
  ADDR = 1 << 3,
  READ = 1 << 4,
  CALLCHAIN = 1 << 5,
  ID = 1 << 6,
  CPU = 1 << 7,
  PERIOD = 1 << 8,
  STREAM_ID = 1 << 9,
  RAW = 1 << 10,
  BRANCH_STACK = 1 << 11,
  REGS_USER = 1 << 12,
  STACK_USER = 1 << 13,
  IDENTIFIER = 1 << 16,
};
enum { READ_TIMES = 3, READ_ID = 1 << 2, READ_GROUP = 1 << 3, READ_LOST = 1 << 4 };
enum { BRANCH_HW_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };
enum { WORD = 8, BRANCH_SIZE = 24, REGS_ABI_64 = 2 };

typedef struct {
  pk_text record;
  size_t at;
  bool overran;
} cursor;

/* Of fields that take a word each. */
static size_t size_of(uint64_t fields) {
  size_t size = 0;
  for (; fields != 0; fields &= fields - 1) {
    size += WORD;
  }
  return size;
}

static inline pk_perf_part take(cursor *c, uint64_t count, size_t size) {
  if (count > UINT16_MAX || count * size > c->record.size - c->at) {
    c->overran = true;
    return (pk_perf_part){0};
  }
  pk_perf_part part = {(uint16_t)c->at, (uint16_t)count};
  c->at += count * size;
  return part;
}

static inline uint64_t take_word(cursor *c) {
  return pk_perf_word(c->record.bytes + take(c, 1, WORD).start);
}

static uint64_t word_from_end(pk_text record, size_t distance) {
  return distance < record.size ? pk_perf_word(record.bytes + record.size - distance) : 0;
}

uint64_t pk_perf_event_id(const pk_perf_layout *layout, pk_text record) {
  uint64_t type = layout->sample_type;
  if ((type & (ID | IDENTIFIER)) == 0) {
    return 0;
  }
  if (pk_perf_header_of(record.bytes).type == PK_PERF_SAMPLE) {
    size_t at = WORD + (type & IDENTIFIER ? 0 : size_of(type & (IP | TID | TIME | ADDR)));
    return at + WORD <= record.size ? pk_perf_word(record.bytes + at) : 0;
  }
  size_t distance = type & IDENTIFIER ? WORD : size_of(type & (ID | STREAM_ID | CPU));
  return layout->sample_id_all ? word_from_end(record, distance) : 0;
}

void pk_perf_decode_trailer(const pk_perf_layout *layout, pk_text record, pk_perf_sample *fields) {
  uint64_t type = layout->sample_type;
  if (!layout->sample_id_all || (type & TIME) == 0) {
    return;
  }
  size_t distance = size_of(type & (TIME | ID | STREAM_ID | CPU | IDENTIFIER));
  uint64_t ids = type & TID ? word_from_end(record, distance + WORD) : UINT64_MAX;
  fields->time = word_from_end(record, distance);
  fields->pid = (uint32_t)ids;
  fields->tid = (uint32_t)(ids >> 32);
}

static void take_counters(cursor *c, uint64_t format, pk_perf_sample *sample) {
  size_t times = size_of(format & READ_TIMES);
  uint64_t count = 1;
  if (format & READ_GROUP) {
    count = take_word(c);
    take(c, 1, times);
    times = 0;
  }
  sample->id_offset = (uint8_t)(WORD + times);
  sample->counter_size = (uint8_t)(sample->id_offset + size_of(format & (READ_ID | READ_LOST)));
  pk_perf_part counters = take(c, count, sample->counter_size);
  if (format & READ_ID) {
    sample->counters = counters;
  }
}

static pk_perf_part take_raw(cursor *c) {
  uint32_t size;
  memcpy(&size, c->record.bytes + take(c, 1, sizeof size).start, sizeof size);
  return take(c, size, 1);
}

static void skip_branches(cursor *c, const pk_perf_layout *layout) {
  if (layout->sample_type & BRANCH_STACK) {
    uint64_t count = take_word(c);
    take(c, 1, size_of(layout->branch_type & BRANCH_HW_INDEX));
    take(c, count, BRANCH_SIZE + size_of(layout->branch_type & BRANCH_COUNTERS));
  }
}

static void take_user_state(cursor *c, const pk_perf_layout *layout, pk_perf_sample *sample) {
  uint64_t abi = take_word(c);
  if (abi == 0) { /* a kernel thread */
    return;
  }
  sample->is_64_bit = abi == REGS_ABI_64;
  sample->registers = take(c, size_of(layout->user_registers) / WORD, WORD);
  sample->size = (uint16_t)c->at;
  if ((layout->sample_type & STACK_USER) == 0) {
    return;
  }
  sample->has_user_state = true;
  sample->stack = take(c, take_word(c), 1);
  uint64_t filled = sample->stack.count > 0 ? take_word(c) : 0;
  c->overran |= filled > sample->stack.count;
  sample->stack.count = (uint16_t)filled;
  sample->size = (uint16_t)(sample->stack.start + filled);
}

/* The usual fields are those of the task that reported the wait, and not of the one that waited. */
static void take_wait(cursor *c, pk_perf_sample *sample) {
  take(c, 1, sizeof(uint32_t));
  uint64_t ids = take_word(c), period = take_word(c);
  *sample = (pk_perf_sample){.time = sample->time,
                             .period = period,
                             .pid = (uint32_t)ids,
                             .tid = (uint32_t)(ids >> 32),
                             .cpu = UINT32_MAX};
  sample->chain = take(c, take_word(c), WORD);
  sample->size = (uint16_t)c->at;
}

bool pk_perf_decode_sample(const pk_perf_layout *layout, pk_text record, pk_perf_sample *sample) {
  uint64_t type = layout->sample_type;
  cursor c = {record, sizeof(pk_perf_header), false};
  *sample = (pk_perf_sample){0};
  take(&c, 1, size_of(type & IDENTIFIER));
  sample->ip = type & IP ? take_word(&c) : 0;
  uint64_t ids = type & TID ? take_word(&c) : UINT64_MAX;
  sample->pid = (uint32_t)ids;
  sample->tid = (uint32_t)(ids >> 32);
  sample->time = type & TIME ? take_word(&c) : 0;
  take(&c, 1, size_of(type & (ADDR | ID | STREAM_ID)));
  sample->cpu = type & CPU ? (uint32_t)take_word(&c) : UINT32_MAX;
  sample->period = type & PERIOD ? take_word(&c) : layout->period;
  if (type & READ) {
    take_counters(&c, layout->read_format, sample);
  }
  if (type & CALLCHAIN) {
    sample->chain = take(&c, take_word(&c), WORD);
  }
  sample->size = (uint16_t)c.at;
  if (layout->is_off_cpu && (type & RAW)) {
    take_wait(&c, sample);
    return !c.overran;
  }
  if ((type & RAW) && (layout->keeps_raw || (type & REGS_USER))) {
    sample->raw = take_raw(&c);
    sample->size = (uint16_t)c.at;
  }
  if (type & REGS_USER) {
    skip_branches(&c, layout);
    take_user_state(&c, layout, sample);
  }
  return !c.overran;
}
