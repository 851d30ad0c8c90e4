#include "scan/json_text.h"

#include <strings.h>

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
  if (c->end - c->at > 4 && memcmp(c->at, "null,", 5) == 0) { /* tables are full of them */
    c->at += 4;
    return true;
  }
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
  return (fits && at < c->end) || pk_json_refuse(c, "a value");
}

/* NOLINTBEGIN(misc-no-recursion): at most PK_MAX_NESTING deep. */
PK_INLINE bool pass_container(pk_json_cursor *c, char closer) {
  for (pk_json_item item = {0}; pk_json_pass_item(c, closer, &item);) {
  }
  return c->expected == NULL;
}

bool pk_json_pass(pk_json_cursor *cursor) {
  pk_json_cursor c = {cursor->at, cursor->end, NULL, cursor->nesting};
  char first = pk_json_look(&c);
  bool passed = first == '{'   ? pass_container(&c, '}')
                : first == '[' ? pass_container(&c, ']')
                : first == '"' ? pk_json_pass_string(&c)
                               : pass_word(&c);
  *cursor = c;
  return passed;
}
/* NOLINTEND(misc-no-recursion) */

/* The value of an escape such as \u00e9, or -1. */
static int32_t code_unit_at(const char *at, const char *end) {
  int32_t unit = end - at >= 6 && at[0] == '\\' && at[1] == 'u' ? 0 : -1;
  for (int i = 2; i < 6 && unit >= 0; i++) {
    unit = pk_hex_digit(at[i]) >= 0 ? unit << 4 | pk_hex_digit(at[i]) : -1;
  }
  return unit;
}

static char *put_utf8(char *to, int32_t code) {
  static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
  int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *to++ = (char)(leads[more] | code >> 6 * more);
  while (more-- > 0) {
    *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
  }
  return to;
}

size_t pk_json_unescape(char *bytes, size_t size) {
  static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
  const char *end = bytes + size;
  char *to = memchr(bytes, '\\', size);
  if (to == NULL) {
    return size;
  }
  for (const char *at = to; at < end;) {
    if (*at != '\\') {
      *to++ = *at++;
      continue;
    }
    const char *letter = at + 1 < end ? memchr(letters, at[1], sizeof letters - 1) : NULL;
    int32_t code = letter != NULL ? meanings[letter - letters] : code_unit_at(at, end);
    if (code < 0) {
      return SIZE_MAX;
    }
    at += letter != NULL ? 2 : 6;
    if ((code & 0xfc00) == 0xd800 && (code_unit_at(at, end) & 0xfc00) == 0xdc00) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (code_unit_at(at, end) & 0x3ff));
      at += 6;
    } else if ((code & 0xf800) == 0xd800) {
      code = 0xfffd;
    }
    to = put_utf8(to, code);
  }
  return (size_t)(to - bytes);
}
