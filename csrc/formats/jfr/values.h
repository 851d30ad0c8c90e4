/* The numbers and strings of a Java Flight Recorder file. */
#ifndef PK_JFR_VALUES_H
#define PK_JFR_VALUES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/status.h"
#include "scan/simd.h"

/* After a fault every read gives 0, so a caller need only check once, at the end. It must be safe
 * to read PK_JFR_PADDING bytes from `end`. */
enum { PK_JFR_PADDING = 9 };
typedef struct {
  const uint8_t *at, *end;
  bool has_failed;
} pk_jfr_cursor;

/* The byte that a string starts with. */
enum { PK_JFR_NULL, PK_JFR_EMPTY, PK_JFR_POOLED, PK_JFR_UTF8, PK_JFR_UTF16, PK_JFR_LATIN1 };

static inline uint64_t pk_jfr_fail(pk_jfr_cursor *c) {
  c->at = c->end;
  c->has_failed = true;
  return 0;
}

static inline uint64_t pk_jfr_byte(pk_jfr_cursor *c) {
  return c->at < c->end ? *c->at++ : pk_jfr_fail(c);
}

/* The top bit of each byte that ends a varint. */
static inline uint64_t pk_jfr_last_bytes(uint64_t word) {
  return ~word & 0x8080808080808080U;
}

/* Seven bits to a byte, lowest first; but a ninth byte has eight. */
PK_INLINE uint64_t pk_jfr_varint(pk_jfr_cursor *c) {
  uint64_t value = *c->at;
  if (value < 0x80) {
    c->at++;
  } else {
    uint64_t word = pk_word_at((const char *)c->at), last = pk_jfr_last_bytes(word);
    value = word & (last ^ (last - 1));
    value = (value & 0x007f007f007f007fU) | (value & 0x7f007f007f007f00U) >> 1;
    value = (value & 0x00003fff00003fffU) | (value & 0x3fff00003fff0000U) >> 2;
    value = (value & 0x000000000fffffffU) | (value & 0x0fffffff00000000U) >> 4;
    value |= last != 0 ? 0 : (uint64_t)c->at[8] << 56;
    c->at += last != 0 ? __builtin_ctzll(last) / 8 + 1 : 9;
  }
  return c->at <= c->end ? value : pk_jfr_fail(c);
}

/* Passes over all the varints that end in a word at once. Stacks are most of a file. */
static inline void pk_jfr_skip_varints(pk_jfr_cursor *c, uint64_t count) {
  while (count >= 8 && c->end - c->at >= 9) {
    uint64_t last = pk_jfr_last_bytes(pk_word_at((const char *)c->at));
    count -= last != 0 ? (last >> 7) * 0x0101010101010101U >> 56 : 1;
    c->at += last != 0 ? 8 - __builtin_clzll(last) / 8 : 9;
  }
  for (; count > 0 && !c->has_failed; count--) {
    pk_jfr_varint(c);
  }
}

/* A number of items that follow. Each takes a byte at least. */
static inline size_t pk_jfr_count(pk_jfr_cursor *c) {
  uint64_t count = pk_jfr_varint(c);
  return (size_t)(count <= (uint64_t)(c->end - c->at) ? count : pk_jfr_fail(c));
}

static inline void pk_jfr_skip(pk_jfr_cursor *c, size_t size) {
  if (size <= (size_t)(c->end - c->at)) {
    c->at += size;
  } else {
    pk_jfr_fail(c);
  }
}

/* The bits of a float, which is written high byte first. */
static inline uint64_t pk_jfr_float_bits(pk_jfr_cursor *c) {
  uint64_t bits = 0;
  for (int i = 0; i < 4; i++) {
    bits = bits << 8 | pk_jfr_byte(c);
  }
  return bits;
}

#endif
