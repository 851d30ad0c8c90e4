/* The functions, inlined or not, and the source lines that DWARF gives for an address.
 *
 * libdw's own searches are too slow (dwarf_getscopes), or need a table that Clang does not write
 * (dwarf_addrdie). So the units are indexed here, and each unit's scopes when it is first used. */
#ifndef PK_ELF_SCOPES_H
#define PK_ELF_SCOPES_H

#include "symbols/elf/file.h"
#include "symbols/ranges.h"

/* A function's code, or a copy that was inlined in the scope `parent`. */
typedef struct {
  Dwarf_Die die;
  pk_id parent;
} pk_scope;

typedef struct {
  Dwarf_Die die;
  bool is_indexed;
  pk_ranges ranges; /* of its scopes */
} pk_compilation_unit;

/* Starts zeroed. Ids count from 1. */
typedef struct {
  pk_compilation_unit *units;
  size_t unit_count, unit_capacity;
  pk_ranges unit_ranges;
  pk_scope *items;
  size_t count, capacity;
  bool is_damaged;
} pk_scopes;

/* The file is NULL if unknown. If it is relative, it is so to `directory`, which may be NULL too.
 */
typedef struct {
  const char *directory, *file;
  uint32_t line;
} pk_source_line;

pk_status pk_scopes_read(pk_scopes *scopes, Dwarf *dwarf);

/* The innermost scope at an address, or 0. */
pk_status pk_scopes_find(pk_scopes *scopes, uint64_t address, pk_id *scope);
pk_source_line pk_scopes_line(pk_scopes *scopes, uint64_t address);
void pk_scopes_free(pk_scopes *scopes);

/* Equal for the copies of one function within a unit. */
const void *pk_scope_origin(pk_scope *scope);

/* Mangled, where there is such a name. May be NULL. */
const char *pk_scope_name(pk_scope *scope);
pk_source_line pk_scope_definition(pk_scope *scope);
pk_source_line pk_scope_call_site(pk_scope *scope);

#endif
