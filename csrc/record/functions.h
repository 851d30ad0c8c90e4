/* The functions that a recording has seen, and what is needed to name them afterwards.
 *
 * A running function is known by the address of its code. Prototypes with the same source, lines
 * and bytecode are one function, so a chunk may be loaded any number of times. No Lua value is kept
 * alive. */
#ifndef PK_FUNCTIONS_H
#define PK_FUNCTIONS_H

#include "core/strings.h"
#include "core/table.h"
#include "record/addresses.h"
#include "record/layout.h"

typedef struct {
  uint64_t code; /* a hash of the bytecode, or a C function's address */
  pk_id source, parameters;
  int32_t first_line, last_line; /* -1 for a C function, 0 for a main chunk */
} pk_definition;

/* Starts zeroed. */
typedef struct {
  pk_table definitions;
  pk_strings strings;
  pk_id_map called_as; /* by function: the first name that a caller had for it */
  pk_addresses by_address;
} pk_functions;

enum { PK_DUMP_ALLOCATES = LUA_VERSION_NUM >= 505 };

/* The function of a call in progress. It never raises, and allocates some of Lua's memory only if
 * PK_DUMP_ALLOCATES. */
pk_status pk_functions_identify(pk_functions *functions, lua_State *L, lua_Debug *call, pk_id *id);

/* Notes what this call calls its function, unless a name is known. */
pk_status pk_functions_note_name(pk_functions *functions, lua_State *L, lua_Debug *call, pk_id id);

static inline pk_definition pk_definition_at(const pk_functions *functions, pk_id id) {
  return ((const pk_definition *)functions->definitions.keys)[id];
}

size_t pk_functions_bytes(const pk_functions *functions);
void pk_functions_free(pk_functions *functions);

#endif
