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
  uint32_t generation; /* how often it has been cleared */
} pk_memo;

/* Where a text's answer is likely to be. */
typedef struct {
  uint32_t hash, generation;
  pk_id id;
} pk_hint;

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

/* Many texts are found faster in three steps: this for each, pk_memo_prefetch for them all, and
 * then pk_memo_find_hinted for each. */
static inline pk_hint pk_memo_hint(const pk_memo *memo, pk_text text) {
  pk_hint hint = {pk_hash(text.bytes, text.size), memo->generation, 0};
  pk_index_prefetch(&memo->index, hint.hash);
  return hint;
}

/* Asks for the first `size` bytes of each entry. */
static inline void pk_memo_prefetch(const pk_memo *memo, pk_hint *hints, size_t count,
                                    size_t size) {
  pk_index index = memo->index;
  const uint64_t *words = memo->words;
  for (pk_hint *hint = hints; hint < hints + count; hint++) {
    uint32_t probe = hint->hash;
    hint->id = pk_index_next(&index, hint->hash, &probe);
    size_t start = ((size_t)hint->id - 1) * sizeof *words;
    for (size_t at = 0; at < size; at += PK_CACHE_LINE) {
      pk_prefetch(words, start + at);
    }
    pk_prefetch(words, start + size - 1);
  }
}

static inline void *pk_memo_find_hinted(const pk_memo *memo, pk_hint hint, pk_text text,
                                        size_t answer_size) {
  return hint.id != 0 && hint.generation == memo->generation &&
                 pk_memo_holds(memo, hint.id, text, answer_size)
             ? memo->words + hint.id
             : pk_memo_find(memo, text, answer_size);
}

pk_status pk_memo_add(pk_memo *memo, pk_text text, const void *answer, size_t answer_size);
void pk_memo_clear(pk_memo *memo);

#endif
