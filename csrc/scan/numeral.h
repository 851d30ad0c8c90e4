/* Numbers in text, read alike in every locale. */
#ifndef PK_NUMERAL_H
#define PK_NUMERAL_H

#include "scan/scan.h"

const char *pk_read_any_number(const char *at, const char *end, pk_number *number);

/* Reads a decimal times ten to the `places`, rounded to an integer: a double would lose the last
 * digits of a long timestamp. Returns where it ends, or NULL if there is none or it is too large.
 */
const char *pk_read_fixed_point(const char *at, const char *end, int places, int64_t *integer);

/* Reads a signed decimal with an optional fraction and exponent, or 0x and hex digits. Returns
 * where it ends, or NULL if there is none. An integer beyond 64 bits reads as infinity, which no
 * table accepts; hex wraps round instead, because addresses use all 64. */
static inline const char *pk_read_number(const char *at, const char *end, pk_number *number) {
  enum { SAFE_DIGITS = 18 };
  const char *next = at;
  uint64_t value = 0;
  for (; next < end && pk_is_digit(*next); next++) {
    value = 10 * value + (uint64_t)(*next - '0');
  }
  if (next == at || next - at > SAFE_DIGITS || (next < end && *next != ' ' && *next != ',')) {
    return pk_read_any_number(at, end, number);
  }
  *number = pk_integer((int64_t)value);
  return next;
}

#endif
