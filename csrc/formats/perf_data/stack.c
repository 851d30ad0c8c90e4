/* Finds the addresses of a sample's stack: those in the kernel's call chain, then those that
 * unwinding finds in the copy of the program's stack. */
#include "formats/perf_data/reader.h"

/* In a chain, these mark whose addresses follow. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_LOWEST ((uint64_t)-4095)

enum { MODE_MASK = 7, MODE_KERNEL = 1, MODE_USER = 2 };
enum { DEFAULT_MAX_STACK = 127, MAX_UNWOUND = 16384 };
enum { ARM64_LINK_REGISTER = 30 };

static const pk_maps NOTHING_MAPPED; /* a guest's or a hypervisor's */
static const pk_unwind_rule NO_RULE = {.kind = PK_NO_RULE};

typedef struct {
  pk_perf_data *scanner;
  const pk_perf_item *item;
  const pk_perf_layout *layout;
  pk_perf_stop *stop;
  const pk_maps *user, *kernel, *maps;
  pk_mapping last;           /* in `maps` */
  uint64_t innermost;        /* the first address */
  size_t chain_depth;        /* how many addresses the chain has */
  size_t kernel_depth;       /* how many of those are the kernel's */
  pk_perf_address outermost; /* of the program's own code in the chain */
} walk;

static bool is_running(const walk *w) {
  return w->stop->reason == PK_PERF_RUNNING;
}

static void enter(walk *w, bool is_kernel, bool is_user) {
  w->maps = is_user ? w->user : &NOTHING_MAPPED;
  w->maps = is_kernel ? w->kernel : w->maps;
  w->last = (pk_mapping){0};
}

static void enter_sampled_mode(walk *w) {
  int mode = pk_perf_header_of(w->item->record).misc & MODE_MASK;
  enter(w, mode == MODE_KERNEL, mode == MODE_USER);
}

PK_INLINE pk_perf_address locate(walk *w, uint64_t address) {
  if (address - w->last.start >= w->last.end - w->last.start) {
    w->last = pk_maps_find(w->maps, address);
  }
  return (pk_perf_address){w->last.object != 0 ? address + w->last.bias : 0, w->last.object};
}

static pk_status look_up(walk *w, pk_perf_address address, bool needs_rule,
                         pk_perf_cached *cached) {
  pk_perf_data *scanner = w->scanner;
  size_t known = scanner->addresses.count;
  pk_id id;
  PK_TRY(PK_RESERVE(scanner->meanings, scanner->meaning_capacity, known + 2));
  scanner->meanings[known + 1] = (pk_perf_meaning){0};
  PK_TRY(pk_table_intern(&scanner->addresses, &address, sizeof address, &id));
  *cached = (pk_perf_cached){address, scanner->meanings[id]};
  if (cached->meaning.count == 0) {
    *w->stop = (pk_perf_stop){PK_PERF_ADDRESS, .id = id};
  } else if (needs_rule && cached->meaning.rule == 0) {
    *w->stop = (pk_perf_stop){PK_PERF_RULE, .id = id};
  }
  return PK_OK;
}

PK_INLINE pk_status find_meaning(walk *w, pk_perf_address key, bool needs_rule,
                                 pk_perf_meaning *meaning) {
  pk_perf_cached *cached =
      &w->scanner->cache[(key.offset + key.offset / PK_PERF_CACHED) % PK_PERF_CACHED];
  if (cached->address.offset != key.offset || cached->address.object != key.object ||
      cached->meaning.count == 0 || (needs_rule && cached->meaning.rule == 0)) {
    PK_TRY(look_up(w, key, needs_rule, cached));
  }
  *meaning = cached->meaning;
  return PK_OK;
}

PK_INLINE pk_status push(walk *w, pk_perf_address address) {
  pk_perf_data *scanner = w->scanner;
  PK_TRY(PK_RESERVE(scanner->stack, scanner->stack_capacity, scanner->depth + 1));
  if (scanner->depth == 0) {
    scanner->leaf = address;
  }
  return find_meaning(w, address, false, &scanner->stack[scanner->depth++]);
}

static const pk_unwind_rule *rule_of(const walk *w, pk_perf_meaning meaning) {
  return meaning.rule != 0 ? (const pk_unwind_rule *)w->scanner->rules.keys + meaning.rule
                           : &NO_RULE;
}

/* Chains need the rules of few addresses, so Lua is asked for those only now. */
static pk_status find_rule(walk *w, pk_perf_address address, const pk_unwind_rule **rule) {
  pk_perf_meaning meaning = {0};
  if (address.object != 0 && is_running(w)) {
    PK_TRY(find_meaning(w, address, true, &meaning));
  }
  *rule = rule_of(w, meaning);
  return PK_OK;
}

/* On arm64, a function that has not saved its return address has its caller in no frame record. */
static pk_status push_link_register(walk *w, pk_perf_address leaf, uint64_t next_in_chain) {
  uint64_t bit = (uint64_t)1 << ARM64_LINK_REGISTER, mask = w->layout->user_registers;
  if ((mask & bit) == 0 || w->item->fields.registers.count == 0) {
    return PK_OK;
  }
  const char *registers = w->item->record + w->item->fields.registers.start;
  uint64_t link =
      pk_perf_word(registers + sizeof link * (size_t)__builtin_popcountll(mask & (bit - 1)));
  const pk_unwind_rule *rule;
  PK_TRY(find_rule(w, leaf, &rule));
  pk_perf_address caller = locate(w, link - 1);
  bool is_missing = rule->kind == PK_LINKED && link != next_in_chain && caller.object != 0;
  return is_missing ? push(w, caller) : PK_OK;
}

