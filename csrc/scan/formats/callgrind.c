#include "scan/formats/callgrind.h"

#include "scan/formats/callgrind_row.h"

/* The kinds of line. The last two set a register. */
enum { BLANK, SKIPPED, ROW, COUNT, NUMBERED, WORDED };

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

/* `first` is the column of the first metric. */
static inline pk_status post(const pk_callgrind *s, pk_write_buffer *buffer, size_t first,
                             const row *r) {
  for (size_t i = 0; i < r->count; i++) {
    size_t column = first + PK_SELF(s->layout.costs[i].metric) - PK_SELF(0);
    PK_TRY(pk_write_buffer_add(buffer, column, r->costs[i]));
  }
  return PK_OK;
}

static pk_status add_self_cost(pk_callgrind *s, pk_profile *profile, const row *r) {
  uint32_t line = s->layout.line_position > 0 && r->line <= UINT32_MAX ? (uint32_t)r->line : 0;
  pk_sample sample = {s->node, 0, line != 0 && s->source != s->function_file ? s->source : 0, line};
  pk_id *recent = &s->recent[(line + sample.file * 613) % PK_RECENT_SAMPLES];
  if (s->first_sample != 0 && *recent < s->first_sample) {
    PK_TRY(pk_profile_push_sample(profile, sample, recent));
  } else if (s->first_sample == 0 ||
             !pk_table_holds(&profile->samples, *recent, &sample, sizeof sample)) {
    PK_TRY(pk_profile_open_sample(profile, sample));
    return post(s, &profile->to_samples, PK_SELF(0), r);
  }
  pk_id id = *recent;
  for (size_t i = 0, count = r->count; i < count; i++) {
    PK_TRY(pk_table_add(&profile->samples, id, PK_SELF(s->layout.costs[i].metric), r->costs[i]));
  }
  return PK_OK;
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
  PK_TRY(pk_profile_open_measurement(profile, (pk_measurement){s->function, s->callee, 0, flags}));
  PK_TRY(
      pk_write_buffer_add(&profile->to_measurements, PK_CALLS, pk_integer(counted ? s->calls : 0)));
  return post(s, &profile->to_measurements, PK_TOTAL(0), r);
}

