#include "scan/formats/perf_script.h"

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

/* Appends a frame's key, which is its line without the address and the offset; or nothing, if it
 * lacks either. PK_OVERREAD bytes after the line must be readable. */
static pk_status add_frame_key(const pk_prefix *mark, pk_text line, pk_buffer *key) {
  const char *at = line.bytes + 1, *end = line.bytes + line.size;
  if (mark->size == 0 || line.bytes[0] != '\t') {
    return PK_OK;
  }
  size_t indent = count_spaces(at);
  size_t digits = count_hex_digits(at + indent);
  at += indent + digits;
  const char *offset =
      digits > 0 && at < end && *at == ' ' ? memchr(at, mark->bytes[0], (size_t)(end - at)) : NULL;
  if (offset == NULL || (size_t)(end - offset) <= mark->size) {
    return PK_OK;
  }
  for (size_t i = 0; i < mark->size; i++) {
    if (*offset++ != mark->bytes[i]) {
      return PK_OK;
    }
  }
  const char *rest = offset + count_hex_digits(offset);
  if (rest > offset && (rest == end || (rest < end && *rest == ' '))) {
    PK_TRY(pk_buffer_add(key, (pk_text){at, (size_t)(offset - at)}));
    PK_TRY(pk_buffer_add(key, (pk_text){rest, (size_t)(end - rest)}));
  }
  return PK_OK;
}

static pk_status flush_queue(pk_perf_script *s, pk_profile *profile) {
  pk_lookup lookups[PK_LOOKUPS];
  size_t count = s->queue.count;
  s->queue.count = 0;
  for (size_t i = 0; i < count; i++) {
    lookups[i] = pk_stack_queue_at(&s->queue, i);
    lookups[i].node = pk_id_map_get(&profile->roots, *lookups[i].frames);
    lookups[i].frames += lookups[i].node != 0;
  }
  pk_nodes_look_up(&profile->nodes, lookups, count);
  for (size_t i = 0; i < count; i++) {
    pk_sample sample = s->queued[i].sample;
    for (sample.node = lookups[i].node; lookups[i].frames < lookups[i].end;) {
      PK_TRY(pk_profile_add_node(profile, sample.node, *lookups[i].frames++, &sample.node));
    }
    PK_TRY(pk_profile_charge(profile, sample, PK_SELF(s->queued[i].metric), s->queued[i].cost));
  }
  return PK_OK;
}

static pk_status close_block(pk_perf_script *s, pk_profile *profile) {
  if (!s->is_open) {
    return PK_OK;
  }
  s->is_open = false;
  size_t metric = s->header.header.metric, depth = s->depth, slot = s->queue.count;
  pk_id *frames;
  PK_TRY(pk_stack_queue_add(&s->queue, depth > 0 ? depth : 1, &frames));
  frames[0] = s->header.function != 0 ? s->header.function : s->no_stack;
  for (size_t level = 0; level < depth; level++) {
    frames[level] = s->frames[s->leaf_first ? depth - 1 - level : level];
  }
  s->queued[slot].sample = s->sample;
  s->queued[slot].metric = metric;
  s->queued[slot].cost = s->cost;
  double size = pk_number_size(s->cost);
  s->sums[metric].costs += size;
  s->sums[metric].squares += size * size;
  bool can_wait = !pk_stack_queue_is_full(&s->queue) && s->sums[metric].costs < PK_SAFE_SUM;
  return can_wait ? PK_OK : flush_queue(s, profile);
}

static void open_block(pk_perf_script *s, pk_line_meaning header, pk_number cost) {
  s->is_open = true;
  s->header = header;
  s->cost = cost;
  s->sample = (pk_sample){.labels = header.header.labels};
  s->depth = 0;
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
  }
  return PK_OK;
}