PK_INLINE void track_outermost(walk *w, pk_perf_address address, bool is_return) {
  pk_perf_role role = w->scanner->stack[w->scanner->depth - 1].role;
  if (address.object != 0 && role != (is_return ? PK_PERF_STARTER : PK_PERF_MAIN)) {
    w->outermost = address;
  }
}

/* All but the first of a context are return addresses. One less is within the call, which may be
 * the last thing in its function or its line. */
static pk_status walk_chain(walk *w) {
  const char *at = w->item->record + w->item->fields.chain.start;
  const char *end = at + w->item->fields.chain.count * sizeof(uint64_t);
  for (bool is_return = false; at < end && is_running(w);) {
    uint64_t address = pk_perf_word(at);
    at += sizeof address;
    if (address >= CONTEXT_LOWEST) {
      enter(w, address == CONTEXT_KERNEL, address == CONTEXT_USER);
      is_return = false;
      continue;
    }
    w->innermost = w->chain_depth++ == 0 ? address : w->innermost;
    pk_perf_address located = locate(w, address - is_return);
    PK_TRY(push(w, located));
    if (w->maps == w->user) {
      track_outermost(w, located, is_return);
      PK_TRY(is_return ? PK_OK : push_link_register(w, located, at < end ? pk_perf_word(at) : 0));
    } else {
      w->kernel_depth = w->scanner->depth;
    }
    is_return = true;
  }
  return PK_OK;
}

/* The kernel follows frame pointers whether or not the code keeps them. If the program's outermost
 * function does not, the chain has stopped short, or has jumped over its callers. */
static pk_status judge_chain(walk *w, pk_perf_ending *ending) {
  const pk_unwind_rule *rule;
  PK_TRY(find_rule(w, w->outermost, &rule));
  uint32_t limit = w->layout->max_stack != 0 ? w->layout->max_stack : DEFAULT_MAX_STACK;
  if (rule->kind == PK_CALLED && rule->frame_address.base == PK_RSP) {
    *ending = PK_PERF_NO_FRAME_POINTER;
  } else {
    *ending = w->chain_depth == limit ? PK_PERF_CHAIN_LIMIT : PK_PERF_WHOLE;
  }
  return PK_OK;
}

static pk_status unwind(walk *w, pk_perf_ending *ending) {
  pk_perf_data *scanner = w->scanner;
  const pk_perf_sample *sample = &w->item->fields;
  pk_unwinder unwinder;
  pk_unwind_start(&unwinder, w->layout->user_registers, w->item->record + sample->registers.start,
                  (pk_text){w->item->record + sample->stack.start, sample->stack.count});
  w->innermost = scanner->depth == 0 ? unwinder.values[PK_RIP] : w->innermost;
  enter(w, false, true);
  pk_step step = PK_STEPPED;
  for (bool is_return = false; step == PK_STEPPED;) {
    PK_TRY(push(w, locate(w, unwinder.values[PK_RIP] - is_return)));
    const pk_unwind_rule *rule = rule_of(w, scanner->stack[scanner->depth - 1]);
    bool can_step = sample->is_64_bit && scanner->depth <= MAX_UNWOUND;
    step = can_step ? pk_unwind_step(&unwinder, rule) : PK_CANNOT_STEP;
    is_return = rule->kind != PK_INTERRUPTED;
  }
  if (step != PK_STACK_ENDED) {
    *ending = step == PK_COPY_ENDED ? PK_PERF_COPY_LIMIT : PK_PERF_NO_RULE;
  }
  return PK_OK;
}

/* Self cost belongs to the sample's own address. A precise event's stack is from a moment later:
 * in the same function, in one that it has called, or in the one that it has returned to. */
static pk_status put_leaf(walk *w, const pk_profile *profile) {
  pk_perf_data *scanner = w->scanner;
  enter_sampled_mode(w);
  scanner->leaf = locate(w, w->item->fields.ip);
  PK_TRY(push(w, scanner->leaf));
  if (!is_running(w)) {
    return PK_OK;
  }
  pk_perf_meaning *stack = scanner->stack, leaf = stack[--scanner->depth];
  pk_id function = pk_frame_function(profile, leaf.outermost);
  size_t first = w->maps == w->user ? w->kernel_depth : 0, dropped = first;
  for (size_t i = first; i < first + 2 && i < scanner->depth && dropped == first; i++) {
    dropped = pk_frame_function(profile, stack[i].outermost) == function ? i + 1 : first;
  }
  memmove(stack + 1, stack + dropped, (scanner->depth - dropped) * sizeof *stack);
  stack[0] = leaf;
  scanner->depth = scanner->depth - dropped + 1;
  return PK_OK;
}

pk_status pk_perf_data_walk(pk_perf_data *scanner, const pk_profile *profile,
                            pk_perf_ending *ending, pk_perf_stop *stop) {
  const pk_perf_item *item = scanner->sample;
  pk_id process, kernel;
  PK_TRY(pk_perf_data_process(scanner, item->fields.pid, &process));
  PK_TRY(pk_perf_data_process(scanner, PK_PERF_KERNEL, &kernel));
  walk w = {scanner,
            item,
            &scanner->events[item->event - 1].layout,
            stop,
            .user = &scanner->maps[process],
            .kernel = &scanner->maps[kernel]};
  enter_sampled_mode(&w);
  scanner->depth = 0;
  PK_TRY(walk_chain(&w));
  PK_TRY(judge_chain(&w, ending));
  if (item->fields.has_user_state && scanner->depth == w.kernel_depth && is_running(&w)) {
    PK_TRY(unwind(&w, ending));
  }
  uint64_t ip = item->fields.ip;
  bool lacks_leaf = scanner->depth == 0 || (ip != 0 && ip != w.innermost);
  return lacks_leaf && is_running(&w) ? put_leaf(&w, profile) : PK_OK;
}
