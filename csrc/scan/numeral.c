#include "scan/numeral.h"

#include <inttypes.h>
#include <stdlib.h>

/* Digits, as an integer times a power of ten. */
typedef struct {
  uint64_t mantissa;
  int64_t exponent;
  size_t count;
} decimal;

const uint64_t pk_powers_of_ten[] = {1U,
                                     10U,
                                     100U,
                                     1000U,
                                     10000U,
                                     100000U,
                                     1000000U,
                                     10000000U,
                                     100000000U,
                                     1000000000U,
                                     10000000000U,
                                     100000000000U,
                                     1000000000000U,
                                     10000000000000U,
                                     100000000000000U,
                                     1000000000000000U,
                                     10000000000000000U,
                                     100000000000000000U,
                                     1000000000000000000U,
                                     10000000000000000000U};

static const char *read_hex(const char *at, const char *end, bool negative, pk_number *number) {
  const char *start = at;
  uint64_t value = 0;
  for (; at < end && pk_hex_digit(*at) >= 0; at++) {
    if (value >> 60 != 0) {
      return NULL;
    }
    value = value << 4 | (uint64_t)pk_hex_digit(*at);
  }
  *number = pk_integer((int64_t)(negative ? 0 - value : value));
  return at > start ? at : NULL;
}

static const char *read_digits(const char *at, const char *end, decimal *d, bool in_fraction) {
  for (; at < end && pk_is_digit(*at); at++, d->count++) {
    bool fits = d->mantissa <= (UINT64_MAX - 9) / 10;
    d->mantissa = fits ? 10 * d->mantissa + (uint64_t)(*at - '0') : d->mantissa;
    d->exponent += !fits - in_fraction;
  }
  return at;
}

static const char *read_exponent(const char *at, const char *end, decimal *d) {
  if (at == end || (*at != 'e' && *at != 'E')) {
    return at;
  }
  const char *digits = at + 1 + (at + 1 < end && (at[1] == '-' || at[1] == '+'));
  decimal power = {0};
  const char *after = read_digits(digits, end, &power, false);
  int64_t size = power.mantissa < 9999 ? (int64_t)power.mantissa : 9999;
  d->exponent += digits[-1] == '-' ? -size : size;
  return after > digits ? after : at;
}

/* One operation on two exact doubles rounds correctly. Past that, strtod does, from a text that
 * has no decimal point and so reads the same in every locale. */
static double to_double(decimal d) {
  static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  if (d.mantissa >> 53 == 0 && d.exponent >= -22 && d.exponent <= 22) {
    return d.exponent < 0 ? (double)d.mantissa / tens[-d.exponent]
                          : (double)d.mantissa * tens[d.exponent];
  }
#ifdef __SIZEOF_INT128__
  /* JavaScript writes up to 17 digits. A quotient of 60 bits or more, whose last bit says whether
   * there was a remainder, rounds as the exact one would. */
  if (d.mantissa >> 53 != 0 && d.exponent <= 0 && d.exponent > -PK_POWERS_OF_TEN) {
    __extension__ typedef unsigned __int128 wide;
    wide shifted = (wide)d.mantissa << 64, quotient = shifted / pk_powers_of_ten[-d.exponent];
    if (quotient >> 60 != 0) {
      return (double)(quotient | (quotient * pk_powers_of_ten[-d.exponent] != shifted)) * 0x1p-64;
    }
  }
#endif
  char text[48];
  (void)snprintf(text, sizeof text, "%" PRIu64 "e%" PRId64, d.mantissa, d.exponent);
  return strtod(text, NULL);
}

double pk_decimal_to_double(uint64_t mantissa, size_t places) {
  return to_double((decimal){mantissa, -(int64_t)places, 0});
}

const char *pk_read_any_number(const char *at, const char *end, pk_number *number) {
  bool negative = at < end && *at == '-';
  at += at < end && (negative || *at == '+');
  if (end - at > 2 && at[0] == '0' && at[1] == 'x') {
    return read_hex(at + 2, end, negative, number);
  }
  decimal d = {0};
  const char *whole = read_digits(at, end, &d, false);
  at = whole < end && *whole == '.' ? read_digits(whole + 1, end, &d, true) : whole;
  if (d.count == 0) {
    return NULL;
  }
  at = read_exponent(at, end, &d);
  if (at > whole) {
    *number = pk_real(negative ? -to_double(d) : to_double(d));
  } else if (d.exponent == 0 && d.mantissa <= (uint64_t)INT64_MAX + negative) {
    *number = pk_integer((int64_t)(negative ? 0 - d.mantissa : d.mantissa));
  } else {
    *number = pk_real(INFINITY);
  }
  return at;
}

const char *pk_read_fixed_point(const char *at, const char *end, int places, int64_t *integer) {
  bool negative = at < end && *at == '-';
  decimal d = {.exponent = places};
  at = read_digits(at + negative, end, &d, false);
  at = at < end && *at == '.' ? read_digits(at + 1, end, &d, true) : at;
  at = read_exponent(at, end, &d);
  for (; d.exponent < 0 && d.mantissa > 0; d.exponent++) {
    d.mantissa = d.mantissa / 10 + (d.exponent == -1 && d.mantissa % 10 >= 5);
  }
  for (; d.exponent > 0 && d.mantissa > 0; d.exponent--) {
    if (__builtin_mul_overflow(d.mantissa, 10, &d.mantissa)) {
      return NULL;
    }
  }
  *integer = (int64_t)(negative ? 0 - d.mantissa : d.mantissa);
  return d.count > 0 && d.mantissa <= INT64_MAX ? at : NULL;
}
