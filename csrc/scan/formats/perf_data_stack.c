/* Finds the addresses of a sample's stack: those in the kernel's call chain, then those that
 * unwinding finds in the copy of the program's stack. */
#include "scan/formats/perf_data.h"

/* In a chain, these mark whose addresses follow. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_LOWEST ((uint64_t)-4095)

enum { MODE_MASK = 7, MODE_KERNEL = 1, MODE_USER = 2 };
enum { DEFAULT_MAX_STACK = 127, MAX_UNWOUND = 16384 };

static const pk_maps NOTHING_MAPPED; /* a guest's or a hypervisor's */

typedef struct {
  pk_perf_data *scanner;
  pk_perf_stop *stop;
  const pk_maps *user, *kernel, *maps;
  pk_mapping last; /* in `maps` */
} walk;

static void enter(walk *w, bool is_kernel, bool is_user) {
  w->maps = is_user ? w->user : &NOTHING_MAPPED;
  w->maps = is_kernel ? w->kernel : w->maps;
  w->last = (pk_mapping){0};
}

static pk_status look_up(walk *w, pk_perf_address address, pk_perf_cached *cached) {
  pk_perf_data *scanner = w->scanner;
  size_t known = scanner->addresses.count;
  pk_id id;
  PK_TRY(PK_RESERVE(scanner->meanings, scanner->meaning_capacity, known + 2));
  scanner->meanings[known + 1] = (pk_perf_meaning){0};
  PK_TRY(pk_table_intern(&scanner->addresses, &address, sizeof address, &id));
  *cached = (pk_perf_cached){address, scanner->meanings[id]};
  if (cached->meaning.count == 0) {
    *w->stop = (pk_perf_stop){PK_PERF_ADDRESS, .id = id};
  }
  return PK_OK;
}

PK_INLINE pk_status push(walk *w, uint64_t address) {
  pk_perf_data *scanner = w->scanner;
  if (address - w->last.start >= w->last.end - w->last.start) {
    w->last = pk_maps_find(w->maps, address);
  }
  pk_perf_address key = {w->last.object != 0 ? address + w->last.bias : 0, w->last.object};
  pk_perf_cached *cached =
      &scanner->cache[(key.offset + key.offset / PK_PERF_CACHED) % PK_PERF_CACHED];
  if (cached->address.offset != key.offset || cached->address.object != key.object ||
      cached->meaning.count == 0) {
    PK_TRY(look_up(w, key, cached));
  }
  PK_TRY(PK_RESERVE(scanner->stack, scanner->stack_capacity, scanner->depth + 1));
  scanner->stack[scanner->depth++] = cached->meaning;
  return PK_OK;
}

/* All but the first of a context are return addresses. One less is within the call, which may be
 * the last thing in its function or its line. */
static pk_status walk_chain(walk *w, const pk_perf_item *item) {
  const char *chain = item->record + item->fields.chain.start;
  bool is_return = false;
  for (size_t i = 0; i < item->fields.chain.count && w->stop->reason == PK_PERF_RUNNING; i++) {
    uint64_t address = pk_perf_word(chain + i * sizeof address);
    if (address >= CONTEXT_LOWEST) {
      enter(w, address == CONTEXT_KERNEL, address == CONTEXT_USER);
      is_return = false;
    } else {
      PK_TRY(push(w, address - is_return));
      is_return = true;
    }
  }
  return PK_OK;
}

static pk_status unwind(walk *w, const pk_perf_item *item, pk_perf_ending *ending) {
  pk_perf_data *scanner = w->scanner;
  const pk_perf_sample *sample = &item->fields;
  pk_unwinder unwinder;
  pk_unwind_start(&unwinder, scanner->events[item->event - 1].layout.user_registers,
                  item->record + sample->registers.start,
                  (pk_text){item->record + sample->stack.start, sample->stack.count});
  enter(w, false, true);
  pk_step step = PK_STEPPED;
  for (bool is_return = false; step == PK_STEPPED;) {
    PK_TRY(push(w, unwinder.values[PK_RIP] - is_return));
    pk_id id = scanner->stack[scanner->depth - 1].rule;
    if (id == 0 || !sample->is_64_bit || scanner->depth > MAX_UNWOUND) {
      step = PK_CANNOT_STEP;
    } else {
      const pk_unwind_rule *rule = (const pk_unwind_rule *)scanner->rules.keys + id;
      step = pk_unwind_step(&unwinder, rule);
      is_return = rule->kind != PK_INTERRUPTED;
    }
  }
  if (step != PK_STACK_ENDED) {
    *ending = step == PK_COPY_ENDED ? PK_PERF_COPY_LIMIT : PK_PERF_NO_RULE;
  }
  return PK_OK;
}

pk_status pk_perf_data_walk(pk_perf_data *scanner, pk_perf_ending *ending, pk_perf_stop *stop) {
  const pk_perf_item *item = scanner->sample;
  pk_id process, kernel;
  PK_TRY(pk_perf_data_process(scanner, item->fields.pid, &process));
  PK_TRY(pk_perf_data_process(scanner, PK_PERF_KERNEL, &kernel));
  walk w = {scanner, stop, .user = &scanner->maps[process], .kernel = &scanner->maps[kernel]};
  int mode = pk_perf_header_of(item->record).misc & MODE_MASK;
  enter(&w, mode == MODE_KERNEL, mode == MODE_USER);
  scanner->depth = 0;
  PK_TRY(walk_chain(&w, item));
  uint32_t limit = scanner->events[item->event - 1].layout.max_stack;
  bool is_at_limit = scanner->depth == (limit != 0 ? limit : DEFAULT_MAX_STACK);
  *ending = is_at_limit ? PK_PERF_CHAIN_LIMIT : PK_PERF_WHOLE;
  bool has_user_frames = scanner->depth > 0 && w.maps == w.user;
  bool unwinds = item->fields.has_user_state && !has_user_frames;
  if (scanner->depth == 0 && !(unwinds && mode == MODE_USER)) {
    enter(&w, mode == MODE_KERNEL, mode == MODE_USER);
    PK_TRY(push(&w, item->fields.ip));
  }
  return unwinds && stop->reason == PK_PERF_RUNNING ? unwind(&w, item, ending) : PK_OK;
}
