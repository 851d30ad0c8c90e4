#include "scan/json_text.h"

#include <strings.h>

#include "scan/simd.h"

static bool refuse(pk_json_cursor *c, const char *expected) {
  c->expected = expected;
  return false;
}

/* The next byte that is not a space, or 0 at the end. */
static inline char look(pk_json_cursor *c) {
  while (c->at < c->end && pk_json_is_space(*c->at)) {
    c->at++;
  }
  return (char)(c->at < c->end ? *c->at : 0);
}

static inline bool pass_string(pk_json_cursor *c) {
  for (const char *at = c->at + 1; at < c->end;) {
    uint64_t marks = pk_byte_mask_16(at, '"', '"') | pk_byte_mask_16(at, '\\', '\\');
    if (marks == 0) {
      at += 16;
      continue;
    }
    at += __builtin_ctzll(marks);
    if (at < c->end && *at == '"') {
      c->at = at + 1;
      return true;
    }
    at += 2;
  }
  c->at = c->end;
  return refuse(c, "a quote");
}

static bool is_in_word(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || pk_is_digit(c) || c == '.' || c == '-' ||
         c == '+';
}

static bool is_word(pk_text text) {
  static const char *const words[] = {"true", "false", "null",     "nan",      "-nan",
                                      "inf",  "-inf",  "infinity", "-infinity"};
  pk_number number;
  if (pk_read_number(text.bytes, text.bytes + text.size, &number) == text.bytes + text.size) {
    return true;
  }
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    if (text.size == strlen(words[i]) && strncasecmp(text.bytes, words[i], text.size) == 0) {
      return true;
    }
  }
  return false;
}

static inline const char *skip_digits(const char *at, const char *end) {
  while (at < end && pk_is_digit(*at)) {
    at++;
  }
  return at;
}

/* A number or a literal. One that runs to the end of the text may have more to come. */
static inline bool pass_word(pk_json_cursor *c) {
  const char *start = c->at, *at = skip_digits(start, c->end);
  if (at > start && at < c->end && *at == '.') {
    at = skip_digits(at + 1, c->end); /* a plain decimal need not be converted to be checked */
  }
  const char *digits_end = at;
  while (at < c->end && is_in_word(*at)) {
    at++;
  }
  bool fits = at > start && (at == digits_end || is_word((pk_text){start, (size_t)(at - start)}));
  c->at = fits || at == c->end ? at : start;
  return (fits && at < c->end) || refuse(c, "a value");
}

PK_INLINE bool pass_key(pk_json_cursor *c, pk_text *key) {
  if (look(c) != '"') {
    return refuse(c, "a key in quotes");
  }
  const char *start = c->at + 1;
  if (!pass_string(c)) {
    return false;
  }
  *key = (pk_text){start, (size_t)(c->at - start) - 1};
  if (look(c) != ':') {
    return refuse(c, "':'");
  }
  c->at++;
  return true;
}

/* NOLINTBEGIN(misc-no-recursion): at most PK_MAX_NESTING deep. */
static bool pass_container(pk_json_cursor *c, char closer);

PK_INLINE bool pass_value(pk_json_cursor *c, char first) {
  char closer = pk_json_closer(first);
  return first == '"' ? pass_string(c) : closer != 0 ? pass_container(c, closer) : pass_word(c);
}

PK_INLINE bool pass_item(pk_json_cursor *cursor, char closer, pk_json_item *item) {
  bool is_first = item->value.bytes == NULL;
  if (is_first && ++cursor->nesting > PK_MAX_NESTING) {
    return refuse(cursor, "less nesting");
  }
  cursor->at += is_first;
  char next = look(cursor);
  if (next == closer) {
    cursor->at++;
    cursor->nesting--;
    return false;
  }
  if (!is_first && next != ',') {
    return refuse(cursor, closer == '}' ? "',' or '}'" : "',' or ']'");
  }
  cursor->at += !is_first;
  if (closer == '}' && !pass_key(cursor, &item->key)) {
    return false;
  }
  next = look(cursor);
  item->value.bytes = cursor->at;
  bool passed = pass_value(cursor, next);
  item->value.size = (size_t)(cursor->at - item->value.bytes);
  return passed;
}

static bool pass_container(pk_json_cursor *c, char closer) {
  for (pk_json_item item = {0}; pass_item(c, closer, &item);) {
  }
  return c->expected == NULL;
}
/* NOLINTEND(misc-no-recursion) */

bool pk_json_pass(pk_json_cursor *cursor) {
  return pass_value(cursor, look(cursor));
}

bool pk_json_pass_item(pk_json_cursor *cursor, char closer, pk_json_item *item) {
  return pass_item(cursor, closer, item);
}
