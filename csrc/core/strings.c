#include "core/strings.h"

#include <stdlib.h>

static pk_id find(const pk_strings *strings, pk_text text, uint32_t hash) {
  uint32_t probe = hash;
  pk_id id;
  while ((id = pk_index_next(&strings->index, hash, &probe)) != 0) {
    if (pk_text_compare(pk_strings_get(strings, id), text) == 0) {
      break;
    }
  }
  return id;
}

pk_id pk_strings_find(const pk_strings *strings, pk_text text) {
  return find(strings, text, pk_hash(text.bytes, text.size));
}

pk_status pk_strings_push(pk_strings *strings, pk_text text, pk_id *id) {
  size_t start = strings->count > 0 ? strings->ends[strings->count] : 0;
  PK_TRY(strings->count + 1 < INT32_MAX ? PK_OK : PK_TOO_LARGE);
  PK_TRY(PK_RESERVE(strings->bytes, strings->byte_capacity, start + text.size));
  PK_TRY(PK_RESERVE(strings->ends, strings->end_capacity, strings->count + 2));
  memcpy(strings->bytes + start, text.bytes, text.size);
  strings->ends[strings->count++] = start;
  strings->ends[strings->count] = start + text.size;
  *id = (pk_id)strings->count;
  return PK_OK;
}

pk_status pk_strings_intern(pk_strings *strings, pk_text text, pk_id *id) {
  *id = 0;
  if (text.size == 0) {
    return PK_OK;
  }
  uint32_t hash = pk_hash(text.bytes, text.size);
  *id = find(strings, text, hash);
  if (*id != 0) {
    return PK_OK;
  }
  PK_TRY(pk_strings_push(strings, text, id));
  return pk_index_add(&strings->index, hash, *id);
}

pk_status pk_strings_index(pk_strings *strings) {
  PK_TRY(pk_index_reserve(&strings->index, strings->count));
  for (pk_id id = 1; id <= strings->count; id++) {
    pk_text text = pk_strings_get(strings, id);
    PK_TRY(pk_index_add(&strings->index, pk_hash(text.bytes, text.size), id));
  }
  return PK_OK;
}

size_t pk_strings_bytes(const pk_strings *strings) {
  return strings->byte_capacity + strings->end_capacity * sizeof *strings->ends +
         strings->index.capacity * sizeof(pk_slot);
}

void pk_strings_free(pk_strings *strings) {
  free(strings->bytes);
  free(strings->ends);
  pk_index_free(&strings->index);
  *strings = (pk_strings){0};
}

int pk_text_compare(pk_text a, pk_text b) {
  int order = memcmp(a.bytes, b.bytes, a.size < b.size ? a.size : b.size);
  return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}
