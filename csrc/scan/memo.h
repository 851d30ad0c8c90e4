/* A scanner's memory of the answers that it was given, by text. When it is full it forgets them
 * all and they are asked for again, so it stays small whatever the input. */
#ifndef PK_MEMO_H
#define PK_MEMO_H

#include "core/strings.h"

/* Starts zeroed. Every answer in one memo has the same size, and needs 8-byte alignment at most. */
typedef struct {
  uint64_t *words; /* for each entry: the text's size, the answer, the text */
  size_t count, capacity;
  pk_index index;
} pk_memo;

static inline size_t pk_words(size_t bytes) {
  return (bytes + 7) / 8;
}

/* Most texts are short enough that calling memcmp would cost more than comparing. */
static inline bool pk_same_bytes(const char *a, const char *b, size_t size) {
  if (size < 4 || size > 16) {
    return memcmp(a, b, size) == 0;
  }
  if (size < 8) {
    return pk_hash_load(a, 4) == pk_hash_load(b, 4) &&
           pk_hash_load(a + size - 4, 4) == pk_hash_load(b + size - 4, 4);
  }
  return pk_hash_load(a, 8) == pk_hash_load(b, 8) &&
         pk_hash_load(a + size - 8, 8) == pk_hash_load(b + size - 8, 8);
}

static inline bool pk_memo_holds(const pk_memo *memo, pk_id id, pk_text text, size_t answer_size) {
  const uint64_t *answer = memo->words + id;
  return answer[-1] == text.size &&
         pk_same_bytes((const char *)(answer + pk_words(answer_size)), text.bytes, text.size);
}

/* The answer for `text`, valid until the next is added; or NULL. */
static inline void *pk_memo_find(const pk_memo *memo, pk_text text, size_t answer_size) {
  uint32_t hash = pk_hash(text.bytes, text.size), probe = hash;
  pk_id id;
  while ((id = pk_index_next(&memo->index, hash, &probe)) != 0) {
    if (pk_memo_holds(memo, id, text, answer_size)) {
      return memo->words + id;
    }
  }
  return NULL;
}

pk_status pk_memo_add(pk_memo *memo, pk_text text, const void *answer, size_t answer_size);
void pk_memo_clear(pk_memo *memo);

#endif
