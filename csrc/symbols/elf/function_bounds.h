/* Where functions start and end, according to .eh_frame, which stripping leaves in a file. */
#ifndef PK_ELF_FUNCTION_BOUNDS_H
#define PK_ELF_FUNCTION_BOUNDS_H

#include "symbols/elf/file.h"
#include "symbols/ranges.h"

/* Adds a range for each entry that can be read. A range's item is its place among them, from 1. */
pk_status pk_function_bounds_read(pk_ranges *bounds, const pk_elf *file);

#endif
