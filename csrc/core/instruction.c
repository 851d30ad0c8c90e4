#include "core/instruction.h"

enum { PREFIX_BYTES = 8, DIGIT_BITS = 6, MOST_DIGITS = 11, ZERO = 0x80, KINDS = 3 };

pk_status pk_add_instruction(pk_profile *profile, pk_id prefix, uint64_t address, pk_id *id) {
  *id = 0;
  if (prefix == 0 || profile->skips_instructions) {
    return PK_OK;
  }
  pk_text start = pk_strings_get(&profile->strings, prefix);
  if (start.size != PREFIX_BYTES) {
    return PK_BAD_HANDLE;
  }
  char bytes[PREFIX_BYTES + MOST_DIGITS];
  size_t size = PREFIX_BYTES;
  memcpy(bytes, start.bytes, size);
  do {
    bytes[size++] = (char)(ZERO + address % (1U << DIGIT_BITS));
    address >>= DIGIT_BITS;
  } while (address != 0);
  return pk_profile_add_string(profile, (pk_text){bytes, size}, id);
}

bool pk_is_instruction(const pk_profile *profile, pk_id string) {
  pk_text text = pk_strings_get(&profile->strings, string);
  bool is_valid = text.size > PREFIX_BYTES && text.size <= PREFIX_BYTES + MOST_DIGITS;
  for (size_t i = 0; is_valid && i < text.size; i++) {
    is_valid = (uint8_t)(text.bytes[i] - ZERO) < (i == PREFIX_BYTES - 1 ? KINDS : 1 << DIGIT_BITS);
  }
  return is_valid;
}
