#include "formats/perf_script/reader.h"

#include <stdlib.h>

#include "scan/numeral.h"
#include "scan/simd.h"

static void zero_digits(char *text, pk_range span) {
  for (uint32_t at = span.start; at < span.end; at++) {
    text[at] = (char)(pk_is_digit(text[at]) ? '0' : text[at]);
  }
}

/* Copies a line with the digits of `layout` made 0, or all of them if it is NULL. */
static pk_status mask(pk_perf_script *s, pk_text line, const pk_header_layout *layout,
                      pk_text *masked) {
  PK_TRY(PK_RESERVE(s->masked, s->masked_capacity, line.size + 1));
  memcpy(s->masked, line.bytes, line.size);
  zero_digits(s->masked, layout != NULL ? layout->cost : (pk_range){0, (uint32_t)line.size});
  zero_digits(s->masked, layout != NULL ? layout->time : (pk_range){0});
  for (int i = 0; layout != NULL && i < PK_VARYING_SPANS; i++) {
    zero_digits(s->masked, layout->varying[i]);
  }
  *masked = (pk_text){s->masked, line.size};
  return PK_OK;
}

/* These look at 16 bytes, the width of a padded address. */
static size_t count_spaces(const char *at) {
  return (size_t)__builtin_ctzll(~pk_byte_mask_16(at, ' ', ' '));
}

static size_t count_hex_digits(const char *at) {
  return (size_t)__builtin_ctzll(~(pk_byte_mask_16(at, '0', '9') | pk_byte_mask_16(at, 'a', 'f')));
}

/* Makes `key` the frame's line without the address and the offset; or empty, if it lacks
 * either. PK_OVERREAD bytes after the line must be readable. */
static pk_status make_frame_key(pk_perf_script *s, pk_text line) {
  static const char MARK[] = "+0x";
  pk_buffer *key = &s->key;
  key->size = 0;
  const char *at = line.bytes + 1, *end = line.bytes + line.size;
  if (line.bytes[0] != '\t') {
    return PK_OK;
  }
  size_t indent = count_spaces(at);
  size_t digits = count_hex_digits(at + indent);
  at += indent + digits;
  const char *offset =
      digits > 0 && at < end && *at == ' ' ? memchr(at, MARK[0], (size_t)(end - at)) : NULL;
  if (offset == NULL || (size_t)(end - offset) <= strlen(MARK) ||
      memcmp(offset, MARK, strlen(MARK)) != 0) {
    return PK_OK;
  }
  offset += strlen(MARK);
  const char *rest = offset + count_hex_digits(offset);
  if (rest > offset && (rest == end || (rest < end && *rest == ' '))) {
    PK_TRY(pk_buffer_add(key, (pk_text){at, (size_t)(offset - at)}));
    PK_TRY(pk_buffer_add(key, (pk_text){rest, (size_t)(end - rest)}));
  }
  return PK_OK;
}

static bool has_module(const pk_profile *profile, pk_id frame) {
  return pk_function_at(profile, pk_frame_function(profile, frame)).module != 0;
}

/* Counts from the root. */
static pk_id frame_at(const pk_perf_script *s, size_t level) {
  return s->frames[s->depth - 1 - level];
}

static pk_status count_stack(pk_perf_script *s, pk_profile *profile) {
  size_t level = 0;
  while (level < s->depth && !has_module(profile, frame_at(s, level))) {
    level++;
  }
  s->stacks.all++;
  s->stacks.leaf_only += level == s->depth - 1;
  if (s->depth != s->depth_limit) {
    return PK_OK;
  }
  s->stacks.at_limit++;
  return pk_profile_add_node(profile, 0, s->truncated, &s->sample.node);
}

static pk_status close_block(pk_perf_script *s, pk_profile *profile) {
  if (!s->is_open) {
    return PK_OK;
  }
  s->is_open = false;
  if (s->depth == 0) {
    pk_id only = s->header.function != 0 ? s->header.function : s->no_stack;
    PK_TRY(pk_profile_add_node(profile, 0, only, &s->sample.node));
  } else {
    PK_TRY(count_stack(s, profile));
  }
  for (size_t level = 0; level < s->depth; level++) {
    PK_TRY(pk_profile_add_node(profile, s->sample.node, frame_at(s, level), &s->sample.node));
  }
  size_t metric = s->header.header.metric;
  double size = pk_number_size(s->cost);
  s->sums[metric].costs += size;
  s->sums[metric].squares += size * size;
  pk_row row;
  PK_TRY(pk_write_sample(profile, s->sample, &row));
  return pk_write_event(profile, row, PK_SELF(metric), s->cost, s->has_time ? &s->when : NULL);
}

static void open_block(pk_perf_script *s, pk_line_meaning header, pk_number cost) {
  s->is_open = true;
  s->has_time = false;
  s->header = header;
  s->cost = cost;
  s->sample = (pk_sample){.labels = header.header.labels};
  s->depth = 0;
}

/* Off-CPU samples have a dummy time, which is too large to pass. */
static bool read_time(pk_text seconds, pk_when *when) {
  enum { NANOSECOND_PLACES = 9 };
  const char *end = seconds.bytes + seconds.size;
  return seconds.size > 0 &&
         pk_read_fixed_point(seconds.bytes, end, NANOSECOND_PLACES, &when->time) == end &&
         when->time >= 0 && when->time < PK_MAX_TIME;
}

