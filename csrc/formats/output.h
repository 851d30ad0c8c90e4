/* Bytes on their way out. The first failure is kept, so a writer checks once, at the end. */
#ifndef PK_OUTPUT_H
#define PK_OUTPUT_H

#include "scan/buffer.h"
#include "scan/wire.h"

/* A writer stops when it has about this much, and goes on when it is called again. */
enum { PK_OUTPUT_PIECE = 64 << 10 };

/* Starts zeroed. */
typedef struct {
  pk_buffer buffer;
  pk_status status;
} pk_output;

static inline void pk_put(pk_output *out, pk_text text) {
  pk_status status = pk_buffer_add(&out->buffer, text);
  out->status = status != PK_OK ? status : out->status;
}

#define PK_PUT_LITERAL(out, literal) pk_put((out), (pk_text){"" literal, sizeof(literal) - 1})

/* Puts `before` first, unless it is NUL. */
static inline void pk_put_decimal(pk_output *out, char before, uint64_t value) {
  char room[21], *at = room + sizeof room;
  do {
    *--at = (char)('0' + value % 10);
  } while ((value /= 10) != 0);
  if (before != '\0') {
    *--at = before;
  }
  pk_put(out, (pk_text){at, (size_t)(room + sizeof room - at)});
}

static inline void pk_put_varint(pk_output *out, uint64_t value) {
  pk_buffer *to = &out->buffer;
  pk_status status = PK_RESERVE(to->bytes, to->capacity, to->size + PK_LONGEST_VARINT + 1);
  to->size += status == PK_OK ? pk_encode_varint(to->bytes + to->size, value).size : 0;
  out->status = status != PK_OK ? status : out->status;
}

static inline pk_text pk_output_text(const pk_output *out) {
  return pk_buffer_text(&out->buffer, 0, out->buffer.size);
}

#endif
