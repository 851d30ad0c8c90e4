/* Reduces the call frame information for an x86-64 address to a rule that is quick to apply.
 * Of an arm64 address, it tells only whether the return address is in the link register. */
#ifndef PK_ELF_UNWIND_RULES_H
#define PK_ELF_UNWIND_RULES_H

#include "symbols/elf/file.h"
#include "symbols/unwind.h"

/* Its kind is PK_NO_RULE if there is none, or `table` is NULL. */
pk_unwind_rule pk_unwind_rule_at(Dwarf_CFI *table, uint64_t address);

#endif
