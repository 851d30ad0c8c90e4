/* Reads a tree that is printed with a line for each node, whose indent gives its depth. */
#ifndef PK_INDENTED_H
#define PK_INDENTED_H

#include "core/column.h"
#include "scan/scan.h"

enum { PK_INDENTED_NUMBERS = 3, PK_INDENTED_DIGITS = 18 };

/* The columns, which have a cell for each node. */
enum {
  PK_INDENTED_TEXT, /* an id in `texts`, plus 1 */
  PK_INDENTED_LINE,
  PK_INDENTED_INDENT,
  PK_INDENTED_PARENT,
  PK_INDENTED_SELF, /* its last number less its children's */
  PK_INDENTED_FIRST_NUMBER,
  PK_INDENTED_COLUMNS = PK_INDENTED_FIRST_NUMBER + PK_INDENTED_NUMBERS
};

/* Starts zeroed, but for the first four fields. */
typedef struct {
  bool is_indent[256];
  char start[32]; /* the bytes between the indent and the text, with # for a number */
  size_t number_count, byte_limit;
  pk_column columns[PK_INDENTED_COLUMNS];
  pk_strings texts;
  uint64_t excess_line; /* the first at which children came to more than their parent, or 0 */
} pk_indented;

/* Stops with PK_ENDED before a line that is neither blank nor a node, or is left of the first. */
pk_status pk_indented_run(pk_indented *tree, pk_input *input, pk_stop *stop);
void pk_indented_free(pk_indented *tree);

#endif
