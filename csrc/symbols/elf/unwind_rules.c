#include <dwarf.h>
#include <stdlib.h>

#include "symbols/elf/call_frames.h"

enum { MAX_OPERANDS = 8, PAGE = 4096, ARM64_LINK_REGISTER = 30 };

static const pk_unwind_value UNDEFINED = {.base = PK_UNDEFINED};

/* Runs a DWARF expression on values that stand for registers, which are not known yet. */
typedef struct {
  pk_unwind_value stack[MAX_OPERANDS];
  size_t depth;
  uint64_t address;
} machine;

static void push(machine *m, pk_unwind_value value) {
  if (m->depth == MAX_OPERANDS) {
    m->stack[m->depth - 1] = UNDEFINED;
  } else {
    m->stack[m->depth++] = value;
  }
}

static pk_unwind_value pop(machine *m) {
  return m->depth > 0 ? m->stack[--m->depth] : UNDEFINED;
}

static pk_unwind_value plus(pk_unwind_value value, uint64_t amount) {
  int32_t *part = value.is_loaded ? &value.addend : &value.offset;
  return __builtin_add_overflow(*part, (int64_t)amount, part) ? UNDEFINED : value;
}

static pk_unwind_value constant(uint64_t number) {
  return plus((pk_unwind_value){.base = PK_CONSTANT}, number);
}

static bool is_constant(pk_unwind_value value) {
  return value.base == PK_CONSTANT && !value.is_loaded;
}

static pk_unwind_value loaded(pk_unwind_value address) {
  if (address.is_loaded) {
    return UNDEFINED;
  }
  address.is_loaded = true;
  return address;
}

/* The rule for the stubs of the PLT depends on the low bits of the address, which never move. */
static pk_unwind_value in_register(const machine *m, uint64_t number, uint64_t offset) {
  if (number == PK_RIP) {
    return constant(m->address % PAGE + offset);
  }
  return number < PK_RIP ? plus((pk_unwind_value){.base = (uint16_t)number}, offset) : UNDEFINED;
}

static pk_unwind_value combine(uint8_t operation, pk_unwind_value left, pk_unwind_value right) {
  uint64_t a = (uint64_t)left.offset, b = (uint64_t)right.offset;
  if (!is_constant(right)) {
    return UNDEFINED;
  }
  if (operation == DW_OP_plus || operation == DW_OP_minus) {
    return plus(left, operation == DW_OP_plus ? b : -b);
  }
  if (!is_constant(left)) {
    return UNDEFINED;
  }
  if (operation == DW_OP_shl) {
    return b < 32 ? constant(a << b) : UNDEFINED;
  }
  return constant(operation == DW_OP_and ? a & b : left.offset >= right.offset);
}

static pk_unwind_value execute(machine *m, const Dwarf_Op *op) {
  if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
    return constant(op->atom - DW_OP_lit0);
  }
  if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
    return constant(op->number);
  }
  if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
    return in_register(m, op->atom - DW_OP_breg0, op->number);
  }
  switch (op->atom) {
  case DW_OP_bregx:
    return in_register(m, op->number, op->number2);
  case DW_OP_regx:
    return in_register(m, op->number, 0);
  case DW_OP_call_frame_cfa:
    return (pk_unwind_value){.base = PK_FRAME_ADDRESS};
  case DW_OP_plus_uconst:
    return plus(pop(m), op->number);
  case DW_OP_deref:
    return loaded(pop(m));
  case DW_OP_stack_value:
    return pop(m);
  case DW_OP_plus:
  case DW_OP_minus:
  case DW_OP_and:
  case DW_OP_ge:
  case DW_OP_shl: {
    pk_unwind_value right = pop(m);
    return combine(op->atom, pop(m), right);
  }
  default:
    m->depth = 0;
    return UNDEFINED;
  }
}

static pk_unwind_value evaluate(const Dwarf_Op *ops, size_t count, uint64_t address) {
  machine m = {.address = address};
  for (size_t i = 0; i < count; i++) {
    push(&m, execute(&m, &ops[i]));
  }
  return pop(&m);
}

static pk_unwind_value saved_register(Dwarf_Frame *frame, int number, uint64_t address,
                                      uint32_t *kind) {
  Dwarf_Op room[3], *ops = NULL;
  size_t count = 0;
  if (dwarf_frame_register(frame, number, room, &ops, &count) != 0) {
    return UNDEFINED;
  }
  if (count == 0) { /* not saved: unchanged, or the return address of the first frame */
    if (number == PK_RIP) {
      *kind = PK_OUTERMOST;
    }
    return (pk_unwind_value){.base = (uint16_t)number};
  }
  bool is_value = ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx;
  pk_unwind_value value = evaluate(ops, count, address);
  return is_value ? value : loaded(value);
}

pk_unwind_rule pk_unwind_rule_at(Dwarf_CFI *table, uint64_t address) {
  pk_unwind_rule rule = {.kind = PK_NO_RULE};
  Dwarf_Frame *frame = NULL;
  if (dwarf_cfi_addrframe(table, address, &frame) != 0) {
    return rule;
  }
  Dwarf_Op room[3], *ops = NULL;
  size_t count = 0;
  bool is_signal = false;
  int returns_by = dwarf_frame_info(frame, NULL, NULL, &is_signal);
  if (returns_by == ARM64_LINK_REGISTER) {
    /* No operations, and not even room for them, is libdw's way to say "unchanged". */
    bool is_unchanged =
        dwarf_frame_register(frame, returns_by, room, &ops, &count) == 0 && ops == NULL;
    rule.kind = is_unchanged ? PK_LINKED : PK_NO_RULE;
  } else if (returns_by == PK_RIP && dwarf_frame_cfa(frame, &ops, &count) == 0) {
    rule.kind = is_signal ? PK_INTERRUPTED : PK_CALLED;
    rule.frame_address = evaluate(ops, count, address);
    for (int i = 0; i < PK_RESTORED; i++) {
      rule.restored[i] = saved_register(frame, PK_RESTORED_REGISTERS[i], address, &rule.kind);
    }
  }
  free(frame);
  return rule;
}
