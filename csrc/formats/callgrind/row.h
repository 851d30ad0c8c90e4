/* Reads the numbers of one row, for reader.c alone. */
#ifndef PK_CALLGRIND_ROW_H
#define PK_CALLGRIND_ROW_H

#include "formats/callgrind/reader.h"
#include "scan/numeral.h"
#include "scan/simd.h"

typedef struct {
  const char *at, *end;
} cursor;

/* Of its positions only the source line and the address are kept. They start as the last row's. */
typedef struct {
  uint64_t line, address;
  size_t count;
  pk_number costs[PK_MAX_METRICS];
} row;

/* A position is the last one times `keeps`, plus its digits times `adds`. */
typedef struct {
  int8_t keeps, adds;
} move;

/* By the first byte of a position; all zero for a byte that starts none. */
static const move MOVES[256] = {
    ['+'] = {1, 1}, ['-'] = {1, -1}, ['*'] = {1, 0}, ['0'] = {0, 1}, ['1'] = {0, 1},
    ['2'] = {0, 1}, ['3'] = {0, 1},  ['4'] = {0, 1}, ['5'] = {0, 1}, ['6'] = {0, 1},
    ['7'] = {0, 1}, ['8'] = {0, 1},  ['9'] = {0, 1},
};

static inline bool starts_position(char first) {
  return MOVES[(unsigned char)first].keeps | MOVES[(unsigned char)first].adds;
}

static inline uint64_t moved(uint64_t position, move how, uint64_t size) {
  return position * (uint64_t)how.keeps + size * (uint64_t)how.adds;
}

/* Moves to the next field; false if there is none. */
static inline bool skip_blanks(cursor *c) {
  while (c->at < c->end && pk_is_blank(*c->at)) {
    c->at++;
  }
  return c->at < c->end;
}

static inline bool field_ends(const cursor *c) {
  return c->at != NULL && (c->at == c->end || pk_is_blank(*c->at));
}

static inline bool read_position(cursor *c, uint64_t *position) {
  if (!skip_blanks(c) || !starts_position(*c->at)) {
    return false;
  }
  move how = MOVES[(unsigned char)*c->at];
  pk_number number = {0};
  c->at += how.keeps;
  c->at = how.adds != 0 ? pk_read_number(c->at, c->end, &number) : c->at;
  *position = moved(*position, how, (uint64_t)number.value.integer);
  return field_ends(c) && !number.is_real;
}

static inline bool read_any_row(const pk_row_layout *layout, pk_text text, row *r) {
  cursor c = {text.bytes, text.bytes + text.size};
  for (size_t i = 1; i <= layout->position_count; i++) {
    uint64_t ignored = 0, *other = i == layout->address_position ? &r->address : &ignored;
    if (!read_position(&c, i == layout->line_position ? &r->line : other)) {
      return false;
    }
  }
  for (r->count = 0; skip_blanks(&c); r->count++) {
    if (r->count == layout->cost_count) {
      return false;
    }
    const char *after = pk_read_number(c.at, c.end, &r->costs[r->count]);
    if (after == NULL && *c.at == '.') { /* a dot stands for 0 */
      r->costs[r->count] = pk_integer(0);
      after = c.at + 1;
    }
    c.at = after;
    if (!field_ends(&c)) {
      return false;
    }
  }
  return true;
}

/* Nearly every row is short decimals between single spaces. This reads those, and changes no
 * position for any other. Lengths vary too much to be predicted, so they come from masks and not
 * loops. That loads callgrind and Xdebug files about 1.1 times as fast. */
static inline bool read_plain_row(const pk_row_layout *layout, pk_text text, row *r) {
  enum { LONGEST = 62, WORD = 8 };
  const char *bytes = text.bytes;
  if (text.size > LONGEST) {
    return false;
  }
  uint64_t spaces = pk_byte_mask_16(bytes, ' ', ' '), decimals = pk_byte_mask_16(bytes, '0', '9');
  for (size_t at = 16; at < text.size; at += 16) {
    spaces |= pk_byte_mask_16(bytes + at, ' ', ' ') << at;
    decimals |= pk_byte_mask_16(bytes + at, '0', '9') << at;
  }
  uint64_t last = UINT64_C(1) << text.size, signs = ~(decimals | spaces) & (last - 1);
  spaces &= last - 1;
  uint64_t starts = spaces << 1 | 1, ends = spaces | last, line = r->line, address = r->address;
  if (((ends & starts) | (signs & ~starts)) != 0) {
    return false;
  }
  size_t start = 0, count = 0;
  for (size_t i = 1; i <= layout->position_count; i++, ends &= ends - 1) {
    if (ends == 0) {
      return false;
    }
    move how = MOVES[(unsigned char)bytes[start]];
    size_t end = (size_t)__builtin_ctzll(ends), digits = end - start - (size_t)how.keeps;
    if ((digits == 0) != (how.adds == 0) || digits > WORD) {
      return false;
    }
    if (i == layout->line_position) {
      line = moved(line, how, pk_digits_at(bytes + end - digits, digits));
    } else if (i == layout->address_position) {
      address = moved(address, how, pk_digits_at(bytes + end - digits, digits));
    }
    start = end + 1;
  }
  if (signs >> start != 0) {
    return false;
  }
  for (; ends != 0; ends &= ends - 1) {
    size_t end = (size_t)__builtin_ctzll(ends), digits = end - start;
    uint64_t cost = pk_digits_at(bytes + start, digits);
    if (digits > WORD) {
      if (digits > 2 * WORD) {
        return false;
      }
      cost = cost * 100000000 + pk_digits_at(bytes + end - WORD, WORD);
    }
    r->costs[count++] = pk_integer((int64_t)cost);
    start = end + 1;
  }
  if (count > layout->cost_count) {
    return false;
  }
  r->count = count;
  r->line = line;
  r->address = address;
  return true;
}

#endif
