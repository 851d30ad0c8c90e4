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

static pk_sample without_instruction(const pk_profile *profile, pk_id id) {
  pk_sample sample = pk_sample_at(profile, id);
  sample.instruction = 0;
  return sample;
}

bool pk_is_same_but_for_instruction(const pk_profile *profile, pk_id sample, pk_id other) {
  pk_sample a = without_instruction(profile, sample), b = without_instruction(profile, other);
  return memcmp(&a, &b, sizeof a) == 0;
}

/* A counting sort by group, where groups are numbered as they are met. */
static pk_status gather(const pk_profile *profile, pk_id *samples, pk_table *keys,
                        pk_pool *scratch) {
  size_t count = profile->samples.count;
  pk_id *groups, *next, *sorted;
  PK_TRY(PK_TAKE(scratch, groups, count));
  PK_TRY(PK_TAKE(scratch, next, count + 2));
  PK_TRY(PK_TAKE(scratch, sorted, count));
  for (size_t i = 0; i < count; i++) {
    pk_sample key = without_instruction(profile, samples[i]);
    PK_TRY(pk_table_intern(keys, &key, sizeof key, &groups[i]));
    next[groups[i] + 1]++;
  }
  for (size_t group = 1; group <= keys->count; group++) {
    next[group] += next[group - 1];
  }
  for (size_t i = 0; i < count; i++) {
    sorted[next[groups[i]]++] = samples[i];
  }
  memcpy(samples, sorted, count * sizeof *samples);
  return PK_OK;
}

pk_status pk_gather_instructions(const pk_profile *profile, pk_id *samples, pk_pool *scratch) {
  for (pk_id id = 1; id <= profile->samples.count; id++) {
    if (pk_sample_at(profile, id).instruction != 0) {
      pk_table keys = {0};
      pk_status status = gather(profile, samples, &keys, scratch);
      pk_table_free(&keys);
      return status;
    }
  }
  return PK_OK;
}
