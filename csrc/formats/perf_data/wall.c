#include "formats/perf_data/wall.h"

#include <stdlib.h>

enum { COMM_EXEC = 1 << 13, SWITCH_OUT = 1 << 13, SWITCH_PREEMPTED = 1 << 14 };
enum { TRACE_FLAGS_OFFSET = 2, TRACE_IN_INTERRUPT = 0x08 | 0x10 };

/* False for what has no real time, such as the records that perf makes up at the start. */
static bool advance(pk_perf_wall *wall, uint64_t time) {
  if (time == 0 || time >= PK_MAX_TIME) {
    return false;
  }
  wall->now = (int64_t)time > wall->now ? (int64_t)time : wall->now;
  wall->start = wall->start != 0 ? wall->start : wall->now;
  return true;
}

/* The idle task is no thread, and nor is one that has been reaped. */
static bool is_thread(uint32_t tid) {
  return tid != 0 && tid != UINT32_MAX;
}

static pk_status find_life(pk_perf_wall *wall, uint32_t tid, pk_perf_life **life) {
  size_t known = wall->tids.count;
  pk_id row;
  PK_TRY(PK_RESERVE(wall->lives, wall->life_capacity, known + 2));
  wall->lives[known + 1] = (pk_perf_life){.open.tid = tid};
  PK_TRY(pk_table_intern(&wall->tids, &tid, sizeof tid, &row));
  *life = &wall->lives[row];
  return PK_OK;
}

static void begin(pk_perf_life *life, uint32_t pid, pk_perf_activity activity, int64_t time) {
  life->open = (pk_perf_interval){{time, 0}, pid, life->open.tid, .activity = activity};
  life->woken = 0;
}

/* A thread that is older than the recording has been doing `activity` since that began. */
static void meet(const pk_perf_wall *wall, pk_perf_life *life, uint32_t pid,
                 pk_perf_activity activity) {
  if (life->open.activity == PK_PERF_NO_ACTIVITY) {
    begin(life, pid, activity, wall->start);
  }
}

static pk_status emit(pk_perf_wall *wall, pk_perf_interval interval) {
  PK_TRY(PK_RESERVE(wall->closed, wall->closed_capacity, wall->closed_count + 1));
  wall->closed[wall->closed_count++] = interval;
  return PK_OK;
}

static pk_status emit_runs(pk_perf_wall *wall, pk_perf_life *life) {
  for (size_t i = 0; i < life->run_count; i++) {
    PK_TRY(emit(wall, (pk_perf_interval){life->runs[i], life->open.pid, life->open.tid,
                                         .activity = PK_PERF_ON_CPU, .node = life->sampled,
                                         .instruction = life->instruction}));
  }
  life->run_count = 0;
  return PK_OK;
}

/* Ends the open interval at `time`, where the next one starts. */
static pk_status cut(pk_perf_wall *wall, pk_perf_life *life, int64_t time) {
  pk_perf_interval interval = life->open;
  interval.when.duration = time - interval.when.time;
  if (interval.when.duration <= 0) {
    return PK_OK;
  }
  life->open.when.time = time;
  if (interval.activity != PK_PERF_ON_CPU || !wall->has_clock) {
    return emit(wall, interval);
  }
  size_t capacity = life->run_capacity;
  PK_TRY(PK_RESERVE(life->runs, life->run_capacity, life->run_count + 1));
  wall->run_bytes += (life->run_capacity - capacity) * sizeof *life->runs;
  life->runs[life->run_count++] = interval.when;
  return PK_OK;
}

/* A thread that has been woken is ready from then on. */
static pk_status close_interval(pk_perf_wall *wall, pk_perf_life *life, int64_t time) {
  if (life->woken != 0) {
    PK_TRY(cut(wall, life, life->woken));
    life->open.activity = PK_PERF_READY;
  }
  return cut(wall, life, time);
}

/* If a record shows that the thread was not where it was thought to be, a switch is missing, and
 * nothing is known of the open interval. */
static void mark_unpaired(pk_perf_wall *wall, pk_perf_life *life) {
  wall->unpaired++;
  begin(life, life->open.pid, PK_PERF_UNPAIRED, life->open.when.time);
}

static bool is_alive(const pk_perf_life *life) {
  return life->open.activity != PK_PERF_NO_ACTIVITY && life->open.activity != PK_PERF_EXITED;
}

/* What it ran after the clock's last sample has that sample's stack. */
static pk_status end_life(pk_perf_wall *wall, pk_perf_life *life, int64_t time) {
  PK_TRY(is_alive(life) ? close_interval(wall, life, time) : PK_OK);
  PK_TRY(emit_runs(wall, life));
  free(life->runs);
  wall->run_bytes -= life->run_capacity * sizeof *life->runs;
  *life = (pk_perf_life){.open = {.tid = life->open.tid, .activity = PK_PERF_EXITED},
                         .executed = life->executed};
  return PK_OK;
}

static pk_status take_switch(pk_perf_wall *wall, pk_perf_life *life, uint32_t pid, uint16_t misc) {
  bool is_out = (misc & SWITCH_OUT) != 0;
  meet(wall, life, pid, is_out ? PK_PERF_ON_CPU : PK_PERF_WAITING);
  if (!is_alive(life)) {
    return PK_OK;
  }
  if (is_out != (life->open.activity == PK_PERF_ON_CPU)) {
    mark_unpaired(wall, life);
  }
  PK_TRY(close_interval(wall, life, wall->now));
  if (is_out) {
    begin(life, pid, misc & SWITCH_PREEMPTED ? PK_PERF_READY : PK_PERF_WAITING, wall->now);
    life->open.node = life->leaving;
    wall->switches++;
    wall->stackless += life->leaving == 0;
  } else {
    begin(life, pid, PK_PERF_ON_CPU, wall->now);
  }
  life->leaving = 0;
  return PK_OK;
}

