#include "formats/callgrind/reader.h"

#include <stdlib.h>

#include "core/instruction.h"
#include "formats/callgrind/row.h"

/* The key of a line, such as `cfn`, as a number. */
#define KEY(a, b, c) ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16)

enum {
  FN = KEY('f', 'n', 0),
  FL = KEY('f', 'l', 0),
  FI = KEY('f', 'i', 0),
  FE = KEY('f', 'e', 0),
  OB = KEY('o', 'b', 0),
  CFN = KEY('c', 'f', 'n'),
  CFI = KEY('c', 'f', 'i'),
  CFL = KEY('c', 'f', 'l'),
  COB = KEY('c', 'o', 'b'),
  JFI = KEY('j', 'f', 'i'),
  JFN = KEY('j', 'f', 'n'),
};

/* 0 unless the line has two or three bytes and then "=". Sets `size` to the bytes up to its value.
 */
static inline uint32_t key_of(pk_text line, size_t *size) {
  *size = line.size > 2 && line.bytes[2] == '=' ? 3 : 4;
  if (line.size < *size || line.bytes[*size - 1] != '=') {
    return 0;
  }
  const uint8_t *bytes = (const uint8_t *)line.bytes;
  return KEY(bytes[0], bytes[1], *size == 4 ? bytes[2] : 0);
}

static inline pk_name_list *list_of(pk_callgrind *s, uint32_t key) {
  switch (key) {
  case FN:
  case CFN:
  case JFN:
    return &s->lists[PK_FUNCTION_NAMES];
  case FL:
  case FI:
  case FE:
  case CFI:
  case CFL:
  case JFI:
    return &s->lists[PK_FILE_NAMES];
  case OB:
  case COB:
    return &s->lists[PK_OBJECT_NAMES];
  default:
    return NULL;
  }
}

/* Appends the terms of derived events, and converts units. */
static inline pk_status scale(const pk_row_layout *layout, row *r) {
  for (; layout->copy_count > 0 && r->count < layout->cost_count + layout->copy_count; r->count++) {
    bool is_omitted = r->count < layout->cost_count;
    r->costs[r->count] = is_omitted ? pk_integer(0) : r->costs[layout->costs[r->count].original];
  }
  for (size_t i = 0; i < r->count; i++) {
    if (!pk_number_multiply(r->costs[i], layout->costs[i].factor, &r->costs[i])) {
      return PK_OVERFLOW;
    }
  }
  return PK_OK;
}

static inline pk_status write_costs(const pk_callgrind *s, pk_row to, const row *r, bool totals) {
  for (size_t i = 0; i < r->count; i++) {
    size_t metric = s->layout.costs[i].metric;
    PK_TRY(pk_write_amount(to, totals ? PK_TOTAL(metric) : PK_SELF(metric), r->costs[i]));
  }
  return PK_OK;
}

static uint32_t line_of(const pk_callgrind *s, const row *r) {
  return s->layout.line_position > 0 && r->line <= UINT32_MAX ? (uint32_t)r->line : 0;
}

static pk_status add_self_cost(pk_callgrind *s, pk_profile *profile, const row *r) {
  uint32_t line = line_of(s, r);
  pk_id file = line != 0 && s->source != s->function_file ? s->source : 0;
  pk_row to;
  pk_sample sample = {s->writer.node, s->layout.labels, file, line, 0};
  size_t known = profile->strings.count;
  if (s->layout.address_position != 0 && r->address != 0 && r->count > 0) {
    pk_id prefix = pk_id_map_get(&s->prefixes, pk_function_at(profile, s->function).module + 1);
    PK_TRY(pk_add_instruction(profile, prefix, r->address, &sample.instruction));
  }
  PK_TRY(sample.instruction > known ? pk_write_new_sample(profile, sample, &to)
                                    : pk_write_line(profile, &s->writer, sample, &to));
  return write_costs(s, to, r, false);
}

