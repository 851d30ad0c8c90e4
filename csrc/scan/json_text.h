/* JSON that is all in memory: finds where values end, and checks the grammar on the way. Strings
 * are not decoded. NaN and Infinity, which Python writes, count as values. */
#ifndef PK_JSON_TEXT_H
#define PK_JSON_TEXT_H

#include "scan/scan.h"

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

/* Moves past one value. Too much nesting fails with `nesting` over PK_MAX_NESTING. */
bool pk_json_pass(pk_json_cursor *cursor);

/* Moves past the next item of the object or array that `closer` ends; the first call starts at its
 * opening bracket. False once past `closer`, or on failure. `item` starts zeroed. */
bool pk_json_pass_item(pk_json_cursor *cursor, char closer, pk_json_item *item);

#endif
