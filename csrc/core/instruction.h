/* The string that stands for an instruction: a prefix that tells which file it is in, and then its
 * address. model/instructions.lua makes the prefixes, and reads the strings. */
#ifndef PK_INSTRUCTION_H
#define PK_INSTRUCTION_H

#include "core/profile.h"

/* `prefix` is a string of the profile. Gives 0 if that is 0, or if instructions are not kept. */
pk_status pk_add_instruction(pk_profile *profile, pk_id prefix, uint64_t address, pk_id *id);

/* Whether a string of the profile has that form. One from a saved file, or from Lua, need not. */
bool pk_is_instruction(const pk_profile *profile, pk_id string);

/* For formats that have no instructions: whether two samples differ in nothing else. */
bool pk_is_same_but_for_instruction(const pk_profile *profile, pk_id sample, pk_id other);

/* Moves each in a list of all the samples up to the first that is the same in that way. */
pk_status pk_gather_instructions(const pk_profile *profile, pk_id *samples, pk_pool *scratch);

#endif