static pk_status add_call(pk_callgrind *s, pk_profile *profile, const row *r) {
  pk_function *callee = &s->callee_key;
  /* The callee stays where it was named, for any number of calls, unless a later line moves it. */
  pk_id file = s->has_callee_file ? s->callee_file : callee->file;
  pk_id module = s->has_callee_module ? s->callee_module : callee->module;
  if (s->callee == 0 || callee->file != file || callee->module != module) {
    callee->file = file;
    callee->module = module;
    PK_TRY(pk_profile_add_function(profile, *callee, &s->callee));
  }
  s->in_call = s->has_callee_file = s->has_callee_module = false;
  bool counted = s->calls >= s->layout.least_count;
  uint32_t flags =
      PK_HAS_TOTAL | (counted ? PK_HAS_CALLS : 0) | (s->layout.estimated ? PK_ESTIMATED : 0);
  pk_id caller;
  PK_TRY(pk_profile_add_location(profile, (pk_location){s->function, s->source, line_of(s, r)},
                                 &caller));
  pk_row to;
  pk_measurement call = {caller, s->callee, s->layout.labels, flags};
  PK_TRY(pk_write_measurement(profile, call, &to));
  PK_TRY(pk_write_amount(to, PK_CALLS, pk_integer(counted ? s->calls : 0)));
  return write_costs(s, to, r, true);
}

/* A whole row is read before any of it is added, so that a damaged one adds nothing. */
static inline pk_status scan_row(pk_callgrind *s, pk_profile *profile, pk_text text,
                                 pk_stop *stop) {
  row r;
  r.line = s->line;
  r.address = s->address;
  if (!(read_plain_row(&s->layout, text, &r) || read_any_row(&s->layout, text, &r)) ||
      s->function == 0) {
    *stop = (pk_stop){PK_MALFORMED, text};
    return PK_OK;
  }
  s->line = r.line;
  s->address = r.address;
  s->awaits_row = false;
  PK_TRY(s->layout.is_scaled ? scale(&s->layout, &r) : PK_OK);
  return s->in_call ? add_call(s, profile, &r) : add_self_cost(s, profile, &r);
}

/* calls=COUNT TARGET */
static void scan_calls(pk_callgrind *s, pk_text line, pk_stop *stop) {
  cursor c = {line.bytes + strlen("calls="), line.bytes + line.size};
  pk_number count = {0};
  skip_blanks(&c);
  c.at = pk_read_number(c.at, c.end, &count);
  if (s->in_call || s->callee_key.name == 0 || !field_ends(&c) || count.is_real ||
      count.value.integer < 0) {
    *stop = (pk_stop){PK_MALFORMED, line};
    return;
  }
  s->calls = count.value.integer;
  s->in_call = s->awaits_row = true;
}

/* A name nearly always stands for the function that it did last time. */
static inline pk_status find_function(pk_name *name, pk_profile *profile, pk_id file,
                                      pk_id module) {
  if (name->function == 0 || name->value.file != file || name->value.module != module) {
    name->value.file = file;
    name->value.module = module;
    name->function = name->node = 0;
    PK_TRY(pk_profile_add_function(profile, name->value, &name->function));
  }
  return PK_OK;
}

/* A callee's file and object last for one call. By default they are those of the rows. */
static inline pk_status set_name(pk_callgrind *s, pk_profile *profile, uint32_t key,
                                 pk_name *name) {
  pk_id text = name->value.name;
  s->awaits_row |= key != FI && key != FE;
  switch (key) {
  case OB:
    s->module = text;
    break;
  case FL:
    s->file = s->source = text;
    break;
  case COB:
    s->callee_module = text;
    s->has_callee_module = true;
    break;
  case CFI:
  case CFL:
    s->callee_file = text;
    s->has_callee_file = true;
    break;
  case CFN:
    PK_TRY(find_function(name, profile, s->has_callee_file ? s->callee_file : s->source,
                         s->has_callee_module ? s->callee_module : s->module));
    s->callee = name->function;
    s->callee_key = name->value;
    break;
  case FN:
    PK_TRY(find_function(name, profile, s->file, s->module));
    s->function = name->function;
    s->source = s->function_file = s->file;
    return pk_write_function(profile, &s->writer, name->function, &name->node);
  default: /* fi= and fe= give the file of the rows, until the next function */
    s->source = text;
  }
  return PK_OK;
}

