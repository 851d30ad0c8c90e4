/* Reads lines that repeat, as the numbers that they have been said to mean. */
#ifndef PK_LINE_SOURCE_H
#define PK_LINE_SOURCE_H

#include "core/column.h"
#include "scan/memo.h"
#include "scan/scan.h"

/* Adds the answer for each line to a column of integers, until that is at its capacity. It stops
 * after a line that has no answer, or no newline. */
pk_status pk_line_source_run(const pk_memo *answers, pk_input *input, pk_column *column,
                             pk_stop *stop);

#endif
