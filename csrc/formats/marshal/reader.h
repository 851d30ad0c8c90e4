/* Splits Python's marshal format, which pstats files are, into tokens: a tag byte, then a number
 * of some size, and for a string that many bytes. The parser says what each tag is. */
#ifndef PK_MARSHAL_H
#define PK_MARSHAL_H

#include "scan/input.h"

typedef enum {
  PK_TAG_UNDEFINED,
  PK_TAG_NUMBER,
  PK_TAG_STRING,
  PK_TAG_LIST,
  PK_TAG_OPEN_LIST, /* ends at a stop, and not after a count */
  PK_TAG_STOP,
  PK_TAG_REFERENCE,
  PK_TAG_CONSTANT,
  PK_TAG_READ_BY_LUA,
} pk_tag_kind;

typedef struct {
  pk_tag_kind kind;
  size_t size; /* of the number that follows; 0 if there is none */
  bool is_signed, is_real, is_big_endian;
  bool is_remembered; /* a later reference may stand for this value */
} pk_tag;

typedef struct {
  pk_tag tags[256];
  uint64_t start; /* of the outermost value being read */
} pk_marshal;

typedef struct {
  pk_tag tag;
  uint8_t byte;
  uint64_t number;   /* its value, its length or its count, or what it refers to */
  const char *bytes; /* of a string; valid until the next token */
} pk_token;

static inline pk_status pk_marshal_take(const pk_marshal *m, pk_input *input, uint64_t size,
                                        const char **bytes) {
  if (pk_input_unread(input).size < size) {
    bool is_too_long = size > PK_MAX_RECORD || pk_input_offset(input) - m->start > PK_MAX_RECORD;
    PK_TRY(is_too_long ? PK_TOO_LONG : PK_OK);
    PK_TRY(input->window.bytes != NULL ? pk_input_need(input, (size_t)size) : PK_READ_FAILED);
    PK_TRY(pk_input_unread(input).size < size ? PK_CUT_VALUE : PK_OK);
  }
  *bytes = pk_input_unread(input).bytes;
  pk_input_skip(input, (size_t)size);
  return PK_OK;
}

/* Reads a token, but for the bytes of a string. */
static inline pk_status pk_marshal_head(const pk_marshal *m, pk_input *input, pk_token *token) {
  PK_TRY(pk_marshal_take(m, input, 1, &token->bytes));
  token->byte = (uint8_t)*token->bytes;
  pk_tag tag = token->tag = m->tags[token->byte];
  token->number = 0;
  if (tag.size > 0) {
    PK_TRY(pk_marshal_take(m, input, tag.size, &token->bytes));
    uint64_t bits = 0, sign = (uint64_t)tag.is_signed << (8 * tag.size - 1);
    for (size_t i = 0; i < tag.size; i++) {
      bits = bits << 8 | (uint8_t)token->bytes[tag.is_big_endian ? i : tag.size - 1 - i];
    }
    token->number = (bits ^ sign) - sign;
  }
  return PK_OK;
}

static inline pk_status pk_marshal_next(const pk_marshal *m, pk_input *input, pk_token *token) {
  PK_TRY(pk_marshal_head(m, input, token));
  bool is_string = token->tag.kind == PK_TAG_STRING;
  return is_string ? pk_marshal_take(m, input, token->number, &token->bytes) : PK_OK;
}

/* Goes back to the tag of the last token, which is no string. */
static inline void pk_marshal_put_back(pk_input *input, const pk_token *token) {
  size_t size = 1 + token->tag.size;
  pk_input_step_back(input, size <= input->window.start ? size : 0);
}

#endif