static inline bool starts_with(pk_text line, const char *start) {
  return line.size >= strlen(start) && memcmp(line.bytes, start, strlen(start)) == 0;
}

/* The name that a value such as `(12)` stands for, or NULL. */
static inline pk_name *find_by_id(const pk_name_list *list, const char *value, size_t size) {
  enum { MOST_DIGITS = 8 };
  size_t digits = (size_t)__builtin_ctzll(~pk_byte_mask_16(value + 1, '0', '9'));
  if (value[0] != '(' || digits - 1 >= MOST_DIGITS || size != digits + 2 ||
      value[size - 1] != ')') {
    return NULL;
  }
  uint64_t id = pk_digits_at(value + 1, digits);
  return id < list->count && list->items[id].is_defined ? &list->items[id] : NULL;
}

/* A line such as `fn=(12)` or `fl=main.c`. Jumps, and the names of their targets, are passed over.
 */
static inline pk_status scan_name(pk_callgrind *s, pk_profile *profile, pk_text line,
                                  pk_stop *stop) {
  size_t start;
  uint32_t key = key_of(line, &start);
  const pk_name_list *list = list_of(s, key);
  if (list == NULL) {
    bool is_jump = starts_with(line, "jump=") || starts_with(line, "jcnd=");
    *stop = is_jump ? *stop : (pk_stop){PK_UNKNOWN, line};
    return PK_OK;
  }
  pk_name *name = find_by_id(list, line.bytes + start, line.size - start);
  name = name != NULL ? name : pk_memo_find(&s->names_by_text, line, sizeof *name);
  if (name != NULL && (key == JFI || key == JFN)) {
    return PK_OK;
  }
  if (name == NULL || s->in_call) {
    *stop = (pk_stop){name == NULL ? PK_UNKNOWN : PK_MALFORMED, line};
    return PK_OK;
  }
  return set_name(s, profile, key, name);
}

pk_status pk_callgrind_run(pk_callgrind *scanner, pk_input *input, pk_profile *profile,
                           pk_stop *stop) {
  uint64_t pause = pk_input_offset(input) + PK_PAUSE_BYTES;
  while (stop->reason == PK_RUNNING) {
    pk_text line;
    PK_TRY(pk_scan_line(input, pause, &line, stop));
    if (line.size == 0) {
      continue;
    }
    if (starts_position(line.bytes[0])) {
      PK_TRY(scan_row(scanner, profile, line, stop));
    } else if (starts_with(line, "calls=")) {
      scan_calls(scanner, line, stop);
    } else {
      PK_TRY(scan_name(scanner, profile, line, stop));
    }
  }
  if (stop->reason == PK_UNKNOWN) {
    pk_input_put_back(input);
  }
  return PK_OK;
}

pk_status pk_callgrind_answer(pk_callgrind *scanner, pk_text line, int64_t id, pk_name name) {
  enum { SPARSEST = 4, HEAD_START = 1 << 17 };
  size_t start;
  pk_name_list *list = list_of(scanner, key_of(line, &start));
  name.is_defined = true;
  if (list != NULL && id >= 0 && (uint64_t)id <= SPARSEST * list->defined + HEAD_START) {
    size_t count = (size_t)id + 1;
    if (count > list->count) {
      PK_TRY(PK_RESERVE(list->items, list->capacity, count));
      memset(list->items + list->count, 0, (count - list->count) * sizeof *list->items);
      list->count = count;
    }
    list->defined += !list->items[id].is_defined;
    list->items[id] = name;
  }
  return pk_memo_add(&scanner->names_by_text, line, &name, sizeof name);
}

void pk_callgrind_free(pk_callgrind *scanner) {
  pk_memo_clear(&scanner->names_by_text);
  pk_id_map_free(&scanner->prefixes);
  for (size_t i = 0; i < PK_NAME_LISTS; i++) {
    free(scanner->lists[i].items);
  }
  *scanner = (pk_callgrind){0};
}
