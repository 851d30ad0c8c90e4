/* JSON that is all in an input's window: finds where values end, and checks the grammar on the way.
 * Strings are not decoded. NaN and infinity, as Python and printf write them, count as values. */
#ifndef PK_JSON_TEXT_H
#define PK_JSON_TEXT_H

#include "scan/numeral.h"

/* After a failure `expected` says what should have been at `at`. If that is `end`, the text was
 * only too short. */
typedef struct {
  const char *at, *end;
  const char *expected;
  size_t nesting;
} pk_json_cursor;

/* A member of an object, or an element of an array, which has no key. */
typedef struct {
  pk_text key; /* without its quotes */
  pk_text value;
} pk_json_item;

static inline bool pk_json_is_space(char c) {
  return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r');
}

/* The bracket that closes `c`, or 0 if `c` opens nothing. */
static inline char pk_json_closer(int c) {
  return (char)(c == '{' ? '}' : c == '[' ? ']' : 0);
}

static inline bool pk_json_is_absent(pk_text value) {
  return value.size == 0 || value.bytes[0] == 'n';
}

/* Reads a value that is a finite number, which may be in quotes. Unless `places` is negative, it is
 * read as fixed point. */
static inline bool pk_json_read_number(pk_text value, int places, pk_number *number) {
  *number = pk_integer(0);
  if (pk_json_is_absent(value)) {
    return false;
  }
  size_t quotes = value.bytes[0] == '"';
  const char *at = value.bytes + quotes, *end = value.bytes + value.size - quotes;
  const char *after = places < 0 ? pk_read_number(at, end, number)
                                 : pk_read_fixed_point(at, end, places, &number->value.integer);
  return after == end && (!number->is_real || isfinite(number->value.real));
}

/* Moves past one value. Too much nesting fails with `nesting` over PK_MAX_NESTING. */
bool pk_json_pass(pk_json_cursor *cursor);

/* Moves past the next item of the object or array that `closer` ends; the first call starts at its
 * opening bracket. False once past `closer`, or on failure. `item` starts zeroed. */
bool pk_json_pass_item(pk_json_cursor *cursor, char closer, pk_json_item *item);

#endif
