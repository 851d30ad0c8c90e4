#include "symbols/elf/symbols.h"

#include <stdlib.h>

static pk_status add(pk_symbols *symbols, pk_symbol symbol) {
  PK_TRY(PK_RESERVE(symbols->items, symbols->capacity, symbols->count + 1));
  symbol.order = (uint32_t)symbols->count;
  symbols->items[symbols->count++] = symbol;
  return PK_OK;
}

static pk_status add_table(pk_symbols *symbols, const pk_elf *file, const char *table) {
  GElf_Shdr header, home;
  Elf_Data *data = elf_getdata(pk_elf_section(file, table, &header), NULL);
  GElf_Sym entry;
  for (int i = 0; gelf_getsym(data, i, &entry) != NULL; i++) {
    int type = GELF_ST_TYPE(entry.st_info);
    const char *name = elf_strptr(file->elf, header.sh_link, entry.st_name);
    bool is_code = (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
                   gelf_getshdr(elf_getscn(file->elf, entry.st_shndx), &home) != NULL &&
                   (home.sh_flags & SHF_EXECINSTR) != 0;
    /* On Arm, "$x" and the like mark kinds of code, and an odd address is Thumb's. */
    if (is_code && name != NULL && name[0] != '\0' && (name[0] != '$' || type != STT_NOTYPE)) {
      uint64_t start = entry.st_value - (file->header.e_machine == EM_ARM ? entry.st_value % 2 : 0);
      PK_TRY(add(symbols, (pk_symbol){name, start, entry.st_size, home.sh_addr + home.sh_size,
                                      .binding = GELF_ST_BIND(entry.st_info)}));
    }
  }
  return PK_OK;
}

/* Indexes the slots that the loader fills, by address. An item is one more than a dynamic symbol.
 */
static pk_status index_slots(pk_ranges *slots, const pk_elf *file, const char *table) {
  GElf_Shdr header;
  Elf_Data *data = elf_getdata(pk_elf_section(file, table, &header), NULL);
  GElf_Rela entry;
  for (int i = 0; gelf_getrela(data, i, &entry) != NULL; i++) {
    uint64_t type = GELF_R_TYPE(entry.r_info);
    if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE) {
      pk_id item = (pk_id)GELF_R_SYM(entry.r_info) + 1;
      PK_TRY(pk_ranges_add(slots, entry.r_offset, entry.r_offset + 1, item));
    }
  }
  return PK_OK;
}

/* The slot that an x86-64 stub jumps through, with `jmp *slot(%rip)`; or 0. */
static uint64_t slot_of_stub(const char *code, size_t size, uint64_t address) {
  enum { JUMP_SIZE = 6 };
  for (size_t at = 0; at + JUMP_SIZE <= size; at++) {
    if (memcmp(code + at, "\xff\x25", 2) == 0) {
      int32_t distance;
      memcpy(&distance, code + at + 2, sizeof distance);
      return address + at + JUMP_SIZE + (uint64_t)distance;
    }
  }
  return 0;
}

static pk_status add_stubs_in(pk_symbols *symbols, const pk_elf *file, const pk_ranges *slots,
                              const char *section) {
  GElf_Shdr header, names;
  const Elf_Data *code = elf_getdata(pk_elf_section(file, section, &header), NULL);
  Elf_Data *targets = elf_getdata(pk_elf_section(file, ".dynsym", &names), NULL);
  if (code == NULL || code->d_buf == NULL) {
    return PK_OK;
  }
  size_t size = header.sh_entsize == 8 ? 8 : 16;
  for (size_t at = 0; at + size <= code->d_size; at += size) {
    uint64_t start = header.sh_addr + at;
    pk_id item = pk_ranges_find(slots, slot_of_stub((const char *)code->d_buf + at, size, start));
    GElf_Sym target;
    if (item != 0 && gelf_getsym(targets, (int)(item - 1), &target) != NULL) {
      const char *name = elf_strptr(file->elf, names.sh_link, target.st_name);
      PK_TRY(add(symbols, (pk_symbol){name != NULL ? name : "", start, size, .is_stub = true}));
    }
  }
  return PK_OK;
}

static pk_status add_stubs(pk_symbols *symbols, const pk_elf *file, pk_ranges *slots) {
  PK_TRY(index_slots(slots, file, ".rela.plt"));
  PK_TRY(index_slots(slots, file, ".rela.dyn"));
  pk_ranges_sort(slots);
  PK_TRY(add_stubs_in(symbols, file, slots, ".plt"));
  PK_TRY(add_stubs_in(symbols, file, slots, ".plt.sec"));
  return add_stubs_in(symbols, file, slots, ".plt.got");
}

static int compare(uint64_t a, uint64_t b) {
  return (a > b) - (a < b);
}

/* By address. Of aliases, the one that perf would show comes last. */
static int compare_symbols(const void *left, const void *right) {
  const pk_symbol *a = left, *b = right;
  if (a->start != b->start) {
    return compare(a->start, b->start);
  }
  int preferences[] = {
      compare(a->size > 0, b->size > 0),
      compare(a->binding != STB_WEAK, b->binding != STB_WEAK),
      compare(a->binding == STB_GLOBAL, b->binding == STB_GLOBAL),
      compare(strspn(b->name, "_"), strspn(a->name, "_")),
      compare(strlen(a->name), strlen(b->name)),
      compare(b->order, a->order),
  };
  for (size_t i = 0; i < sizeof preferences / sizeof *preferences; i++) {
    if (preferences[i] != 0) {
      return preferences[i];
    }
  }
  return 0;
}

/* A symbol with no size, as assemblers leave them, lasts until the next or the end of its section.
 * Within a function it is only a label. */
static pk_status index_symbols(pk_symbols *symbols) {
  if (symbols->count > 1) {
    qsort(symbols->items, symbols->count, sizeof *symbols->items, compare_symbols);
  }
  uint64_t covered = 0;
  for (size_t i = 0; i < symbols->count; i++) {
    pk_symbol *symbol = &symbols->items[i];
    uint64_t end = symbol->start + symbol->size;
    if (symbol->size > 0) {
      covered = end > covered ? end : covered;
    } else if (symbol->start >= covered) {
      bool has_next = i + 1 < symbols->count && symbol[1].start < symbol->section_end;
      end = has_next ? symbol[1].start : symbol->section_end;
    }
    symbol->end = end;
    PK_TRY(pk_ranges_add(&symbols->ranges, symbol->start, end, (pk_id)i + 1));
  }
  pk_ranges_sort(&symbols->ranges);
  return PK_OK;
}

pk_status pk_symbols_read(pk_symbols *symbols, const pk_elf *file) {
  PK_TRY(add_table(symbols, file, ".symtab"));
  PK_TRY(add_table(symbols, file, ".dynsym"));
  if (file->header.e_machine == EM_X86_64) {
    pk_ranges slots = {0};
    pk_status status = add_stubs(symbols, file, &slots);
    free(slots.items);
    PK_TRY(status);
  }
  return index_symbols(symbols);
}

const pk_symbol *pk_symbols_find(const pk_symbols *symbols, uint64_t address) {
  pk_id item = pk_ranges_find(&symbols->ranges, address);
  return item != 0 ? &symbols->items[item - 1] : NULL;
}

void pk_symbols_free(pk_symbols *symbols) {
  free(symbols->items);
  free(symbols->ranges.items);
  *symbols = (pk_symbols){0};
}
