/* Looks at many bytes of text in one step. Text in an input's window may be read a little past its
 * end, so callers need only ignore what they find there. */
#ifndef PK_SIMD_H
#define PK_SIMD_H

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__) && !defined(PK_PORTABLE)
#define PK_HAS_SSE2
#include <emmintrin.h>
#endif

/* Eight bytes, the first lowest. */
static inline uint64_t pk_word_at(const char *at) {
  uint64_t word;
  memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  word = __builtin_bswap64(word);
#endif
  return word;
}

/* A bit for each of 16 bytes, the first lowest, that is from `low` to `high`. Both are ASCII. */
static inline uint64_t pk_byte_mask_16(const char *at, char low, char high) {
#ifdef PK_HAS_SSE2
  __m128i bytes = _mm_loadu_si128((const __m128i *)at);
  if (low == high) {
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(low)));
  }
  __m128i moved = _mm_add_epi8(bytes, _mm_set1_epi8((char)(127 - high)));
  return (uint32_t)_mm_movemask_epi8(
      _mm_cmpgt_epi8(moved, _mm_set1_epi8((char)(126 - high + low))));
#else
  const uint64_t ones = 0x0101010101010101U, tops = ones << 7;
  uint64_t marks = 0;
  for (int half = 0; half < 16; half += 8) {
    uint64_t word = pk_word_at(at + half), rest = word & ~tops;
    uint64_t inside = (rest + ones * (128 - low)) & ~(rest + ones * (127 - high)) & ~word & tops;
    marks |= (inside >> 7) * 0x0102040810204080U >> 56 << half;
  }
  return marks;
#endif
}

static inline uint64_t pk_byte_mask_64(const char *at, char low, char high) {
  return pk_byte_mask_16(at, low, high) | pk_byte_mask_16(at + 16, low, high) << 16 |
         pk_byte_mask_16(at + 32, low, high) << 32 | pk_byte_mask_16(at + 48, low, high) << 48;
}

/* How many decimal digits come first, up to 16. */
static inline size_t pk_count_digits(const char *at) {
  return (size_t)__builtin_ctzll(~pk_byte_mask_16(at, '0', '9'));
}

static inline size_t pk_count_hex_digits(const char *at) {
  return (size_t)__builtin_ctzll(~(pk_byte_mask_16(at, '0', '9') | pk_byte_mask_16(at, 'a', 'f') |
                                   pk_byte_mask_16(at, 'A', 'F')));
}

/* The value of 1 to 8 decimal digits; a larger count is less 8. Each multiplication joins
 * neighbours in pairs. */
static inline uint64_t pk_digits_at(const char *at, size_t count) {
  uint64_t word = pk_word_at(at) << ((0 - 8 * count) & 63);
  word = (word & 0x0f0f0f0f0f0f0f0fU) * (1 + (10 << 8)) >> 8;
  word = (word & 0x00ff00ff00ff00ffU) * (1 + (100 << 16)) >> 16;
  return (word & 0x0000ffff0000ffffU) * (1 + (UINT64_C(10000) << 32)) >> 32;
}

/* The same in base 16. A letter has bit 6 set, and is worth 9 more than its low four bits. */
static inline uint64_t pk_hex_digits_at(const char *at, size_t count) {
  uint64_t word = pk_word_at(at) << ((0 - 8 * count) & 63);
  word = (word & 0x0f0f0f0f0f0f0f0fU) + 9 * (word >> 6 & 0x0101010101010101U);
  word = word * (1 + (0x10 << 8)) >> 8;
  word = (word & 0x00ff00ff00ff00ffU) * (1 + (0x100 << 16)) >> 16;
  return (word & 0x0000ffff0000ffffU) * (1 + (UINT64_C(0x10000) << 32)) >> 32;
}

#endif
