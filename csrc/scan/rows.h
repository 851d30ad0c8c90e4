/* Reads rows: lines that are a letter and then numbers, each after one space. */
#ifndef PK_ROWS_H
#define PK_ROWS_H

#include "core/column.h"
#include "scan/scan.h"

enum { PK_ROW_NUMBERS = 4, PK_ROW_DIGITS = 15 };

typedef struct {
  int64_t tags[256]; /* by letter; PK_EMPTY if its rows do not go into the columns */
  bool is_hexadecimal;
} pk_row_format;

/* Gives how many numbers a line has, or 0 if it is no row. The line must be in an input's window.
 */
size_t pk_read_row(const pk_row_format *format, pk_text line, int64_t numbers[PK_ROW_NUMBERS]);

/* Adds the tag and the number of each row to two columns of integers, until they are at their
 * capacity. It stops after a line that has no tag, not one number, or no newline. */
pk_status pk_rows_run(const pk_row_format *format, pk_input *input, pk_column *tags,
                      pk_column *numbers, pk_stop *stop);

#endif
