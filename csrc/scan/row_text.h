/* Reads the numbers of one row, for rows.c alone. */
#ifndef PK_ROW_TEXT_H
#define PK_ROW_TEXT_H

#include "scan/numeral.h"
#include "scan/rows.h"

typedef struct {
  const char *at, *end;
} cursor;

typedef struct {
  size_t count;
  bool are_whole; /* which of the two lists has them */
  int64_t whole[PK_MAX_METRICS];
  pk_number any[PK_MAX_METRICS];
} cost_list;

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
  if (!skip_blanks(c)) {
    return false;
  }
  char sign = *c->at;
  if (sign == '*') {
    c->at++;
    return field_ends(c);
  }
  pk_number number = {0};
  c->at = pk_read_number(c->at + (sign == '+' || sign == '-'), c->end, &number);
  uint64_t size = (uint64_t)number.value.integer;
  *position = sign == '+' ? *position + size : sign == '-' ? *position - size : size;
  return field_ends(c) && !number.is_real;
}

static inline bool read_any_row(pk_rows *s, cursor c, pk_number *costs, size_t *count) {
  for (size_t i = 0; i < s->layout.position_count; i++) {
    if (!read_position(&c, &s->positions[i])) {
      return false;
    }
  }
  for (*count = 0; skip_blanks(&c); ++*count) {
    if (*count == s->layout.cost_count) {
      return false;
    }
    const char *after = pk_read_number(c.at, c.end, &costs[*count]);
    if (after == NULL && *c.at == '.') { /* a dot stands for 0 */
      costs[*count] = pk_integer(0);
      after = c.at + 1;
    }
    c.at = after;
    if (!field_ends(&c)) {
      return false;
    }
  }
  return true;
}

/* Reads up to 18 digits, which cannot overflow; with more it reads none. */
static inline const char *read_digits(const char *at, uint64_t *value) {
  const char *start = at;
  uint64_t sum = 0;
  for (; pk_is_digit(*at); at++) {
    sum = 10 * sum + (uint64_t)(*at - '0');
  }
  *value = sum;
  return at - start <= 18 ? at : start;
}

/* Nearly every row is short decimals between single spaces. Any other is left to read_any_row. */
static inline bool read_plain_row(pk_rows *s, cursor c, cost_list *costs) {
  uint64_t value;
  size_t position_count = s->layout.position_count, count = 0;
  costs->are_whole = false;
  for (size_t i = 0; i < position_count; i++, c.at++) {
    char sign = *c.at;
    uint64_t is_relative = (sign == '+') | (sign == '-') | (sign == '*'), is_negative = sign == '-';
    const char *digits = c.at + is_relative;
    c.at = read_digits(digits, &value);
    s->positions[i] =
        (s->positions[i] & (0 - is_relative)) + (value ^ (0 - is_negative)) + is_negative;
    if (((c.at == digits) != (sign == '*')) | (*c.at != ' ')) {
      return false;
    }
  }
  for (; count < s->layout.cost_count && c.at < c.end; c.at++) {
    const char *digits = c.at;
    c.at = read_digits(digits, &value);
    costs->whole[count++] = (int64_t)value;
    if ((c.at == digits) | ((*c.at != ' ') & (c.at != c.end))) {
      return false;
    }
  }
  if (c.at < c.end) {
    return false;
  }
  costs->count = count;
  return costs->are_whole = true;
}

/* Reads a whole row before any of it is added, so that a damaged one adds nothing. */
static inline bool read_row(pk_rows *s, cursor c, cost_list *costs) {
  uint64_t before[PK_MAX_POSITIONS];
  memcpy(before, s->positions, sizeof before);
  if (read_plain_row(s, c, costs)) {
    return true;
  }
  memcpy(s->positions, before, sizeof before);
  return read_any_row(s, c, costs->any, &costs->count);
}

#endif