static pk_status scan_header(pk_perf_script *s, pk_profile *profile, pk_text line, pk_stop *stop) {
  pk_text masked;
  PK_TRY(mask(s, line, NULL, &masked));
  const pk_header_layout *layout = pk_memo_find(&s->layouts, masked, sizeof *layout);
  const pk_line_meaning *header = NULL;
  if (layout != NULL) {
    PK_TRY(mask(s, line, layout, &masked));
    header = pk_memo_find(&s->headers, masked, sizeof *header);
  }
  if (header == NULL) {
    *stop = (pk_stop){PK_UNKNOWN, line};
    return PK_OK;
  }
  PK_TRY(close_block(s, profile));
  pk_number cost = pk_integer(1);
  const char *digits = line.bytes + layout->cost.start, *end = line.bytes + layout->cost.end;
  if (digits < end && pk_read_number(digits, end, &cost) != end) {
    *stop = (pk_stop){PK_MALFORMED, line};
  } else {
    open_block(s, *header, cost);
    s->has_time = read_time(pk_range_text(line.bytes, layout->time), &s->when);
  }
  return PK_OK;
}

static pk_status add_frame(pk_perf_script *s, pk_id function) {
  if (s->depth == PK_MAX_DEPTH) {
    return PK_TOO_DEEP;
  }
  PK_TRY(PK_RESERVE(s->frames, s->frame_capacity, s->depth + 1));
  s->frames[s->depth++] = function;
  return PK_OK;
}

static pk_status scan_line(pk_perf_script *s, pk_profile *profile, pk_text line,
                           bool is_unterminated, pk_stop *stop) {
  PK_TRY(make_frame_key(s, line));
  pk_text key = pk_buffer_text(&s->key, 0, s->key.size);
  if (key.size == 0 && pk_trim_end(line).size == 0) {
    if (is_unterminated && line.size > 0) { /* cut off within the indentation */
      *stop = (pk_stop){PK_MALFORMED, line};
      return PK_OK;
    }
    /* A header's frames may come after a blank line, where a file was saved double-spaced. */
    return s->depth > 0 ? close_block(s, profile) : PK_OK;
  }
  const pk_line_meaning *meaning =
      key.size > 0 ? pk_memo_find(&s->frames_by_key, key, sizeof *meaning) : NULL;
  meaning = meaning != NULL ? meaning : pk_memo_find(&s->lines, line, sizeof *meaning);
  if (meaning == NULL) {
    return scan_header(s, profile, line, stop);
  }
  if (meaning->kind == PK_LINE_FRAME) {
    if (!s->is_open && s->headless) {
      open_block(s, (pk_line_meaning){.kind = PK_LINE_HEADER}, pk_integer(1));
    }
    if (s->is_open) {
      return add_frame(s, meaning->function);
    }
    *stop = (pk_stop){PK_MALFORMED, line};
  } else if (meaning->kind == PK_LINE_SOURCE && s->depth == 0) {
    s->sample.file = meaning->source.file;
    s->sample.line = meaning->source.line;
  } else if (meaning->kind == PK_LINE_SOURCE) {
    pk_id *frame = &s->frames[s->depth - 1];
    pk_location at = {pk_frame_function(profile, *frame), meaning->source.file,
                      meaning->source.line};
    return pk_profile_add_location(profile, at, frame);
  }
  return PK_OK;
}

pk_status pk_perf_script_run(pk_perf_script *scanner, pk_input *input, pk_profile *profile,
                             pk_stop *stop) {
  uint64_t pause = pk_input_offset(input) + PK_PAUSE_BYTES;
  while (stop->reason == PK_RUNNING) {
    pk_text line;
    PK_TRY(pk_scan_line(input, pause, &line, stop));
    if (line.bytes != NULL) {
      PK_TRY(scan_line(scanner, profile, line, input->unterminated, stop));
    }
  }
  if (stop->reason == PK_UNKNOWN) {
    pk_input_put_back(input);
  }
  return stop->reason == PK_ENDED && !input->cut ? close_block(scanner, profile) : PK_OK;
}

static pk_status answer_frame(pk_perf_script *s, pk_text line, pk_line_meaning meaning) {
  PK_TRY(PK_RESERVE(s->masked, s->masked_capacity, line.size + PK_OVERREAD));
  memset(s->masked + line.size, '\n', PK_OVERREAD);
  memcpy(s->masked, line.bytes, line.size);
  PK_TRY(make_frame_key(s, (pk_text){s->masked, line.size}));
  pk_text key = pk_buffer_text(&s->key, 0, s->key.size);
  return key.size > 0 ? pk_memo_add(&s->frames_by_key, key, &meaning, sizeof meaning)
                      : pk_memo_add(&s->lines, line, &meaning, sizeof meaning);
}

pk_status pk_perf_script_answer(pk_perf_script *scanner, pk_text line, pk_line_meaning meaning,
                                const pk_header_layout *layout) {
  if (meaning.kind == PK_LINE_FRAME && !meaning.depends_on_address) {
    return answer_frame(scanner, line, meaning);
  }
  if (meaning.kind != PK_LINE_HEADER) {
    return pk_memo_add(&scanner->lines, line, &meaning, sizeof meaning);
  }
  pk_text masked;
  PK_TRY(mask(scanner, line, NULL, &masked));
  PK_TRY(pk_memo_add(&scanner->layouts, masked, layout, sizeof *layout));
  PK_TRY(mask(scanner, line, layout, &masked));
  return pk_memo_add(&scanner->headers, masked, &meaning, sizeof meaning);
}

void pk_perf_script_free(pk_perf_script *scanner) {
  pk_memo_clear(&scanner->frames_by_key);
  pk_memo_clear(&scanner->lines);
  pk_memo_clear(&scanner->layouts);
  pk_memo_clear(&scanner->headers);
  free(scanner->masked);
  free(scanner->key.bytes);
  free(scanner->frames);
  *scanner = (pk_perf_script){0};
}
