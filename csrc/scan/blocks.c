#include "scan/blocks.h"

#include <stdlib.h>

#include "scan/numeral.h"

static void zero_digits(char *text, pk_range span) {
  for (uint32_t at = span.start; at < span.end; at++) {
    text[at] = (char)(pk_is_digit(text[at]) ? '0' : text[at]);
  }
}

/* Copies a line with the digits of `layout` made 0, or all of them if it is NULL. */
static pk_status mask(pk_blocks *s, pk_text line, const pk_header_layout *layout, pk_text *masked) {
  PK_TRY(PK_RESERVE(s->masked, s->masked_capacity, line.size + 1));
  memcpy(s->masked, line.bytes, line.size);
  zero_digits(s->masked, layout != NULL ? layout->cost : (pk_range){0, (uint32_t)line.size});
  for (int i = 0; layout != NULL && i < PK_VARYING_SPANS; i++) {
    zero_digits(s->masked, layout->varying[i]);
  }
  *masked = (pk_text){s->masked, line.size};
  return PK_OK;
}

/* Copies an indented line without its address and offset. `bare` stays empty if it lacks them. */
static pk_status strip_numbers(pk_blocks *s, pk_text line, pk_text *bare) {
  const pk_prefix *mark = &s->offset_mark;
  const char *at = line.bytes, *end = at + line.size;
  *bare = (pk_text){0};
  if (mark->size == 0 || *at++ != '\t') {
    return PK_OK;
  }
  while (end - at >= 4 && memcmp(at, "    ", 4) == 0) {
    at += 4;
  }
  while (at < end && *at == ' ') {
    at++;
  }
  const char *address = at;
  while (at < end && pk_is_hex(*at)) {
    at++;
  }
  const char *offset = at > address && at < end && *at == ' '
                           ? memchr(at, mark->bytes[0], (size_t)(end - at))
                           : NULL;
  if (offset == NULL || (size_t)(end - offset) <= mark->size) {
    return PK_OK;
  }
  for (size_t i = 0; i < mark->size; i++) {
    if (*offset++ != mark->bytes[i]) {
      return PK_OK;
    }
  }
  const char *rest = offset;
  while (rest < end && pk_is_hex(*rest)) {
    rest++;
  }
  if (rest > offset && (rest == end || *rest == ' ')) {
    PK_TRY(PK_RESERVE(s->masked, s->masked_capacity, line.size));
    memcpy(s->masked, at, (size_t)(offset - at));
    memcpy(s->masked + (offset - at), rest, (size_t)(end - rest));
    *bare = (pk_text){s->masked, (size_t)(offset - at + (end - rest))};
  }
  return PK_OK;
}

static pk_status close_block(pk_blocks *s, pk_profile *profile) {
  if (!s->is_open) {
    return PK_OK;
  }
  s->is_open = false;
  pk_id only = s->header.function != 0 ? s->header.function : s->no_stack, node = 0;
  const pk_id *frames = s->depth > 0 ? s->frames : &only;
  size_t depth = s->depth > 0 ? s->depth : 1;
  PK_TRY(PK_RESERVE(s->path, s->path_capacity, depth));
  for (size_t level = 0; level < depth; level++) {
    pk_id function = frames[s->leaf_first ? depth - 1 - level : level];
    if (level >= s->path_depth || pk_node_at(profile, s->path[level]).function != function) {
      s->path_depth = level;
      PK_TRY(pk_profile_add_node(profile, node, function, &s->path[level]));
      s->path_depth++;
    }
    node = s->path[level];
  }
  s->site.node = node;
  s->sums[s->header.header.metric].costs += pk_number_size(s->cost);
  s->sums[s->header.header.metric].squares += pk_number_size(s->cost) * pk_number_size(s->cost);
  return pk_profile_charge(profile, s->site, PK_SELF(s->header.header.metric), s->cost);
}

static void open_block(pk_blocks *s, pk_line_meaning header, pk_number cost) {
  s->is_open = true;
  s->header = header;
  s->cost = cost;
  s->site = (pk_site){.labels = header.header.labels};
  s->depth = 0;
}

static pk_status scan_header(pk_blocks *s, pk_profile *profile, pk_text line, pk_stop *stop) {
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

static pk_status add_frame(pk_blocks *s, pk_id function) {
  if (s->depth == PK_MAX_DEPTH) {
    return PK_TOO_DEEP;
  }
  PK_TRY(PK_RESERVE(s->frames, s->frame_capacity, s->depth + 1));
  s->frames[s->depth++] = function;
  if (!s->leaf_first) {
    s->site.line = 0;
  }
  return PK_OK;
}

static pk_status scan_line(pk_blocks *s, pk_profile *profile, pk_text line, pk_stop *stop) {
  if (pk_trim_end(line).size == 0) {
    /* A header's frames may come after a blank line, where a file was saved double-spaced. */
    return s->depth > 0 ? close_block(s, profile) : PK_OK;
  }
  pk_text bare;
  PK_TRY(strip_numbers(s, line, &bare));
  const pk_line_meaning *meaning =
      bare.size > 0 ? pk_memo_find(&s->bare_frames, bare, sizeof *meaning) : NULL;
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
  } else if (meaning->kind == PK_LINE_PLACE && (s->depth <= 1 || !s->leaf_first)) {
    s->site.file = meaning->place.file;
    s->site.line = meaning->place.line;
  }
  return PK_OK;
}

pk_status pk_blocks_run(pk_blocks *scanner, pk_input *input, pk_profile *profile, pk_stop *stop) {
  uint64_t pause = pk_input_offset(input) + PK_STRIDE;
  while (stop->reason == PK_GOING) {
    pk_text line;
    PK_TRY(pk_scan_line(input, pause, &line, stop));
    if (line.bytes != NULL) {
      PK_TRY(scan_line(scanner, profile, line, stop));
    }
  }
  if (stop->reason == PK_UNKNOWN) {
    pk_input_put_back(input);
  }
  return stop->reason == PK_ENDED && !input->cut ? close_block(scanner, profile) : PK_OK;
}

pk_status pk_blocks_answer(pk_blocks *scanner, pk_text line, pk_line_meaning meaning,
                           const pk_header_layout *layout) {
  pk_text bare = {0};
  if (meaning.kind == PK_LINE_FRAME && line.size > 0) {
    PK_TRY(strip_numbers(scanner, line, &bare));
  }
  if (meaning.kind != PK_LINE_HEADER) {
    return pk_memo_add(bare.size > 0 ? &scanner->bare_frames : &scanner->lines,
                       bare.size > 0 ? bare : line, &meaning, sizeof meaning);
  }
  pk_text masked;
  PK_TRY(mask(scanner, line, NULL, &masked));
  PK_TRY(pk_memo_add(&scanner->layouts, masked, layout, sizeof *layout));
  PK_TRY(mask(scanner, line, layout, &masked));
  return pk_memo_add(&scanner->headers, masked, &meaning, sizeof meaning);
}

void pk_blocks_free(pk_blocks *scanner) {
  pk_memo_clear(&scanner->bare_frames);
  pk_memo_clear(&scanner->lines);
  pk_memo_clear(&scanner->layouts);
  pk_memo_clear(&scanner->headers);
  free(scanner->masked);
  free(scanner->frames);
  free(scanner->path);
  *scanner = (pk_blocks){0};
}
