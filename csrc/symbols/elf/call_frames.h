/* Reads call frame information: the unwind tables, such as .eh_frame, which stripping leaves. */
#ifndef PK_ELF_CALL_FRAMES_H
#define PK_ELF_CALL_FRAMES_H

#include "symbols/elf/file.h"
#include "symbols/ranges.h"
#include "symbols/unwind.h"

/* Adds a range for each function in .eh_frame. A range's item is its place among them, from 1. */
pk_status pk_function_bounds_read(pk_ranges *bounds, const pk_elf *file);

/* Reduces the information for an x86-64 address to a rule that is quick to apply. Of an arm64
 * address, it tells only whether the return address is in the link register. Its kind is PK_NO_RULE
 * if there is none, or `table` is NULL. */
pk_unwind_rule pk_unwind_rule_at(Dwarf_CFI *table, uint64_t address);

#endif
