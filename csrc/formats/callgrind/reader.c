#include "formats/callgrind/reader.h"

#include "formats/callgrind/row.h"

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
  PK_TRY(pk_write_line(profile, &s->writer, sample, &to));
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
  if (!(read_plain_row(&s->layout, text, &r) || read_any_row(&s->layout, text, &r)) ||
      s->function == 0) {
    *stop = (pk_stop){PK_MALFORMED, text};
    return PK_OK;
  }
  s->line = r.line;
  s->awaits_row = false;
  PK_TRY(s->layout.is_scaled ? scale(&s->layout, &r) : PK_OK);
  return s->in_call ? add_call(s, profile, &r) : add_self_cost(s, profile, &r);
}

/* calls=COUNT TARGET */
static void scan_calls(pk_callgrind *s, pk_text line, pk_stop *stop) {
  cursor c = {line.bytes + s->layout.call.size, line.bytes + line.size};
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

static inline pk_status set_register(pk_callgrind *s, pk_profile *profile, pk_register target,
                                     pk_name *name) {
  pk_id text = name->value.name;
  s->awaits_row |= target != PK_SET_NOTHING && target != PK_SET_SOURCE;
  switch (target) {
  case PK_SET_NOTHING:
    break;
  case PK_SET_MODULE:
    s->module = text;
    break;
  case PK_SET_FILE:
    s->file = s->source = text;
    break;
  case PK_SET_SOURCE:
    s->source = text;
    break;
  case PK_SET_CALLEE_MODULE:
    s->callee_module = text;
    s->has_callee_module = true;
    break;
  case PK_SET_CALLEE_FILE:
    s->callee_file = text;
    s->has_callee_file = true;
    break;
  case PK_SET_CALLEE:
    PK_TRY(find_function(name, profile, s->has_callee_file ? s->callee_file : s->source,
                         s->has_callee_module ? s->callee_module : s->module));
    s->callee = name->function;
    s->callee_key = name->value;
    break;
  case PK_SET_FUNCTION:
    PK_TRY(find_function(name, profile, s->file, s->module));
    s->function = name->function;
    s->source = s->function_file = s->file;
    return pk_write_function(profile, &s->writer, name->function, &name->node);
  }
  return PK_OK;
}

static inline bool has_prefix(pk_text line, const pk_prefix *prefix) {
  return line.bytes[0] == prefix->bytes[0] && prefix->size > 0 && line.size >= prefix->size &&
         pk_same_bytes(line.bytes, prefix->bytes, prefix->size);
}

static bool is_skipped(const pk_row_layout *layout, pk_text text) {
  for (int i = 0; i < PK_MAX_PREFIXES; i++) {
    if (has_prefix(text, &layout->skipped[i])) {
      return true;
    }
  }
  return false;
}

/* A line such as `fn=(12)` or `fl=main.c`. */
static inline pk_status scan_name(pk_callgrind *s, pk_profile *profile, pk_text text,
                                  pk_stop *stop) {
  uint32_t id;
  const pk_form *form = pk_name_table_form(&s->names, text, &id);
  const pk_name_list *list = form != NULL ? &s->names.lists[form->list] : NULL;
  pk_name *name;
  pk_register target;
  if (list != NULL && id < list->count && list->items[id].is_defined) {
    name = &list->items[id];
    target = form->target;
  } else if (form == NULL && is_skipped(&s->layout, text)) {
    return PK_OK;
  } else if ((name = pk_memo_find(&s->names.by_text, text, sizeof *name)) != NULL) {
    target = name->target;
  } else {
    *stop = (pk_stop){PK_UNKNOWN, text};
    return PK_OK;
  }
  if (s->in_call && target != PK_SET_NOTHING) {
    *stop = (pk_stop){PK_MALFORMED, text};
    return PK_OK;
  }
  return set_register(s, profile, target, name);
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
    } else if (has_prefix(line, &scanner->layout.call)) {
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

void pk_callgrind_free(pk_callgrind *scanner) {
  pk_name_table_free(&scanner->names);
  *scanner = (pk_callgrind){0};
}
