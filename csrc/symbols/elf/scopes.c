#include "symbols/elf/scopes.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MAX_NESTING = 1000 };

/* Linkers move the code that they discard to address 0 or 1. */
static pk_status add_ranges(pk_ranges *ranges, Dwarf_Die *die, size_t item) {
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
    PK_TRY(start > 1 ? pk_ranges_add(ranges, start, end, (pk_id)item) : PK_OK);
  }
  return PK_OK;
}

pk_status pk_scopes_read(pk_scopes *scopes, Dwarf *dwarf) {
  Dwarf_CU *unit = NULL;
  Dwarf_Die die;
  int result;
  /* Asking for the split half of a unit would make libdw open whatever file the unit names. */
  while ((result = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) == 0) {
    if (die.addr != NULL) {
      PK_TRY(PK_RESERVE(scopes->units, scopes->unit_capacity, scopes->unit_count + 1));
      scopes->units[scopes->unit_count++] = (pk_compilation_unit){.die = die};
      PK_TRY(add_ranges(&scopes->unit_ranges, &die, scopes->unit_count));
    }
  }
  scopes->is_damaged = result < 0;
  pk_ranges_sort(&scopes->unit_ranges);
  return PK_OK;
}

static bool may_hold_code(int tag) {
  switch (tag) {
  case DW_TAG_subprogram:
  case DW_TAG_inlined_subroutine:
  case DW_TAG_lexical_block:
  case DW_TAG_try_block:
  case DW_TAG_catch_block:
  case DW_TAG_namespace:
  case DW_TAG_module:
  case DW_TAG_class_type:
  case DW_TAG_structure_type:
  case DW_TAG_union_type:
  case DW_TAG_enumeration_type:
    return true;
  default:
    return false;
  }
}

/* Scopes are numbered from the outside in, so the innermost at an address has the highest id. */
/* NOLINTNEXTLINE(misc-no-recursion): its depth is capped */
static pk_status add_children(pk_scopes *scopes, pk_ranges *ranges, Dwarf_Die *of, pk_id parent,
                              int depth) {
  Dwarf_Die die;
  int result = depth < MAX_NESTING ? dwarf_child(of, &die) : -1;
  for (; result == 0; result = dwarf_siblingof(&die, &die)) {
    int tag = dwarf_tag(&die);
    pk_id scope = parent;
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
      size_t known = ranges->count;
      PK_TRY(PK_RESERVE(scopes->items, scopes->capacity, scopes->count + 1));
      PK_TRY(add_ranges(ranges, &die, scopes->count + 1));
      if (ranges->count > known) {
        scopes->items[scopes->count++] = (pk_scope){die, tag == DW_TAG_subprogram ? 0 : parent};
        scope = (pk_id)scopes->count;
      } else if (tag == DW_TAG_subprogram) {
        scope = 0;
      }
    }
    PK_TRY(may_hold_code(tag) ? add_children(scopes, ranges, &die, scope, depth + 1) : PK_OK);
  }
  scopes->is_damaged |= result < 0;
  return PK_OK;
}

static const char *directory_of(Dwarf_Die *unit) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
}

pk_status pk_scopes_find(pk_scopes *scopes, uint64_t address, pk_id *scope) {
  *scope = 0;
  pk_id id = pk_ranges_find(&scopes->unit_ranges, address);
  if (id == 0) {
    return PK_OK;
  }
  pk_compilation_unit *unit = &scopes->units[id - 1];
  if (!unit->is_indexed) {
    unit->is_indexed = true;
    PK_TRY(add_children(scopes, &unit->ranges, &unit->die, 0, 0));
    pk_ranges_sort(&unit->ranges);
  }
  *scope = pk_ranges_find(&unit->ranges, address);
  return PK_OK;
}

pk_source_line pk_scopes_line(pk_scopes *scopes, uint64_t address) {
  pk_id id = pk_ranges_find(&scopes->unit_ranges, address);
  Dwarf_Die *unit = id != 0 ? &scopes->units[id - 1].die : NULL;
  Dwarf_Line *row = dwarf_getsrc_die(unit, address);
  int number = 0;
  if (dwarf_lineno(row, &number) != 0 || number <= 0) {
    return (pk_source_line){0};
  }
  return (pk_source_line){directory_of(unit), dwarf_linesrc(row, NULL, NULL), (uint32_t)number};
}

void pk_scopes_free(pk_scopes *scopes) {
  for (size_t i = 0; i < scopes->unit_count; i++) {
    free(scopes->units[i].ranges.items);
  }
  free(scopes->units);
  free(scopes->unit_ranges.items);
  free(scopes->items);
  *scopes = (pk_scopes){0};
}

const void *pk_scope_origin(pk_scope *scope) {
  Dwarf_Attribute attribute;
  Dwarf_Die origin;
  bool is_copy =
      dwarf_formref_die(dwarf_attr(&scope->die, DW_AT_abstract_origin, &attribute), &origin);
  return is_copy ? origin.addr : scope->die.addr;
}

const char *pk_scope_name(pk_scope *scope) {
  static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
  const char *name = NULL;
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds && name == NULL; i++) {
    Dwarf_Attribute attribute;
    name = dwarf_formstring(dwarf_attr_integrate(&scope->die, kinds[i], &attribute));
  }
  return name;
}

/* A file is a number in the table of the unit that has the attribute, which may be another.
 * dwarf_decl_file takes 0 for none, but from DWARF 5 on it is the unit's own file. */
static pk_source_line source_line(Dwarf_Die *die, unsigned file_kind, unsigned line_kind) {
  Dwarf_Attribute attribute;
  Dwarf_Word line = 0, file = 0;
  Dwarf_Die unit;
  Dwarf_Half version = 0;
  Dwarf_Files *files = NULL;
  (void)dwarf_formudata(dwarf_attr_integrate(die, line_kind, &attribute), &line);
  if (dwarf_formudata(dwarf_attr_integrate(die, file_kind, &attribute), &file) != 0 ||
      dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) == NULL ||
      (file == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0) {
    return (pk_source_line){0};
  }
  return (pk_source_line){directory_of(&unit), dwarf_filesrc(files, file, NULL, NULL),
                          (uint32_t)line};
}

pk_source_line pk_scope_definition(pk_scope *scope) {
  return source_line(&scope->die, DW_AT_decl_file, DW_AT_decl_line);
}

pk_source_line pk_scope_call_site(pk_scope *scope) {
  return source_line(&scope->die, DW_AT_call_file, DW_AT_call_line);
}