/* A whole row is read before any of it is added, so that a damaged one adds nothing. */
PK_INLINE pk_status scan_row(pk_callgrind *s, pk_profile *profile, pk_text text, pk_stop *stop) {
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

static void scan_count(pk_callgrind *s, pk_text line, pk_stop *stop) {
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
static inline pk_status resolve(pk_name *setting, pk_profile *profile, pk_id file, pk_id module) {
  if (setting->function == 0 || setting->value.file != file || setting->value.module != module) {
    setting->value.file = file;
    setting->value.module = module;
    setting->function = setting->node = 0;
    PK_TRY(pk_profile_add_function(profile, setting->value, &setting->function));
  }
  return PK_OK;
}

static inline pk_status apply(pk_callgrind *s, pk_profile *profile, pk_register target,
                              pk_name *setting) {
  pk_id text = setting->value.name;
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
    PK_TRY(resolve(setting, profile, s->has_callee_file ? s->callee_file : s->source,
                   s->has_callee_module ? s->callee_module : s->module));
    s->callee = setting->function;
    s->callee_key = setting->value;
    break;
  case PK_SET_FUNCTION:
    PK_TRY(resolve(setting, profile, s->file, s->module));
    s->first_sample = 0;
    if (setting->node == 0) {
      size_t nodes = profile->nodes.count;
      PK_TRY(pk_profile_add_node(profile, 0, setting->function, &setting->node));
      s->first_sample = setting->node > nodes ? (pk_id)profile->samples.count + 1 : 0;
    }
    s->function = setting->function;
    s->node = setting->node;
    s->source = s->function_file = s->file;
    break;
  }
  return PK_OK;
}

static inline bool has_prefix(pk_text line, const pk_prefix *prefix) {
  return line.bytes[0] == prefix->bytes[0] && prefix->size > 0 && line.size >= prefix->size &&
         pk_same_bytes(line.bytes, prefix->bytes, prefix->size);
}

static inline pk_status scan_setting(pk_callgrind *s, pk_profile *profile, pk_text text,
                                     const pk_row_line *line, pk_stop *stop) {
  const pk_name_list *list = &s->names.lists[line->list];
  pk_register target = line->target;
  pk_name *setting;
  if (line->kind == NUMBERED && line->number < list->count &&
      list->items[line->number].is_defined) {
    setting = &list->items[line->number];
  } else {
    pk_hint hint = line->kind == WORDED ? s->hints[line->number] : (pk_hint){0};
    setting = pk_memo_find_hinted(&s->names.by_text, hint, text, sizeof *setting);
    if (setting == NULL) {
      *stop = (pk_stop){PK_UNKNOWN, text};
      return PK_OK;
    }
    target = setting->target;
  }
  if (s->in_call && target != PK_SET_NOTHING) {
    *stop = (pk_stop){PK_MALFORMED, text};
    return PK_OK;
  }
  return apply(s, profile, target, setting);
}

static bool is_skipped(const pk_row_layout *layout, pk_text text) {
  for (int i = 0; i < PK_MAX_PREFIXES; i++) {
    if (has_prefix(text, &layout->skipped[i])) {
      return true;
    }
  }
  return false;
}

/* Sorts out the lines of a new batch, and asks for the settings that they will need. */
static pk_status look_ahead(void *scanner) {
  pk_callgrind *s = scanner;
  const pk_name_table *names = &s->names;
  uint32_t hints = 0;
  for (size_t i = 0, count = s->batch.count; i < count; i++) {
    pk_text text = pk_batch_line(&s->batch, i);
    pk_row_line *line = &s->lines[i];
    const pk_form *form;
    line->size = (uint32_t)text.size;
    if (starts_position(text.bytes[0])) {
      line->kind = ROW;
    } else if (text.size == 0) {
      line->kind = BLANK;
    } else if (has_prefix(text, &s->layout.call)) {
      line->kind = COUNT;
    } else if ((form = pk_name_table_form(names, text, &line->number)) != NULL) {
      line->kind = NUMBERED;
      line->target = form->target;
      line->list = form->list;
      size_t offset = line->number * sizeof(pk_name);
      pk_prefetch(names->lists[form->list].items, offset);
      pk_prefetch(names->lists[form->list].items, offset + sizeof(pk_name) - 1);
    } else if (is_skipped(&s->layout, text)) {
      line->kind = SKIPPED;
    } else {
      line->kind = WORDED;
      line->number = hints;
      s->hints[hints++] = pk_memo_hint(&names->by_text, text);
    }
  }
  pk_memo_prefetch(&names->by_text, s->hints, hints, 2 * (size_t)PK_CACHE_LINE);
  return PK_OK;
}

PK_INLINE pk_status scan_line(void *scanner, pk_profile *profile, size_t i, pk_stop *stop) {
  pk_callgrind *s = scanner;
  const pk_row_line *line = &s->lines[i];
  pk_text text = {s->batch.bytes + s->batch.starts[i], line->size};
  if (line->kind == ROW) {
    return scan_row(s, profile, text, stop);
  }
  if (line->kind >= NUMBERED) {
    return scan_setting(s, profile, text, line, stop);
  }
  if (line->kind == COUNT) {
    scan_count(s, text, stop);
  }
  return PK_OK;
}

pk_status pk_callgrind_run(pk_callgrind *scanner, pk_input *input, pk_profile *profile,
                           pk_stop *stop) {
  return pk_batch_run(&scanner->batch, input, look_ahead, scan_line, scanner, profile, stop);
}

void pk_callgrind_free(pk_callgrind *scanner) {
  pk_name_table_free(&scanner->names);
  *scanner = (pk_callgrind){0};
}
