/* The sections of a .profkit file that hold a profile's tables. docs/profkit-format.md describes
 * them, and lua/profkit/model/saved.lua has the rest of the file.
 *
 * A section is a count of rows, and then each column as its size and its varints. */
#ifndef PK_PROFKIT_SECTIONS_H
#define PK_PROFKIT_SECTIONS_H

#include "core/writer.h"
#include "scan/buffer.h"

/* In the order of the file. Each refers only to those before it. */
typedef enum {
  PK_SECTION_STRINGS,
  PK_SECTION_FUNCTIONS,
  PK_SECTION_LOCATIONS,
  PK_SECTION_NODES,
  PK_SECTION_SAMPLES,
  PK_SECTION_MEASUREMENTS,
  PK_SECTION_EVENTS,
  PK_SECTION_SPANS,
  PK_SECTION_COUNT
} pk_section;

enum { PK_MOST_SECTION_COLUMNS = 6 + 2 * PK_MAX_METRICS };

static inline size_t pk_section_columns(pk_section section, size_t metric_count) {
  const size_t counts[] = {2, 6, 3, 3, 6 + metric_count, 6 + 2 * metric_count, 6, 7};
  return counts[section];
}

/* The bits of a measurement's flags in the file. Each of the first four, moved up by eight, voids
 * that figure. */
_Static_assert(PK_HAS_SELF == 1 && PK_HAS_TOTAL == 2 && PK_HAS_CALLS == 4 &&
                   PK_HAS_PRIMITIVE == 8 && PK_ESTIMATED == 16 && PK_LACKS(1) == 256,
               "the file's flags must be translated");
#define PK_SAVED_FLAGS (PK_HAS_ALL | PK_ESTIMATED | PK_LACKS(PK_HAS_ALL))

/* Starts zeroed. After a failure it takes nothing more. */
typedef struct {
  pk_buffer columns[PK_MOST_SECTION_COLUMNS], section;
  pk_status status;
} pk_section_writer;

/* Leaves the bytes in `section`. */
pk_status pk_section_write(pk_section_writer *writer, const pk_profile *profile,
                           pk_section section);
void pk_section_writer_free(pk_section_writer *writer);

/* Adds a section to a profile that has its metrics, its shape and the sections before. Nothing in
 * the bytes is trusted. */
pk_status pk_section_read(pk_profile *profile, pk_section section, pk_text bytes);

#endif