static pk_status take_fork_or_exit(pk_perf_wall *wall, const char *record, bool is_fork) {
  struct {
    uint32_t pid, parent_pid, tid;
  } task;
  if (pk_perf_header_of(record).size < sizeof(pk_perf_header) + sizeof task) {
    return PK_CUT_VALUE;
  }
  memcpy(&task, record + sizeof(pk_perf_header), sizeof task);
  pk_perf_life *life;
  PK_TRY(find_life(wall, task.tid, &life));
  if (!is_fork && is_thread(task.tid)) {
    meet(wall, life, task.pid, PK_PERF_ON_CPU);
  }
  if (is_alive(life) && (is_fork || life->open.activity != PK_PERF_ON_CPU)) {
    mark_unpaired(wall, life);
  }
  PK_TRY(end_life(wall, life, wall->now));
  if (is_fork && is_thread(task.tid)) {
    begin(life, task.pid, PK_PERF_READY, wall->now);
  }
  return PK_OK;
}

pk_status pk_perf_wall_record(pk_perf_wall *wall, const char *record,
                              const pk_perf_sample *fields) {
  pk_perf_header header = pk_perf_header_of(record);
  if (!advance(wall, fields->time)) {
    return PK_OK;
  }
  if (header.type == PK_PERF_FORK || header.type == PK_PERF_EXIT) {
    return take_fork_or_exit(wall, record, header.type == PK_PERF_FORK);
  }
  wall->start = header.type == PK_PERF_LOST ? wall->now : wall->start;
  bool is_switch = header.type == PK_PERF_SWITCH || header.type == PK_PERF_SWITCH_CPU_WIDE;
  bool is_exec = header.type == PK_PERF_COMM && (header.misc & COMM_EXEC) != 0;
  if (!is_thread(fields->tid) || !(is_switch || is_exec)) {
    return PK_OK;
  }
  pk_perf_life *life;
  PK_TRY(find_life(wall, fields->tid, &life));
  if (is_switch) {
    return take_switch(wall, life, fields->pid, header.misc);
  }
  life->executed = wall->now;
  if (!is_alive(life)) {
    begin(life, fields->pid, PK_PERF_ON_CPU, wall->now);
  }
  return PK_OK;
}

/* The clock may also strike during a switch, just outside the thread's time on the CPU. */
pk_status pk_perf_wall_sample(pk_perf_wall *wall, const pk_perf_sample *sample, pk_perf_use use,
                              pk_id node, pk_id instruction) {
  if (!advance(wall, sample->time) || !is_thread(sample->tid)) {
    return PK_OK;
  }
  pk_perf_life *life;
  PK_TRY(find_life(wall, sample->tid, &life));
  meet(wall, life, sample->pid, PK_PERF_ON_CPU);
  if (use == PK_PERF_SWITCH_STACK) {
    life->leaving = node;
  } else if (life->open.activity == PK_PERF_ON_CPU) {
    life->sampled = node;
    life->instruction = instruction;
    PK_TRY(cut(wall, life, wall->now));
    return emit_runs(wall, life);
  }
  return PK_OK;
}

pk_status pk_perf_wall_wake(pk_perf_wall *wall, const pk_perf_sample *sample, pk_text raw,
                            size_t tid_offset) {
  uint32_t tid;
  if (!advance(wall, sample->time) || raw.size < sizeof tid || raw.size - sizeof tid < tid_offset) {
    return PK_OK;
  }
  memcpy(&tid, raw.bytes + tid_offset, sizeof tid);
  pk_perf_life *life;
  PK_TRY(find_life(wall, tid, &life));
  if (life->open.activity == PK_PERF_WAITING && life->woken == 0) {
    bool is_interrupt = (raw.bytes[TRACE_FLAGS_OFFSET] & TRACE_IN_INTERRUPT) != 0;
    life->open.waker = is_interrupt || !is_thread(sample->tid) ? PK_PERF_INTERRUPT : sample->tid;
    life->woken = wall->now;
  }
  return PK_OK;
}

/* A thread that calls exec takes the id of its process, and has no record of an exit. */
pk_status pk_perf_wall_finish(pk_perf_wall *wall) {
  for (size_t row = 1; row <= wall->tids.count; row++) {
    if (is_alive(&wall->lives[row])) {
      pk_perf_life *leader;
      PK_TRY(find_life(wall, wall->lives[row].open.pid, &leader));
      pk_perf_life *life = &wall->lives[row];
      bool was_replaced = life != leader && leader->executed > life->open.when.time;
      PK_TRY(end_life(wall, life, was_replaced ? leader->executed : wall->now));
    }
  }
  return PK_OK;
}

size_t pk_perf_wall_bytes(const pk_perf_wall *wall) {
  return pk_table_bytes(&wall->tids) + wall->life_capacity * sizeof *wall->lives + wall->run_bytes +
         wall->closed_capacity * sizeof *wall->closed;
}

void pk_perf_wall_free(pk_perf_wall *wall) {
  for (size_t row = 1; row <= wall->tids.count; row++) {
    free(wall->lives[row].runs);
  }
  pk_table_free(&wall->tids);
  free(wall->lives);
  free(wall->closed);
}
