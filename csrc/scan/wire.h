/* The wire format of protocol buffers. Each function takes its value off the front of a text.
 * One that fails because the text ran out leaves it empty. */
#ifndef PK_WIRE_H
#define PK_WIRE_H

#include "core/strings.h"

typedef enum { PK_VARINT = 0, PK_FIXED64 = 1, PK_SIZED = 2, PK_FIXED32 = 5 } pk_wire_type;

#define PK_MAX_FIELD_NUMBER ((1 << 29) - 1)

typedef struct {
  uint32_t number;
  pk_wire_type type;
  uint64_t value; /* of a sized field, its size */
  pk_text bytes;  /* the value as it was written; so one number reads like a packed list */
} pk_field;

static inline bool pk_take_bytes(pk_text *from, uint64_t size, pk_text *bytes) {
  *bytes = (pk_text){from->bytes, size < from->size ? (size_t)size : from->size};
  *from = (pk_text){from->bytes + bytes->size, from->size - bytes->size};
  return bytes->size == size;
}

static inline bool pk_take_varint(pk_text *from, uint64_t *value) {
  if (from->size > 0 && (uint8_t)*from->bytes < 0x80) {
    *value = (uint8_t)*from->bytes++;
    from->size--;
    return true;
  }
  *value = 0;
  for (int shift = 0; shift < 64 && from->size > 0; shift += 7) {
    uint8_t byte = (uint8_t)*from->bytes++;
    from->size--;
    *value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) {
      return true;
    }
  }
  return false;
}

static inline bool pk_take_fixed(pk_text *from, size_t size, uint64_t *value) {
  pk_text bytes;
  bool is_whole = pk_take_bytes(from, size, &bytes);
  for (*value = 0; bytes.size > 0;) {
    *value = *value << 8 | (uint8_t)bytes.bytes[--bytes.size];
  }
  return is_whole;
}

/* All of a field but the contents of a sized one. */
static inline bool pk_take_head(pk_text *from, pk_field *field) {
  uint64_t tag;
  if (!pk_take_varint(from, &tag) || tag >> 3 == 0 || tag >> 3 > PK_MAX_FIELD_NUMBER) {
    return false;
  }
  *field = (pk_field){(uint32_t)(tag >> 3), (pk_wire_type)(tag & 7), 0, *from};
  bool taken = false;
  if (field->type == PK_VARINT || field->type == PK_SIZED) {
    taken = pk_take_varint(from, &field->value);
  } else if (field->type == PK_FIXED64 || field->type == PK_FIXED32) {
    taken = pk_take_fixed(from, field->type == PK_FIXED64 ? 8 : 4, &field->value);
  }
  field->bytes.size -= from->size;
  return taken;
}

static inline bool pk_take_field(pk_text *from, pk_field *field) {
  return pk_take_head(from, field) &&
         (field->type != PK_SIZED || pk_take_bytes(from, field->value, &field->bytes));
}

enum { PK_LONGEST_VARINT = 10 };

static inline pk_text pk_encode_varint(char *room, uint64_t value) {
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) {
    room[size++] = (char)(value | 0x80);
  }
  room[size++] = (char)value;
  return (pk_text){room, size};
}

/* Whether `bytes` can be read as varints. */
static inline bool pk_is_list(const pk_field *field) {
  return field->type == PK_VARINT || field->type == PK_SIZED;
}

#endif
