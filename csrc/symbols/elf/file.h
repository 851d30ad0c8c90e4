/* An ELF file: a program, a library, or the debug information that was split off from one.
 *
 * The files of this directory are built only where libdw is found. They use libelf and libdw but
 * not libdwfl, the part that looks for files by itself and may ask a debuginfod server. */
#ifndef PK_ELF_FILE_H
#define PK_ELF_FILE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "core/strings.h"

/* Starts zeroed. */
typedef struct {
  Elf *elf;
  int descriptor; /* if it `is_open` */
  bool is_open;
  GElf_Ehdr header;
  char *image;                /* of the vdso */
  uint64_t inode, generation; /* a generation of 0 is unknown */
  int64_t modified;
  Dwarf *dwarf;
  bool has_tried_dwarf;
} pk_elf;

/* Both give why they failed, or NULL. Only a regular file is opened, so neither can block. */
const char *pk_elf_open(pk_elf *file, const char *path);
const char *pk_elf_open_own_vdso(pk_elf *file);
void pk_elf_close(pk_elf *file);

/* NULL unless it is there, with contents. */
Elf_Scn *pk_elf_section(const pk_elf *file, const char *name, GElf_Shdr *header);

/* Empty if it has none. */
pk_text pk_elf_build_id(const pk_elf *file);

/* The address, as the symbols have it, of an offset in the file. False if nothing loads that. */
bool pk_elf_address(const pk_elf *file, uint64_t offset, uint64_t *address);
uint64_t pk_elf_load_base(const pk_elf *file);

/* Opened on first use, since that unpacks compressed sections. NULL if there is none. */
Dwarf *pk_elf_dwarf(pk_elf *file);

#endif
