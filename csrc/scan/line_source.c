#include "scan/line_source.h"

/* The line and its newline, or 0 if they are longer than a word. */
static uint64_t as_word(const char *line, size_t size) {
  return size < 8 ? pk_word_at(line) << (56 - 8 * size) : 0;
}

static size_t slot_of(uint64_t word) {
  return (size_t)(word * 0x9e3779b97f4a7c15U >> (64 - PK_SHORT_LINE_BITS));
}

static const int64_t *find(pk_line_source *source, const char *line, size_t size) {
  uint64_t word = as_word(line, size);
  size_t slot = slot_of(word);
  if (word != 0 && source->short_lines[slot].line == word) {
    return &source->short_lines[slot].answer;
  }
  const int64_t *answer =
      pk_memo_find(&source->answers, pk_without_returns((pk_text){line, size}), sizeof *answer);
  if (answer != NULL && word != 0) {
    source->short_lines[slot].line = word;
    source->short_lines[slot].answer = *answer;
  }
  return answer;
}

/* Takes known lines from the window, 64 bytes at a time. */
static void take_known_lines(pk_line_source *source, pk_input *input, pk_column *column) {
  pk_text unread = pk_input_unread(input);
  size_t start = 0, count = column->count;
  bool is_known = true;
  for (size_t at = 0; is_known && at + 64 <= unread.size && count + 64 <= column->capacity;
       at += 64) {
    for (uint64_t ends = pk_byte_mask_64(unread.bytes + at, '\n', '\n'); ends != 0;
         ends &= ends - 1) {
      size_t end = at + (size_t)__builtin_ctzll(ends);
      /* A word does not show leading zeros. */
      const int64_t *answer =
          unread.bytes[start] != '\0' ? find(source, unread.bytes + start, end - start) : NULL;
      if (answer == NULL) {
        is_known = false;
        break;
      }
      column->cells[count++].integer = *answer;
      start = end + 1;
    }
  }
  input->line += count - column->count;
  column->count = count;
  pk_input_skip(input, start);
}

pk_status pk_line_source_run(pk_line_source *source, pk_input *input, pk_column *column,
                             pk_stop *stop) {
  *stop = (pk_stop){PK_PAUSED, {0}};
  for (;;) {
    take_known_lines(source, input, column);
    if (column->count == column->capacity) {
      return PK_OK;
    }
    PK_TRY(pk_input_line(input, &stop->text));
    const int64_t *answer = stop->text.bytes == NULL || input->unterminated
                                ? NULL
                                : pk_memo_find(&source->answers, stop->text, sizeof *answer);
    if (answer == NULL) {
      stop->reason = stop->text.bytes != NULL ? PK_UNKNOWN : PK_ENDED;
      return PK_OK;
    }
    column->cells[column->count++].integer = *answer;
  }
}
