#include <dwarf.h>

#include "symbols/elf/call_frames.h"

enum { FORMAT = 0x0f, BASE = 0x70 }; /* the two halves of a pointer's encoding */

/* 0 for an encoding that has no fixed size. */
static size_t size_of(const pk_elf *file, uint8_t encoding) {
  switch (encoding & FORMAT) {
  case DW_EH_PE_absptr:
    return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
  case DW_EH_PE_udata4:
  case DW_EH_PE_sdata4:
    return 4;
  case DW_EH_PE_udata8:
  case DW_EH_PE_sdata8:
    return 8;
  default:
    return 0;
  }
}

static uint64_t read_number(const pk_elf *file, const uint8_t *bytes, uint8_t encoding) {
  bool is_big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
  uint64_t number = 0;
  for (size_t i = 0, size = size_of(file, encoding); i < size; i++) {
    number = number << 8 | bytes[is_big_endian ? i : size - 1 - i];
  }
  return (encoding & FORMAT) == DW_EH_PE_sdata4 ? (uint64_t)(int32_t)number : number;
}

/* How the entries that share a CIE write addresses. Each letter of its augmentation has its data in
 * turn: R that encoding, L another, and P an encoding and a pointer. */
static uint8_t encoding_of(const pk_elf *file, const Dwarf_CIE *cie) {
  size_t at = 0;
  for (const char *letter = cie->augmentation; *letter != '\0'; letter++) {
    if (strchr("RLP", *letter) == NULL) {
      continue;
    }
    if (at >= cie->augmentation_data_size) {
      return DW_EH_PE_omit;
    }
    uint8_t encoding = cie->augmentation_data[at++];
    if (*letter == 'R') {
      return encoding;
    }
    if (*letter == 'P' && size_of(file, encoding) == 0) {
      return DW_EH_PE_omit;
    }
    at += *letter == 'P' ? size_of(file, encoding) : 0;
  }
  return DW_EH_PE_absptr;
}

pk_status pk_function_bounds_read(pk_ranges *bounds, const pk_elf *file) {
  GElf_Shdr header;
  Elf_Data *data = elf_getdata(pk_elf_section(file, ".eh_frame", &header), NULL);
  if (data == NULL || data->d_buf == NULL) {
    return PK_OK;
  }
  const unsigned char *ident = file->header.e_ident;
  Dwarf_CFI_Entry entry, cie;
  for (Dwarf_Off at = 0, next, ignored;
       dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0 && next > at; at = next) {
    if (dwarf_cfi_cie_p(&entry) ||
        dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &ignored, &cie) != 0 ||
        !dwarf_cfi_cie_p(&cie)) {
      continue;
    }
    const uint8_t *fields = entry.fde.start, encoding = encoding_of(file, &cie.cie);
    size_t size = size_of(file, encoding);
    if (size == 0 || (encoding & BASE) > DW_EH_PE_pcrel ||
        entry.fde.end - fields < (ptrdiff_t)(2 * size)) {
      continue;
    }
    uint64_t here = header.sh_addr + (uint64_t)(fields - (const uint8_t *)data->d_buf);
    uint64_t start = read_number(file, fields, encoding) + (encoding & DW_EH_PE_pcrel ? here : 0);
    uint64_t end = start + read_number(file, fields + size, encoding);
    PK_TRY(pk_ranges_add(bounds, start, end, 0));
  }
  pk_ranges_sort(bounds);
  for (size_t i = 0; i < bounds->count; i++) {
    bounds->items[i].item = (pk_id)i + 1;
  }
  return PK_OK;
}
