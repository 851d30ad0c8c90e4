/* JSON that is all in memory, padded as an input's window is: finds where values end, and checks
 * the grammar on the way. Strings are not decoded. NaN and infinity, as Python and printf write
 * them, count as values. */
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
PK_INLINE bool pk_json_read_number(pk_text value, int places, pk_number *number) {
  *number = pk_integer(0);
  if (pk_json_is_absent(value)) {
    return false;
  }
  size_t quotes = value.bytes[0] == '"';
  const char *at = value.bytes + quotes, *end = value.bytes + value.size - quotes;
  return pk_read_padded_number(at, end, places, number) == end &&
         (!number->is_real || isfinite(number->value.real));
}

/* The rest is inline so that a caller's cursor, if it is a local variable, stays in registers. */

PK_INLINE bool pk_json_refuse(pk_json_cursor *c, const char *expected) {
  c->expected = expected;
  return false;
}

/* The next byte that is not a space, or 0 at the end. */
PK_INLINE char pk_json_look(pk_json_cursor *c) {
  for (; __builtin_expect(c->at < c->end, true); c->at++) {
    if (__builtin_expect(!pk_json_is_space(*c->at), true)) {
      return *c->at;
    }
  }
  return 0;
}

PK_INLINE bool pk_json_pass_string(pk_json_cursor *c) {
  for (const char *at = c->at + 1; at < c->end;) {
    uint64_t marks = pk_byte_mask_16(at, '"', '"') | pk_byte_mask_16(at, '\\', '\\');
    if (marks == 0) {
      at += 16;
      continue;
    }
    at += __builtin_ctzll(marks);
    if (__builtin_expect(at < c->end && *at == '"', true)) {
      c->at = at + 1;
      return true;
    }
    at += 2;
  }
  c->at = c->end;
  return pk_json_refuse(c, "a quote");
}

/* Moves past one value. Too much nesting fails with `nesting` over PK_MAX_NESTING. */
bool pk_json_pass(pk_json_cursor *cursor);

/* NOLINTBEGIN(misc-no-recursion): at most PK_MAX_NESTING deep. */

/* The same, with no call for a string or a plain integer. */
PK_INLINE bool pk_json_pass_value(pk_json_cursor *c, pk_text *value) {
  char first = pk_json_look(c);
  bool passed = true;
  value->bytes = c->at;
  if (first == '"') {
    passed = pk_json_pass_string(c);
  } else {
    const char *after = c->at + pk_count_digits(c->at);
    if (after > c->at && after < c->end && (*after == ',' || (*after | 0x20) == '}')) {
      c->at = after; /* ']' and '}' differ only in that bit */
    } else {
      pk_json_cursor copy = {c->at, c->end, NULL, c->nesting};
      passed = pk_json_pass(&copy);
      *c = (pk_json_cursor){copy.at, c->end, copy.expected, copy.nesting};
    }
  }
  value->size = (size_t)(c->at - value->bytes);
  return passed;
}

/* Moves to the value of the next item of the object or array that `closer` ends; the first call
 * starts at its opening bracket. False once past `closer`, or on failure. */
PK_INLINE bool pk_json_reach_item(pk_json_cursor *c, char closer, bool is_first, pk_text *key) {
  if (is_first && ++c->nesting > PK_MAX_NESTING) {
    return pk_json_refuse(c, "less nesting");
  }
  c->at += is_first;
  char next = pk_json_look(c);
  if (next == closer) {
    c->at++;
    c->nesting--;
    return false;
  }
  if (!is_first && next != ',') {
    return pk_json_refuse(c, closer == '}' ? "',' or '}'" : "',' or ']'");
  }
  c->at += !is_first;
  if (closer == ']') {
    return true;
  }
  if (pk_json_look(c) != '"') {
    return pk_json_refuse(c, "a key in quotes");
  }
  const char *start = c->at + 1;
  if (!pk_json_pass_string(c)) {
    return false;
  }
  *key = (pk_text){start, (size_t)(c->at - start) - 1};
  if (pk_json_look(c) != ':') {
    return pk_json_refuse(c, "':'");
  }
  c->at++;
  return true;
}

/* The same, and then past the value. `item` starts zeroed. */
PK_INLINE bool pk_json_pass_item(pk_json_cursor *c, char closer, pk_json_item *item) {
  return pk_json_reach_item(c, closer, item->value.bytes == NULL, &item->key) &&
         pk_json_pass_value(c, &item->value);
}
/* NOLINTEND(misc-no-recursion) */

static inline pk_json_cursor pk_json_cursor_at(pk_text text) {
  return (pk_json_cursor){.at = text.bytes, .end = text.bytes + text.size};
}

/* Undoes the escapes of a string that has no quotes, in place, and gives its new size; or SIZE_MAX
 * for a bad escape. Half a surrogate pair, which JavaScript's strings may hold, becomes U+FFFD. */
size_t pk_json_unescape(char *bytes, size_t size);

#endif
