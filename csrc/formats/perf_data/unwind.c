#include "symbols/unwind.h"

#include "formats/perf_data/records.h"

enum { WORD = 8, RED_ZONE = 128 };

const uint8_t PK_RESTORED_REGISTERS[PK_RESTORED] = {PK_RIP,     PK_RBP,     PK_RBX,    PK_R12,
                                                    PK_R12 + 1, PK_R12 + 2, PK_R12 + 3};

const pk_unwind_rule PK_FRAME_POINTER_RULE = {
    .kind = PK_CALLED,
    .frame_address = {.base = PK_RBP, .offset = 2 * WORD},
    .restored = {{.base = PK_FRAME_ADDRESS, .offset = -WORD, .is_loaded = true},
                 {.base = PK_FRAME_ADDRESS, .offset = -2 * WORD, .is_loaded = true},
                 {.base = PK_UNDEFINED},
                 {.base = PK_UNDEFINED},
                 {.base = PK_UNDEFINED},
                 {.base = PK_UNDEFINED},
                 {.base = PK_UNDEFINED}},
};

void pk_unwind_start(pk_unwinder *unwinder, uint64_t mask, const char *registers, pk_text stack) {
  /* perf's order: ax bx cx dx si di bp sp ip, flags and six segments, r8 to r15. */
  static const int8_t dwarf_numbers[] = {0,  3,  2,  1,  4, 5, 6,  7,  16, -1, -1, -1,
                                         -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15};
  *unwinder = (pk_unwinder){.known = 1U << PK_CONSTANT, .stack = stack};
  for (size_t i = 0; i < sizeof dwarf_numbers; i++) {
    if (mask >> i & 1) {
      if (dwarf_numbers[i] >= 0) {
        unwinder->values[dwarf_numbers[i]] = pk_perf_word(registers);
        unwinder->known |= 1U << dwarf_numbers[i];
      }
      registers += WORD;
    }
  }
  unwinder->stack_address = unwinder->values[PK_RSP];
}

typedef enum { KNOWN, UNKNOWN, JUST_POPPED, BEYOND_COPY } outcome;

static inline outcome evaluate(const pk_unwinder *unwinder, pk_unwind_value value,
                               uint64_t *result) {
  if ((unwinder->known >> value.base & 1) == 0) {
    return UNKNOWN;
  }
  *result = unwinder->values[value.base] + (uint64_t)value.offset;
  if (!value.is_loaded) {
    return KNOWN;
  }
  if (*result < unwinder->stack_address) {
    return unwinder->stack_address - *result <= RED_ZONE ? JUST_POPPED : UNKNOWN;
  }
  uint64_t at = *result - unwinder->stack_address;
  if (unwinder->stack.size < WORD || at > unwinder->stack.size - WORD) {
    return BEYOND_COPY;
  }
  *result = pk_perf_word(unwinder->stack.bytes + at) + (uint64_t)value.addend;
  return KNOWN;
}

static pk_step failure(outcome why) {
  return why == BEYOND_COPY ? PK_COPY_ENDED : PK_CANNOT_STEP;
}

pk_step pk_unwind_step(pk_unwinder *unwinder, const pk_unwind_rule *rule) {
  if (rule->kind != PK_CALLED && rule->kind != PK_INTERRUPTED) {
    return rule->kind == PK_OUTERMOST ? PK_STACK_ENDED : PK_CANNOT_STEP;
  }
  uint64_t *values = unwinder->values, frame_address = 0, restored[PK_RESTORED] = {0};
  outcome found = evaluate(unwinder, rule->frame_address, &frame_address);
  if (found != KNOWN) {
    return failure(found);
  }
  values[PK_FRAME_ADDRESS] = frame_address;
  unwinder->known |= 1U << PK_FRAME_ADDRESS;
  uint32_t known = 1U << PK_CONSTANT | 1U << PK_RSP;
  for (int i = 0; i < PK_RESTORED; i++) {
    int number = PK_RESTORED_REGISTERS[i];
    found = evaluate(unwinder, rule->restored[i], &restored[i]);
    if (found == KNOWN) {
      known |= 1U << number;
    } else if (number == PK_RIP) {
      return failure(found);
    } else if (found == JUST_POPPED) { /* compilers leave an epilogue's rules as they were */
      restored[i] = values[number];
      known |= unwinder->known & 1U << number;
    }
  }
  /* Each step must get somewhere. Only vfork keeps its return address off the stack. */
  bool is_innermost = values[PK_RSP] == unwinder->stack_address;
  if (frame_address < values[PK_RSP] ||
      (frame_address == values[PK_RSP] && (!is_innermost || restored[0] == values[PK_RIP]))) {
    return PK_CANNOT_STEP;
  }
  for (int i = 0; i < PK_RESTORED; i++) {
    values[PK_RESTORED_REGISTERS[i]] = restored[i];
  }
  values[PK_RSP] = frame_address;
  unwinder->known = known;
  return values[PK_RIP] == 0 ? PK_STACK_ENDED : PK_STEPPED;
}
