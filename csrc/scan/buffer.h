/* Bytes that a scanner keeps. */
#ifndef PK_BUFFER_H
#define PK_BUFFER_H

#include "core/strings.h"

/* Starts zeroed. */
typedef struct {
  char *bytes;
  size_t size, capacity;
} pk_buffer;

/* Bytes of a text, from 0. */
typedef struct {
  uint32_t start, end;
} pk_range;

static inline pk_status pk_buffer_add(pk_buffer *buffer, pk_text text) {
  PK_TRY(PK_RESERVE(buffer->bytes, buffer->capacity, buffer->size + text.size + 1));
  memcpy(buffer->bytes + buffer->size, text.bytes, text.size);
  buffer->size += text.size;
  return PK_OK;
}

static inline pk_text pk_buffer_text(const pk_buffer *buffer, size_t start, size_t size) {
  return (pk_text){size > 0 ? buffer->bytes + start : "", size};
}

static inline pk_text pk_range_text(const char *bytes, pk_range range) {
  return (pk_text){bytes + range.start, range.end - range.start};
}

#endif
