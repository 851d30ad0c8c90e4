/* Symbols that are listed as text: the kernel's kallsyms, and the maps that JIT compilers write. */
#ifndef PK_SYMBOL_LIST_H
#define PK_SYMBOL_LIST_H

#include "scan/buffer.h"
#include "scan/input.h"
#include "symbols/ranges.h"

typedef enum {
  PK_KALLSYMS, /* "ADDRESS TYPE NAME": a symbol ends where the next starts */
  PK_JIT_MAP,  /* "ADDRESS SIZE NAME": later code replaces earlier */
} pk_list_format;

/* Starts zeroed. A range's item is one more than where its name starts in `names`. */
typedef struct {
  pk_ranges ranges;
  pk_buffer names;
} pk_symbol_list;

/* Lines that do not fit are skipped: a map may still be being written. */
pk_status pk_symbol_list_read(pk_symbol_list *list, pk_input *input, pk_list_format format);

/* NULL if there is none. */
const char *pk_symbol_list_name(const pk_symbol_list *list, uint64_t address);

/* 0 if there is none. */
uint64_t pk_symbol_list_address(const pk_symbol_list *list, const char *name);
void pk_symbol_list_free(pk_symbol_list *list);

#endif
