#include "scan/number_lines.h"

#include "scan/numeral.h"

/* Gives the count of digits, which is more than PK_NUMBER_DIGITS if the number is too long. */
PK_INLINE size_t read_digits(const char *at, bool is_hexadecimal, int64_t *number) {
  size_t count = is_hexadecimal ? pk_count_hex_digits(at) : pk_count_digits(at);
  *number = (int64_t)(!is_hexadecimal ? pk_many_digits_at(at, count)
                      : count <= 8    ? pk_hex_digits_at(at, count)
                                      : pk_hex_digits_at(at, count - 8) << 32 |
                                         pk_hex_digits_at(at + count - 8, 8));
  return count;
}

size_t pk_read_number_line(const pk_number_lines *format, pk_text line,
                           int64_t numbers[PK_NUMBERS_IN_LINE]) {
  size_t count = 0, size = pk_trim_end(line).size;
  for (size_t at = 1; at < size; count++) {
    if (count == PK_NUMBERS_IN_LINE || line.bytes[at] != ' ') {
      return 0;
    }
    size_t digits = read_digits(line.bytes + at + 1, format->is_hexadecimal, &numbers[count]);
    if (digits == 0 || digits > PK_NUMBER_DIGITS) {
      return 0;
    }
    at += 1 + digits;
  }
  return count;
}

/* Takes plain lines from the window. Finding the ends of 64 bytes of lines at once lets the
 * processor work on several lines together. */
PK_INLINE void take_lines(const pk_number_lines *format, bool is_hexadecimal, pk_input *input,
                          pk_column *tags, pk_column *numbers) {
  pk_text unread = pk_input_unread(input);
  pk_value *tag = tags->cells + tags->count, *number = numbers->cells + numbers->count;
  size_t start = 0, count = 0, room = tags->capacity - tags->count;
  uint64_t ends = 0;
  for (size_t at = 0; ends == 0 && at + 64 <= unread.size && count + 64 <= room; at += 64) {
    for (ends = pk_byte_mask_64(unread.bytes + at, '\n', '\n'); ends != 0; ends &= ends - 1) {
      const char *line = unread.bytes + start;
      size_t end = at + (size_t)__builtin_ctzll(ends);
      size_t digits = read_digits(line + 2, is_hexadecimal, &number[count].integer);
      tag[count].integer = format->tags[(unsigned char)line[0]];
      if (tag[count].integer == PK_EMPTY || line[1] != ' ' || digits - 1 >= PK_NUMBER_DIGITS ||
          start + 2 + digits + (line[2 + digits] == '\r') != end) {
        break;
      }
      count++;
      start = end + 1;
    }
  }
  tags->count = numbers->count += count;
  input->line += count;
  pk_input_skip(input, start);
}

pk_status pk_number_lines_run(const pk_number_lines *format, pk_input *input, pk_column *tags,
                              pk_column *numbers, pk_stop *stop) {
  *stop = (pk_stop){PK_PAUSED, {0}};
  for (;;) {
    format->is_hexadecimal ? take_lines(format, true, input, tags, numbers)
                           : take_lines(format, false, input, tags, numbers);
    if (tags->count == tags->capacity) {
      return PK_OK;
    }
    PK_TRY(pk_input_line(input, &stop->text));
    int64_t found[PK_NUMBERS_IN_LINE];
    int64_t tag = stop->text.size > 0 ? format->tags[(unsigned char)*stop->text.bytes] : PK_EMPTY;
    if (tag == PK_EMPTY || input->unterminated ||
        pk_read_number_line(format, stop->text, found) != 1) {
      stop->reason = stop->text.bytes != NULL ? PK_UNKNOWN : PK_ENDED;
      return PK_OK;
    }
    tags->cells[tags->count++].integer = tag;
    numbers->cells[numbers->count++].integer = found[0];
  }
}
