/* Steps from a frame to its caller on x86-64, in the copy of the stack that a sample holds. The
 * rule for each address is worked out once, by symbols/elf/unwind_rules.c. */
#ifndef PK_UNWIND_H
#define PK_UNWIND_H

#include "core/strings.h"

/* DWARF's numbers for the registers, and then what else a value may be relative to. */
enum { PK_RBX = 3, PK_RBP = 6, PK_RSP = 7, PK_R12 = 12, PK_RIP = 16, PK_REGISTERS };
enum { PK_FRAME_ADDRESS = PK_REGISTERS, PK_CONSTANT, PK_UNDEFINED, PK_BASES };

/* The registers that a call preserves, and where it returns to. */
enum { PK_RESTORED = 7 };
extern const uint8_t PK_RESTORED_REGISTERS[PK_RESTORED];

/* base + offset; or, if it is loaded, the word at that address, plus `addend`. */
typedef struct {
  int32_t offset, addend;
  uint16_t base, is_loaded;
} pk_unwind_value;

typedef enum {
  PK_NO_RULE,
  PK_OUTERMOST,
  PK_CALLED,
  PK_INTERRUPTED, /* a signal's frame: what it returns to is not just after a call */
  PK_LINKED, /* on arm64: the return address is still in the link register; nothing more is known */
} pk_frame_kind;

/* Has no padding, so can be a table's key. */
typedef struct {
  uint32_t kind;
  pk_unwind_value frame_address, restored[PK_RESTORED];
} pk_unwind_rule;

/* For code that keeps frame pointers, as that of JIT compilers does. */
extern const pk_unwind_rule PK_FRAME_POINTER_RULE;

typedef struct {
  uint64_t values[PK_BASES];
  uint32_t known; /* a bit for each */
  pk_text stack;
  uint64_t stack_address;
} pk_unwinder;

typedef enum { PK_STEPPED, PK_STACK_ENDED, PK_COPY_ENDED, PK_CANNOT_STEP } pk_step;

/* `registers` has a word for each bit of `mask`, in perf's numbering. */
void pk_unwind_start(pk_unwinder *unwinder, uint64_t mask, const char *registers, pk_text stack);
pk_step pk_unwind_step(pk_unwinder *unwinder, const pk_unwind_rule *rule);

#endif
