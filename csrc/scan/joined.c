#include "scan/joined.h"

#include <stdlib.h>

#include "scan/numeral.h"

static size_t common_prefix(const char *a, const char *b, size_t size) {
  enum { STEP = 32 };
  size_t at = 0;
  while (at + STEP <= size && memcmp(a + at, b + at, STEP) == 0) {
    at += STEP;
  }
  while (at < size && a[at] == b[at]) {
    at++;
  }
  return at;
}

/* Cuts the cost off the end of a line. Frames may hold spaces, so it follows the last one. */
static bool split_cost(pk_text *line, pk_number *cost) {
  const char *end = line->bytes + line->size, *digits = end;
  while (digits > line->bytes && !pk_is_blank(digits[-1])) {
    digits--;
  }
  bool is_hex = memchr(digits, 'x', (size_t)(end - digits)) != NULL;
  if (digits == line->bytes || is_hex || pk_read_number(digits, end, cost) != end) {
    return false;
  }
  line->size = (size_t)(digits - line->bytes) - 1;
  return true;
}

static size_t frame_end(const pk_joined *s, size_t at) {
  const char *separator = memchr(s->text + at, s->separator, s->size - at);
  return separator != NULL ? (size_t)(separator - s->text) : s->size;
}

static size_t next_frame(const pk_joined *s) {
  return s->depth > 0 ? s->frames[s->depth - 1].end + 1 : 0;
}

static pk_status start_stack(pk_joined *s, pk_text stack) {
  PK_TRY(PK_RESERVE(s->text, s->text_capacity, stack.size + 1));
  size_t shared = common_prefix(s->text, stack.bytes, s->size < stack.size ? s->size : stack.size);
  while (s->depth > 0 && s->frames[s->depth - 1].end >= shared) {
    s->depth--;
  }
  memcpy(s->text + shared, stack.bytes + shared, stack.size - shared);
  s->size = stack.size;
  s->unfinished = true;
  return PK_OK;
}

static pk_status name_frame(pk_joined *s, pk_profile *profile, pk_text frame) {
  pk_id name, function = 0;
  PK_TRY(pk_profile_add_string(profile, frame, &name));
  if (name != 0) {
    PK_TRY(pk_profile_add_function(profile, (pk_function){.name = name}, &function));
  }
  return pk_joined_answer(s, frame, function);
}

static pk_status finish_stack(pk_joined *s, pk_profile *profile, pk_stop *stop) {
  pk_id node = s->depth > 0 ? s->frames[s->depth - 1].node : 0;
  for (size_t at = next_frame(s); at < s->size; at = next_frame(s)) {
    pk_text frame = {s->text + at, frame_end(s, at) - at};
    const pk_id *function = pk_memo_find(&s->functions, frame, sizeof *function);
    if (function == NULL && s->verbatim) {
      PK_TRY(name_frame(s, profile, frame));
      continue;
    }
    if (function == NULL) {
      *stop = (pk_stop){PK_UNKNOWN, frame};
      return PK_OK;
    }
    if (s->depth == PK_MAX_DEPTH) {
      return PK_TOO_DEEP;
    }
    if (*function != 0) {
      PK_TRY(pk_profile_add_node(profile, node, *function, &node));
    }
    PK_TRY(PK_RESERVE(s->frames, s->frame_capacity, s->depth + 1));
    s->frames[s->depth++] = (pk_joined_frame){at + frame.size, node};
  }
  s->unfinished = false;
  if (node == 0) {
    PK_TRY(pk_profile_add_node(profile, 0, s->no_stack, &node));
  }
  return pk_write_cost(profile, (pk_sample){.node = node}, PK_SELF(0), s->cost);
}

static pk_status scan_line(pk_joined *s, pk_text line, pk_stop *stop) {
  pk_text stack = pk_trim_end(line);
  if (stack.size == 0) {
    return PK_OK;
  }
  if ((s->comment != 0 && line.bytes[0] == s->comment) || !split_cost(&stack, &s->cost)) {
    *stop = (pk_stop){PK_MALFORMED, line};
    return PK_OK;
  }
  return start_stack(s, stack);
}

pk_status pk_joined_run(pk_joined *scanner, pk_input *input, pk_profile *profile, pk_stop *stop) {
  uint64_t pause = pk_input_offset(input) + PK_PAUSE_BYTES;
  while (stop->reason == PK_RUNNING) {
    pk_text line = {0};
    PK_TRY(scanner->unfinished ? finish_stack(scanner, profile, stop)
                               : pk_scan_line(input, pause, &line, stop));
    if (line.bytes != NULL) {
      PK_TRY(scan_line(scanner, line, stop));
    }
  }
  return PK_OK;
}

pk_status pk_joined_answer(pk_joined *scanner, pk_text frame, pk_id function) {
  return pk_memo_add(&scanner->functions, frame, &function, sizeof function);
}

void pk_joined_free(pk_joined *scanner) {
  pk_memo_clear(&scanner->functions);
  free(scanner->text);
  free(scanner->frames);
  *scanner = (pk_joined){0};
}
