#include "scan/lookahead.h"

void pk_lookahead_fill(pk_lookahead *ahead, const pk_input *input, const pk_memo *memo) {
  pk_text rest = pk_input_unread(input);
  const pk_slot *slots[PK_LINES_AHEAD];
  size_t count = 0, slot_count = 0;
  for (const char *newline;
       count < PK_LINES_AHEAD && (newline = memchr(rest.bytes, '\n', rest.size)) != NULL; count++) {
    size_t size = (size_t)(newline - rest.bytes);
    ahead->sizes[count] = (uint32_t)size;
    if (pk_is_hashed_ahead(rest.bytes[0])) {
      ahead->hashes[count] =
          pk_hash(rest.bytes, pk_without_returns((pk_text){rest.bytes, size}).size);
      if (memo->index.capacity > 0) {
        slots[slot_count] = &memo->index.slots[ahead->hashes[count] & (memo->index.capacity - 1)];
        __builtin_prefetch(slots[slot_count++]);
      }
    }
    rest = (pk_text){newline + 1, rest.size - size - 1};
  }
  for (size_t i = 0; i < slot_count; i++) {
    const uint64_t *entry = memo->words + slots[i]->id;
    __builtin_prefetch(entry);
    __builtin_prefetch((const char *)((uintptr_t)entry + 48)); /* NOLINT: may lie past the end */
  }
  ahead->offset = pk_input_offset(input);
  ahead->next = 0;
  ahead->count = count;
}