static pk_status add_frame(pk_perf_script *s, pk_id function) {
  if (s->depth == PK_MAX_DEPTH) {
    return PK_TOO_DEEP;
  }
  PK_TRY(PK_RESERVE(s->frames, s->frame_capacity, s->depth + 1));
  s->frames[s->depth++] = function;
  if (!s->leaf_first) {
    s->sample.line = 0;
  }
  return PK_OK;
}

static pk_text frame_key(const pk_perf_script *s, size_t i) {
  return pk_buffer_text(&s->keys, s->key_ends[i], s->key_ends[i + 1] - s->key_ends[i]);
}

static pk_status scan_line(void *scanner, pk_profile *profile, size_t i, pk_stop *stop) {
  pk_perf_script *s = scanner;
  pk_text line = pk_batch_line(&s->batch, i), key = frame_key(s, i);
  if (key.size == 0 && pk_trim_end(line).size == 0) {
    if (s->batch.unterminated && line.size > 0) { /* cut off within the indentation */
      *stop = (pk_stop){PK_MALFORMED, line};
      return PK_OK;
    }
    /* A header's frames may come after a blank line, where a file was saved double-spaced. */
    return s->depth > 0 ? close_block(s, profile) : PK_OK;
  }
  const pk_line_meaning *meaning =
      key.size > 0 ? pk_memo_find_hinted(&s->frames_by_key, s->hints[i], key, sizeof *meaning)
                   : NULL;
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
  } else if (meaning->kind == PK_LINE_SOURCE && (s->depth <= 1 || !s->leaf_first)) {
    s->sample.file = meaning->source.file;
    s->sample.line = meaning->source.line;
  }
  return PK_OK;
}

static pk_status prefetch_frames(void *scanner) {
  enum { LIKELY_ENTRY = 2 * PK_CACHE_LINE };
  pk_perf_script *s = scanner;
  s->keys.size = 0;
  for (size_t i = 0; i < s->batch.count; i++) {
    PK_TRY(add_frame_key(&s->offset_mark, pk_batch_line(&s->batch, i), &s->keys));
    s->key_ends[i + 1] = s->keys.size;
  }
  for (size_t i = 0; i < s->batch.count; i++) {
    s->hints[i] = pk_memo_hint(&s->frames_by_key, frame_key(s, i));
  }
  pk_memo_prefetch(&s->frames_by_key, s->hints, s->batch.count, LIKELY_ENTRY);
  return PK_OK;
}

pk_status pk_perf_script_run(pk_perf_script *scanner, pk_input *input, pk_profile *profile,
                             pk_stop *stop) {
  PK_TRY(pk_batch_run(&scanner->batch, input, prefetch_frames, scan_line, scanner, profile, stop));
  PK_TRY(stop->reason == PK_ENDED && !input->cut ? close_block(scanner, profile) : PK_OK);
  return flush_queue(scanner, profile);
}

/* Borrows the end of `keys` to build this frame's key. */
static pk_status answer_frame(pk_perf_script *s, pk_text line, pk_line_meaning meaning) {
  PK_TRY(PK_RESERVE(s->masked, s->masked_capacity, line.size + PK_OVERREAD));
  memset(s->masked + line.size, '\n', PK_OVERREAD);
  memcpy(s->masked, line.bytes, line.size);
  size_t start = s->keys.size;
  PK_TRY(add_frame_key(&s->offset_mark, (pk_text){s->masked, line.size}, &s->keys));
  pk_text key = pk_buffer_text(&s->keys, start, s->keys.size - start);
  s->keys.size = start;
  return key.size > 0 ? pk_memo_add(&s->frames_by_key, key, &meaning, sizeof meaning)
                      : pk_memo_add(&s->lines, line, &meaning, sizeof meaning);
}

pk_status pk_perf_script_answer(pk_perf_script *scanner, pk_text line, pk_line_meaning meaning,
                                const pk_header_layout *layout) {
  if (meaning.kind == PK_LINE_FRAME && !meaning.is_exact) {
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
  free(scanner->keys.bytes);
  free(scanner->frames);
  free(scanner->queue.frames);
  *scanner = (pk_perf_script){0};
}
