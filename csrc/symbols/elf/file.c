#include "symbols/elf/file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/fs.h>
#include <sys/auxv.h>
#endif

static const char *check_headers(pk_elf *file) {
  if (file->elf == NULL || gelf_getehdr(file->elf, &file->header) == NULL) {
    return "is not an ELF file";
  }
  /* The section headers come last, and libelf takes a file that stops short to have none. */
  size_t count = 0;
  if (elf_getshdrnum(file->elf, &count) != 0 || (count == 0 && file->header.e_shoff != 0)) {
    return "is cut off or damaged";
  }
  return NULL;
}

/* File systems reuse the number of an inode, but not its generation. */
static uint64_t generation_of(int descriptor) {
  long generation = 0;
#ifdef FS_IOC_GETVERSION
  (void)ioctl(descriptor, FS_IOC_GETVERSION, &generation);
#else
  (void)descriptor;
#endif
  return (uint32_t)generation;
}

const char *pk_elf_open(pk_elf *file, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) {
    return errno == ENOENT || errno == ENOTDIR ? "is missing" : "cannot be read";
  }
  if (!S_ISREG(status.st_mode)) {
    return "is not a regular file";
  }
  int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) {
    return "cannot be read";
  }
  file->inode = status.st_ino;
  file->generation = generation_of(descriptor);
  file->modified = status.st_mtime;
  (void)elf_version(EV_CURRENT);
  /* Not mapped, since touching a mapping of a file that has shrunk raises SIGBUS. Sections are read
   * as they are needed; but a recording may name more files than can be open at once. */
  file->elf = elf_begin(descriptor, ELF_C_READ, NULL);
  file->descriptor = descriptor;
  file->is_open = descriptor < sysconf(_SC_OPEN_MAX) / 2;
  if (!file->is_open) {
    (void)elf_cntl(file->elf, ELF_C_FDREAD);
    (void)close(descriptor);
  }
  return check_headers(file);
}

const char *pk_elf_open_own_vdso(pk_elf *file) {
#if defined __linux__ && defined __LP64__
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(*-to-ptr) */
  size_t size = header != NULL ? header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) : 0;
  file->image = size > 0 ? malloc(size) : NULL;
  if (file->image != NULL) {
    (void)elf_version(EV_CURRENT);
    file->elf = elf_memory(memcpy(file->image, header, size), size);
  }
#endif
  return file->image != NULL ? check_headers(file) : "is missing";
}

void pk_elf_close(pk_elf *file) {
  (void)dwarf_end(file->dwarf);
  (void)elf_end(file->elf);
  if (file->is_open) {
    (void)close(file->descriptor);
  }
  free(file->image);
  *file = (pk_elf){0};
}

Elf_Scn *pk_elf_section(const pk_elf *file, const char *name, GElf_Shdr *header) {
  size_t names = 0;
  (void)elf_getshdrstrndx(file->elf, &names);
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) != NULL;) {
    if (gelf_getshdr(section, header) != NULL && header->sh_type != SHT_NOBITS) {
      const char *own = elf_strptr(file->elf, names, header->sh_name);
      if (own != NULL && strcmp(own, name) == 0) {
        return section;
      }
    }
  }
  return NULL;
}

pk_text pk_elf_build_id(const pk_elf *file) {
  const void *bytes = NULL;
  ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
  return size > 0 ? (pk_text){bytes, (size_t)size} : (pk_text){"", 0};
}

bool pk_elf_address(const pk_elf *file, uint64_t offset, uint64_t *address) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file->elf, i, &segment) != NULL; i++) {
    if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
      *address = offset - segment.p_offset + segment.p_vaddr;
      return true;
    }
  }
  return false;
}

uint64_t pk_elf_load_base(const pk_elf *file) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file->elf, i, &segment) != NULL; i++) {
    if (segment.p_type == PT_LOAD) {
      return segment.p_vaddr;
    }
  }
  return 0;
}

/* libdw unpacks every section that it knows, but passes over those that claim to be empty. */
static void hide_unused_sections(const pk_elf *file) {
  static const char *const unused[] = {".debug_loc",     ".debug_loclists", ".debug_macro",
                                       ".debug_macinfo", ".debug_pubnames", ".debug_aranges"};
  for (size_t i = 0; i < sizeof unused / sizeof *unused; i++) {
    GElf_Shdr header;
    Elf_Scn *section = pk_elf_section(file, unused[i], &header);
    if (section != NULL) {
      header.sh_type = SHT_NOBITS;
      (void)gelf_update_shdr(section, &header);
    }
  }
}

Dwarf *pk_elf_dwarf(pk_elf *file) {
  if (!file->has_tried_dwarf) {
    file->has_tried_dwarf = true;
    hide_unused_sections(file);
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
  }
  return file->dwarf;
}
