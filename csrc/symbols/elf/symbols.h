/* The functions in an ELF file's symbol table, and its stubs for calls to other libraries. */
#ifndef PK_ELF_SYMBOLS_H
#define PK_ELF_SYMBOLS_H

#include "symbols/elf/file.h"
#include "symbols/ranges.h"

typedef struct {
  const char *name; /* the file's; for a stub, that of its target */
  uint64_t start, size, section_end;
  uint8_t binding;
  bool is_stub;
  uint32_t order; /* in the file */
  uint64_t end;
} pk_symbol;

/* Starts zeroed. */
typedef struct {
  pk_symbol *items;
  size_t count, capacity;
  pk_ranges ranges;
} pk_symbols;

pk_status pk_symbols_read(pk_symbols *symbols, const pk_elf *file);

/* NULL if there is none. */
const pk_symbol *pk_symbols_find(const pk_symbols *symbols, uint64_t address);
void pk_symbols_free(pk_symbols *symbols);

#endif
