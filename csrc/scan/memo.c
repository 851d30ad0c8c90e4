#include "scan/memo.h"

#include <stdlib.h>

#define MAX_WORDS (((size_t)256 << 20) / 8)

pk_status pk_memo_add(pk_memo *memo, pk_text text, const void *answer, size_t answer_size) {
  void *known = pk_memo_find(memo, text, answer_size);
  if (known != NULL) {
    memcpy(known, answer, answer_size);
    return PK_OK;
  }
  size_t size = 1 + pk_words(answer_size) + pk_words(text.size);
  if (memo->count + size > MAX_WORDS) {
    pk_memo_clear(memo);
  }
  PK_TRY(PK_RESERVE(memo->words, memo->capacity, memo->count + size));
  PK_TRY(pk_index_add(&memo->index, pk_hash(text.bytes, text.size), memo->count + 1));
  uint64_t *entry = memo->words + memo->count;
  entry[0] = text.size;
  memcpy(entry + 1, answer, answer_size);
  memcpy(entry + 1 + pk_words(answer_size), text.bytes, text.size);
  memo->count += size;
  return PK_OK;
}

void pk_memo_clear(pk_memo *memo) {
  free(memo->words);
  pk_index_free(&memo->index);
  *memo = (pk_memo){0};
}
