/* A cost: an exact 64-bit integer until a fraction touches it. */
#ifndef PK_NUMBER_H
#define PK_NUMBER_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef union {
  int64_t integer;
  double real;
} pk_value;

/* All bits zero is the integer 0. */
typedef struct {
  pk_value value;
  bool is_real;
} pk_number;

static inline pk_number pk_integer(int64_t integer) {
  return (pk_number){.value.integer = integer};
}

/* Whole values become integers, so that JSON's doubles do not cost a metric its exactness. */
static inline pk_number pk_real(double real) {
  if (fabs(real) <= 0x1p53 && real == (double)(int64_t)real) {
    return pk_integer((int64_t)real);
  }
  return (pk_number){.value.real = real, .is_real = true};
}

static inline double pk_number_real(pk_number n) {
  return n.is_real ? n.value.real : (double)n.value.integer;
}

static inline double pk_number_size(pk_number n) {
  return fabs(pk_number_real(n));
}

static inline bool pk_number_is_zero(pk_number n) {
  return n.is_real ? n.value.real == 0 : n.value.integer == 0;
}

/* For derived figures. Sums of self costs cannot overflow (see pk_profile_finish); a sum of
 * nested calls that does is about to be capped, and carries on as a double. */
static inline pk_number pk_number_add(pk_number a, pk_number b) {
  int64_t sum;
  if (a.is_real || b.is_real || __builtin_add_overflow(a.value.integer, b.value.integer, &sum)) {
    return pk_real(pk_number_real(a) + pk_number_real(b));
  }
  return pk_integer(sum);
}

static inline pk_number pk_number_subtract(pk_number a, pk_number b) {
  int64_t rest;
  if (a.is_real || b.is_real || __builtin_sub_overflow(a.value.integer, b.value.integer, &rest)) {
    return pk_real(pk_number_real(a) - pk_number_real(b));
  }
  return pk_integer(rest);
}

/* False on overflow. */
static inline bool pk_number_multiply(pk_number a, pk_number b, pk_number *product) {
  if (a.is_real || b.is_real) {
    *product = pk_real(pk_number_real(a) * pk_number_real(b));
    return isfinite(pk_number_real(*product));
  }
  product->is_real = false;
  return !__builtin_mul_overflow(a.value.integer, b.value.integer, &product->value.integer);
}

/* `part` out of `whole` of n; exact when that is all of it. */
static inline pk_number pk_number_share(pk_number n, double part, double whole) {
  return part == whole ? n : pk_real(pk_number_real(n) * part / whole);
}

static inline int pk_number_compare(pk_number a, pk_number b) {
  if (a.is_real || b.is_real) {
    return (pk_number_real(a) > pk_number_real(b)) - (pk_number_real(a) < pk_number_real(b));
  }
  return (a.value.integer > b.value.integer) - (a.value.integer < b.value.integer);
}

#endif
