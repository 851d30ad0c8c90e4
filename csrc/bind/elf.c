/* An ELF file, each part of which is read when first asked for. read/symbols/ has the policy.
 * This is built only where libdw is found. */
#include <stdlib.h>

#include "bind/bind.h"
#include "symbols/elf/call_frames.h"
#include "symbols/elf/scopes.h"
#include "symbols/elf/symbols.h"

static const char ELF[] = "profkit.core.Elf";

typedef struct {
  pk_elf file;
  pk_symbols symbols;
  pk_scopes scopes;
  Dwarf_CFI *eh_frame;
  pk_ranges bounds;
  bool has_bounds, has_symbols, has_scopes, has_eh_frame;
} elf_object;

static elf_object *check_elf(lua_State *L, int index) {
  elf_object *elf = pk_check_object(L, index, ELF);
  luaL_argcheck(L, elf->file.elf != NULL, index, "is closed");
  return elf;
}

static uint64_t check_address(lua_State *L) {
  return (uint64_t)luaL_checkinteger(L, 2);
}

/* (path, or nil for this process's vdso) gives the file, or nil and why not. */
static int open_elf(lua_State *L) {
  lua_settop(L, 1);
  const char *path = lua_isnil(L, 1) ? NULL : pk_check_path(L, 1);
  elf_object *elf = pk_new_object(L, ELF, sizeof *elf, 1); /* the pin is for a supplement */
  const char *problem =
      path != NULL ? pk_elf_open(&elf->file, path) : pk_elf_open_own_vdso(&elf->file);
  if (problem == NULL) {
    return 1;
  }
  pk_elf_close(&elf->file);
  luaL_pushfail(L);
  lua_pushstring(L, problem);
  return 2;
}

static void set_presence(lua_State *L, const char *field, const pk_elf *file, const char *section) {
  GElf_Shdr header;
  if (pk_elf_section(file, section, &header) != NULL) {
    lua_pushboolean(L, true);
    lua_setfield(L, -2, field);
  }
}

static void set_contents(lua_State *L, const char *field, const pk_elf *file, const char *section) {
  GElf_Shdr header;
  const Elf_Data *data = elf_getdata(pk_elf_section(file, section, &header), NULL);
  if (data != NULL && data->d_buf != NULL) {
    lua_pushlstring(L, data->d_buf, data->d_size);
    lua_setfield(L, -2, field);
  }
}

static int elf_describe(lua_State *L) {
  const pk_elf *file = &check_elf(L, 1)->file;
  lua_newtable(L);
  pk_text id = pk_elf_build_id(file);
  lua_pushlstring(L, id.bytes, id.size);
  lua_setfield(L, -2, "build_id");
  pk_set_integer(L, "inode", file->inode);
  pk_set_integer(L, "generation", file->generation);
  pk_set_integer(L, "modified", (uint64_t)file->modified);
  pk_set_integer(L, "load_base", pk_elf_load_base(file));
  pk_set_integer(L, "entry", file->header.e_entry);
  set_presence(L, "has_code", file, ".text");
  set_presence(L, "has_symbol_table", file, ".symtab");
  set_presence(L, "has_dwarf", file, ".debug_info");
  set_presence(L, "has_dwarf", file, ".zdebug_info");
  set_presence(L, "has_debug_frame", file, ".debug_frame");
  set_presence(L, "has_debug_frame", file, ".zdebug_frame");
  set_contents(L, "debug_link", file, ".gnu_debuglink");
  set_contents(L, "supplement_link", file, ".gnu_debugaltlink");
  return 1;
}

static int elf_checksum(lua_State *L) {
  size_t size = 0;
  const char *bytes = elf_rawfile(check_elf(L, 1)->file.elf, &size);
  lua_pushinteger(L, (lua_Integer)crc32_z(0, (const Bytef *)bytes, size));
  return 1;
}

/* (offset in the file) */
static int elf_address(lua_State *L) {
  uint64_t address = 0;
  bool is_loaded = pk_elf_address(&check_elf(L, 1)->file, check_address(L), &address);
  lua_pushinteger(L, (lua_Integer)address);
  return is_loaded;
}

/* (address) gives the symbol's start, name and end, or nothing. */
static int elf_symbol(lua_State *L) {
  elf_object *elf = check_elf(L, 1);
  if (!elf->has_symbols) {
    elf->has_symbols = true;
    pk_check_status(L, pk_symbols_read(&elf->symbols, &elf->file));
  }
  const pk_symbol *symbol = pk_symbols_find(&elf->symbols, check_address(L));
  if (symbol == NULL) {
    return 0;
  }
  lua_pushinteger(L, (lua_Integer)symbol->start);
  lua_pushstring(L, symbol->name);
  if (symbol->is_stub) {
    lua_pushliteral(L, "@plt");
    lua_concat(L, 2);
  }
  lua_pushinteger(L, (lua_Integer)symbol->end);
  return 3;
}

