#include "scan/line_source.h"

pk_status pk_line_source_run(const pk_memo *answers, pk_input *input, pk_column *column,
                             pk_stop *stop) {
  for (*stop = (pk_stop){PK_PAUSED, {0}}; column->count < column->capacity;) {
    PK_TRY(pk_scan_line(input, UINT64_MAX, &stop->text, stop));
    const int64_t *answer = stop->text.bytes == NULL || input->unterminated
                                ? NULL
                                : pk_memo_find(answers, stop->text, sizeof *answer);
    if (answer == NULL) {
      stop->reason = stop->text.bytes != NULL ? PK_UNKNOWN : PK_ENDED;
      return PK_OK;
    }
    column->cells[column->count++].integer = *answer;
  }
  return PK_OK;
}
