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

/* The answer for `text`, valid until the next is added; or NULL. */
static inline void *pk_memo_find(const pk_memo *memo, pk_text text, size_t answer_size) {
  uint32_t hash = pk_hash(text.bytes, text.size), probe = hash;
  pk_id id;
  while ((id = pk_index_next(&memo->index, hash, &probe)) != 0) {
    uint64_t *answer = memo->words + id;
    if (answer[-1] == text.size &&
        memcmp(answer + pk_words(answer_size), text.bytes, text.size) == 0) {
      return answer;
    }
  }
  return NULL;
}

pk_status pk_memo_add(pk_memo *memo, pk_text text, const void *answer, size_t answer_size);
void pk_memo_clear(pk_memo *memo);

#endif