/* (address) gives the start and end of its function in the unwind tables, or nothing. */
static int elf_unwind_bounds(lua_State *L) {
  elf_object *elf = check_elf(L, 1);
  if (!elf->has_bounds) {
    elf->has_bounds = true;
    pk_check_status(L, pk_function_bounds_read(&elf->bounds, &elf->file));
  }
  pk_id item = pk_ranges_find(&elf->bounds, check_address(L));
  if (item == 0) {
    return 0;
  }
  lua_pushinteger(L, (lua_Integer)elf->bounds.items[item - 1].start);
  lua_pushinteger(L, (lua_Integer)elf->bounds.items[item - 1].end);
  return 2;
}

/* (the file that dwz moved shared information to, or nil) gives whether there is DWARF to ask. */
static int elf_read_dwarf(lua_State *L) {
  lua_settop(L, 2);
  elf_object *elf = check_elf(L, 1);
  luaL_argcheck(L, !elf->has_scopes, 1, "has been read");
  Dwarf *dwarf = pk_elf_dwarf(&elf->file);
  if (dwarf != NULL && !lua_isnil(L, 2)) {
    Dwarf *supplement = pk_elf_dwarf(&check_elf(L, 2)->file);
    dwarf_setalt(dwarf, supplement);
    dwarf = supplement != NULL ? dwarf : NULL;
    lua_setiuservalue(L, 1, 2);
  }
  elf->has_scopes = true;
  pk_check_status(L, dwarf != NULL ? pk_scopes_read(&elf->scopes, dwarf) : PK_OK);
  lua_pushboolean(L, dwarf != NULL);
  return 1;
}

static int elf_is_damaged(lua_State *L) {
  lua_pushboolean(L, check_elf(L, 1)->scopes.is_damaged);
  return 1;
}

static int push_source_line(lua_State *L, pk_source_line line) {
  lua_pushstring(L, line.directory);
  lua_pushstring(L, line.file);
  pk_push_optional(L, line.line);
  return 3;
}

/* (address) gives its innermost scope, or nil. */
static int elf_scope_at(lua_State *L) {
  pk_id scope;
  pk_check_status(L, pk_scopes_find(&check_elf(L, 1)->scopes, check_address(L), &scope));
  pk_push_optional(L, scope);
  return 1;
}

/* (address) gives its directory, file and line. */
static int elf_line_at(lua_State *L) {
  return push_source_line(L, pk_scopes_line(&check_elf(L, 1)->scopes, check_address(L)));
}

static pk_scope *check_scope(lua_State *L) {
  const pk_scopes *scopes = &check_elf(L, 1)->scopes;
  return &scopes->items[pk_check_id(L, 2, scopes->count, "a scope") - 1];
}

/* (scope) gives a key for its function; if it was inlined, then the scope and line of the call. */
static int elf_scope(lua_State *L) {
  pk_scope *scope = check_scope(L);
  lua_pushinteger(L, (lua_Integer)(uintptr_t)pk_scope_origin(scope));
  if (scope->parent == 0) {
    return 1;
  }
  lua_pushinteger(L, scope->parent);
  return 2 + push_source_line(L, pk_scope_call_site(scope));
}

/* (scope) gives its function's name, directory, file and line. */
static int elf_definition(lua_State *L) {
  pk_scope *scope = check_scope(L);
  lua_pushstring(L, pk_scope_name(scope));
  return 1 + push_source_line(L, pk_scope_definition(scope));
}

/* (address, whether from .debug_frame) gives a rule for the scanner of perf.data, or nothing. */
static int elf_unwind_rule(lua_State *L) {
  elf_object *elf = check_elf(L, 1);
  if (!elf->has_eh_frame) {
    elf->has_eh_frame = true;
    elf->eh_frame = dwarf_getcfi_elf(elf->file.elf);
  }
  Dwarf_CFI *table = lua_toboolean(L, 3) ? dwarf_getcfi(pk_elf_dwarf(&elf->file)) : elf->eh_frame;
  pk_unwind_rule rule = pk_unwind_rule_at(table, check_address(L));
  lua_pushlstring(L, (const char *)&rule, sizeof rule);
  return rule.kind != PK_NO_RULE;
}

static int elf_release(lua_State *L) {
  elf_object *elf = pk_check_object(L, 1, ELF);
  pk_symbols_free(&elf->symbols);
  free(elf->bounds.items);
  pk_scopes_free(&elf->scopes);
  (void)dwarf_cfi_end(elf->eh_frame);
  pk_elf_close(&elf->file);
  *elf = (elf_object){0};
  return 0;
}

void pk_open_elf(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"describe", elf_describe},
      {"checksum", elf_checksum},
      {"address", elf_address},
      {"symbol", elf_symbol},
      {"read_dwarf", elf_read_dwarf},
      {"is_damaged", elf_is_damaged},
      {"scope_at", elf_scope_at},
      {"line_at", elf_line_at},
      {"scope", elf_scope},
      {"definition", elf_definition},
      {"unwind_bounds", elf_unwind_bounds},
      {"unwind_rule", elf_unwind_rule},
      {NULL, NULL},
  };
  pk_define_type(L, ELF, methods, elf_release);
  lua_pushcfunction(L, open_elf);
  lua_setfield(L, -2, "open_elf");
  pk_unwind_rule outermost = {.kind = PK_OUTERMOST};
  lua_pushlstring(L, (const char *)&outermost, sizeof outermost);
  lua_setfield(L, -2, "outermost_rule");
}
