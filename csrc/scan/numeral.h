/* Numbers in text, read alike in every locale. */
#ifndef PK_NUMERAL_H
#define PK_NUMERAL_H

#include "scan/scan.h"

enum { PK_POWERS_OF_TEN = 20 };
extern const uint64_t pk_powers_of_ten[PK_POWERS_OF_TEN];

/* Its value, or -1. */
static inline int pk_hex_digit(char c) {
  int lower = c | 0x20;
  return pk_is_digit(c) ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* The nearest to `mantissa` over ten to the `places`. */
double pk_decimal_to_double(uint64_t mantissa, size_t places);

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

/* The value of 1 to 16 digits. */
PK_INLINE uint64_t pk_many_digits_at(const char *at, size_t count) {
  return count <= 8 ? pk_digits_at(at, count)
                    : pk_digits_at(at, count - 8) * 100000000 + pk_digits_at(at + count - 8, 8);
}

/* pk_read_number or, unless `places` is negative, pk_read_fixed_point; for text that may be read
 * past its end, as in simd.h. Plain decimals of up to 18 digits need no loop. */
PK_INLINE const char *pk_read_padded_number(const char *at, const char *end, int places,
                                            pk_number *number) {
  size_t whole = pk_count_digits(at);
  size_t fraction = at[whole] == '.' ? pk_count_digits(at + whole + 1) : 0;
  size_t scale = places < 0 ? fraction : (size_t)places;
  const char *after = at + whole + (fraction > 0) + fraction;
  bool is_plain = whole > 0 && fraction <= scale && whole + scale <= 18 && after <= end &&
                  (after == end || *after == ',' || *after == ']');
  *number = pk_integer(0);
  if (!is_plain) {
    return places < 0 ? pk_read_number(at, end, number)
                      : pk_read_fixed_point(at, end, places, &number->value.integer);
  }
  uint64_t digits = pk_many_digits_at(at, whole) * pk_powers_of_ten[scale];
  if (fraction > 0) {
    digits += pk_many_digits_at(at + whole + 1, fraction) * pk_powers_of_ten[scale - fraction];
  }
  *number = places < 0 && fraction > 0 ? pk_real(pk_decimal_to_double(digits, fraction))
                                       : pk_integer((int64_t)digits);
  return after;
}

#endif
