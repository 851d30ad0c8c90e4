/* Reads lines that repeat, as the numbers that they have been said to mean. */
#ifndef PK_LINE_SOURCE_H
#define PK_LINE_SOURCE_H

#include "core/column.h"
#include "scan/memo.h"
#include "scan/scan.h"

enum { PK_SHORT_LINE_BITS = 14 };

/* Starts zeroed. */
typedef struct {
  pk_memo answers;
  /* The latest lines that fit in a word with their newline. They are found with no loop and no
   * second load, which loads heaptrack's files 1.2 times as fast. */
  struct {
    uint64_t line;
    int64_t answer;
  } short_lines[1 << PK_SHORT_LINE_BITS];
} pk_line_source;

/* Adds the answer for each line to a column of integers, until that is at its capacity. It stops
 * after a line that has no answer, or no newline. */
pk_status pk_line_source_run(pk_line_source *source, pk_input *input, pk_column *column,
                             pk_stop *stop);

#endif
