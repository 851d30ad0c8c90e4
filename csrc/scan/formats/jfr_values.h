/* The numbers and strings of a Java Flight Recorder file. */
#ifndef PK_JFR_VALUES_H
#define PK_JFR_VALUES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* After a fault every read gives 0, so a caller need only check once, at the end. */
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

/* Seven bits to a byte, lowest first; but a ninth byte has eight. */
static inline uint64_t pk_jfr_varint(pk_jfr_cursor *c) {
  uint64_t value = 0;
  for (int shift = 0; shift < 56; shift += 7) {
    uint64_t byte = pk_jfr_byte(c);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) {
      return value;
    }
  }
  return value | pk_jfr_byte(c) << 56;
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

#endif
