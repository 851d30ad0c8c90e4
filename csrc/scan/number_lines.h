/* Reads lines that are a letter and then numbers, each after one space. */
#ifndef PK_NUMBER_LINES_H
#define PK_NUMBER_LINES_H

#include "core/column.h"
#include "scan/scan.h"

enum { PK_NUMBERS_IN_LINE = 4, PK_NUMBER_DIGITS = 15 };

typedef struct {
  int64_t tags[256]; /* by letter; PK_EMPTY if its lines do not go into the columns */
  bool is_hexadecimal;
} pk_number_lines;

/* Gives how many numbers a line has, or 0 if it is not of that form. The line must be in an input's
 * window.
 */
size_t pk_read_number_line(const pk_number_lines *format, pk_text line,
                           int64_t numbers[PK_NUMBERS_IN_LINE]);

/* Adds the tag and the number of each line to two columns of integers, until they are at their
 * capacity. It stops after a line that has no tag, not one number, or no newline. */
pk_status pk_number_lines_run(const pk_number_lines *format, pk_input *input, pk_column *tags,
                              pk_column *numbers, pk_stop *stop);

#endif
