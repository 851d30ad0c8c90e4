#include "scan/indented.h"

/* Reads what follows the indent into `cells`, and leaves the text. False if the line is no node. */
static bool read_start(const pk_indented *tree, pk_text *rest, int64_t cells[PK_INDENTED_COLUMNS]) {
  const char *at = rest->bytes, *end = at + rest->size;
  int64_t *number = cells + PK_INDENTED_FIRST_NUMBER;
  for (const char *expected = tree->start; *expected != '\0'; expected++) {
    if (*expected != '#') {
      if (at == end || *at++ != *expected) {
        return false;
      }
      continue;
    }
    const char *first = at;
    for (*number = 0; at < end && pk_is_digit(*at) && at - first < PK_INDENTED_DIGITS; at++) {
      *number = 10 * *number + (*at - '0');
    }
    if (at == first || (at < end && pk_is_digit(*at))) {
      return false;
    }
    cells[PK_INDENTED_SELF] = *number++;
  }
  while (at < end && pk_is_blank(*at)) {
    at++;
  }
  *rest = (pk_text){at, (size_t)(end - at)};
  return true;
}

/* The place of the last node that is indented less, or PK_EMPTY. */
static int64_t find_parent(const pk_indented *tree, int64_t indent) {
  const pk_column *indents = &tree->columns[PK_INDENTED_INDENT];
  int64_t place = indents->count > 0 ? (int64_t)indents->count : PK_EMPTY;
  while (place != PK_EMPTY && indents->cells[place - 1].integer >= indent) {
    place = tree->columns[PK_INDENTED_PARENT].cells[place - 1].integer;
  }
  return place;
}

static pk_status add_node(pk_indented *tree, pk_text text, int64_t cells[PK_INDENTED_COLUMNS]) {
  pk_id id;
  PK_TRY(pk_strings_intern(&tree->texts, text, &id));
  cells[PK_INDENTED_TEXT] = (int64_t)id + 1;
  int64_t parent = cells[PK_INDENTED_PARENT] = find_parent(tree, cells[PK_INDENTED_INDENT]);
  if (parent != PK_EMPTY) {
    int64_t *self = &tree->columns[PK_INDENTED_SELF].cells[parent - 1].integer;
    if (*self < cells[PK_INDENTED_SELF] && tree->excess_line == 0) {
      tree->excess_line = (uint64_t)cells[PK_INDENTED_LINE];
    }
    *self = *self > cells[PK_INDENTED_SELF] ? *self - cells[PK_INDENTED_SELF] : 0;
  }
  for (size_t i = 0; i < PK_INDENTED_FIRST_NUMBER + tree->number_count; i++) {
    PK_TRY(cells[i] != PK_EMPTY ? pk_column_add_integer(&tree->columns[i], cells[i])
                                : pk_column_add(&tree->columns[i], NULL));
  }
  return PK_OK;
}

static pk_status scan_line(pk_indented *tree, pk_input *input, pk_text line, pk_stop *stop) {
  size_t indent = 0;
  while (indent < line.size && tree->is_indent[(unsigned char)line.bytes[indent]]) {
    indent++;
  }
  int64_t cells[PK_INDENTED_COLUMNS] = {
      [PK_INDENTED_LINE] = (int64_t)input->line, [PK_INDENTED_INDENT] = (int64_t)indent};
  const pk_column *indents = &tree->columns[PK_INDENTED_INDENT];
  bool is_outside = indents->count > 0 && cells[PK_INDENTED_INDENT] < indents->cells[0].integer;
  pk_text text = {line.bytes + indent, line.size - indent};
  if (!is_outside && read_start(tree, &text, cells)) {
    return add_node(tree, text, cells);
  }
  pk_input_put_back(input);
  input->unterminated = false; /* the line before it had a newline */
  stop->reason = PK_ENDED;
  return PK_OK;
}

pk_status pk_indented_run(pk_indented *tree, pk_input *input, pk_stop *stop) {
  uint64_t pause = pk_input_offset(input) + PK_PAUSE_BYTES;
  while (stop->reason == PK_RUNNING) {
    pk_text line;
    PK_TRY(pk_scan_line(input, pause, &line, stop));
    line = pk_trim_end(line);
    PK_TRY(line.size > 0 ? scan_line(tree, input, line, stop) : PK_OK);
  }
  size_t cells = tree->columns->count * (PK_INDENTED_FIRST_NUMBER + tree->number_count);
  size_t bytes = cells * sizeof(pk_value) + pk_strings_bytes(&tree->texts);
  return bytes <= tree->byte_limit ? PK_OK : PK_TOO_LARGE;
}

void pk_indented_free(pk_indented *tree) {
  for (size_t i = 0; i < PK_INDENTED_COLUMNS; i++) {
    pk_column_free(&tree->columns[i]);
  }
  pk_strings_free(&tree->texts);
  *tree = (pk_indented){0};
}
