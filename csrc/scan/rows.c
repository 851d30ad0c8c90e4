#include "scan/rows.h"

#include "scan/numeral.h"

typedef struct {
  const char *at, *end;
} cursor;

/* Moves to the next field; false if there is none. */
static inline bool skip_blanks(cursor *c) {
  while (c->at < c->end && pk_is_blank(*c->at)) {
    c->at++;
  }
  return c->at < c->end;
}

static inline bool field_ends(const cursor *c) {
  return c->at != NULL && (c->at == c->end || pk_is_blank(*c->at));
}

static inline bool read_position(cursor *c, uint64_t *position) {
  if (!skip_blanks(c)) {
    return false;
  }
  char sign = *c->at;
  if (sign == '*') {
    c->at++;
    return field_ends(c);
  }
  pk_number number = {0};
  c->at = pk_read_number(c->at + (sign == '+' || sign == '-'), c->end, &number);
  uint64_t size = (uint64_t)number.value.integer;
  *position = sign == '+' ? *position + size : sign == '-' ? *position - size : size;
  return field_ends(c) && !number.is_real;
}

/* Reads a whole row before any of it is added, so that a damaged one adds nothing. */
static bool read_row(pk_rows *s, cursor c, pk_number *costs, size_t *count) {
  for (size_t i = 0; i < s->layout.position_count; i++) {
    if (!read_position(&c, &s->positions[i])) {
      return false;
    }
  }
  for (*count = 0; skip_blanks(&c); ++*count) {
    if (*count == s->layout.cost_count) {
      return false;
    }
    const char *after = pk_read_number(c.at, c.end, &costs[*count]);
    if (after == NULL && *c.at == '.') { /* a dot stands for 0 */
      costs[*count] = pk_integer(0);
      after = c.at + 1;
    }
    c.at = after;
    if (!field_ends(&c)) {
      return false;
    }
  }
  return true;
}

static inline pk_status add_costs(const pk_rows *s, pk_table *table, pk_id row, size_t first_column,
                                  const pk_number *costs, size_t count) {
  for (size_t i = 0; i < count; i++) {
    pk_number cost;
    if (!pk_number_multiply(costs[i], s->layout.costs[i].factor, &cost)) {
      return PK_OVERFLOW;
    }
    PK_TRY(pk_table_add(table, row, first_column + PK_SELF(s->layout.costs[i].metric) - PK_SELF(0),
                        cost));
  }
  return PK_OK;
}

static pk_status find_site(pk_rows *s, pk_profile *profile, uint32_t line) {
  pk_site site = {s->node, 0, line != 0 && s->source != s->function_file ? s->source : 0, line};
  pk_id *recent = &s->recent[(line + site.file * 613) % PK_RECENT_SITES];
  s->site_line = line;
  if (s->first_site != 0 && *recent < s->first_site) {
    PK_TRY(pk_profile_push_site(profile, site, recent));
  } else if (s->first_site == 0 || pk_site_at(profile, *recent).line != line ||
             pk_site_at(profile, *recent).file != site.file) {
    return pk_profile_add_site(profile, site, &s->site);
  }
  s->site = *recent;
  return PK_OK;
}

static pk_status add_self_cost(pk_rows *s, pk_profile *profile, const pk_number *costs,
                               size_t count) {
  uint64_t position = s->layout.line_position > 0 ? s->positions[s->layout.line_position - 1] : 0;
  uint32_t line = position <= UINT32_MAX ? (uint32_t)position : 0;
  if (s->site == 0 || line != s->site_line) {
    PK_TRY(find_site(s, profile, line));
  }
  return add_costs(s, &profile->sites, s->site, PK_SELF(0), costs, count);
}

static pk_status add_call(pk_rows *s, pk_profile *profile, const pk_number *costs, size_t count) {
  pk_function *callee = &s->callee_key;
  pk_id row, file = s->has_callee_file ? s->callee_file : s->source;
  pk_id module = s->has_callee_module ? s->callee_module : s->module;
  if (s->callee == 0 || callee->file != file || callee->module != module) {
    callee->file = file;
    callee->module = module;
    PK_TRY(pk_profile_add_function(profile, *callee, &s->callee));
  }
  s->in_call = s->has_callee_file = s->has_callee_module = false;
  bool counted = s->calls >= s->layout.least_count;
  uint32_t flags =
      PK_HAS_TOTAL | (counted ? PK_HAS_CALLS : 0) | (s->layout.estimated ? PK_ESTIMATED : 0);
  PK_TRY(pk_profile_add_measurement(profile, (pk_measurement){s->function, s->callee, 0, flags},
                                    &row));
  PK_TRY(pk_table_add(&profile->measurements, row, PK_CALLS, pk_integer(counted ? s->calls : 0)));
  return add_costs(s, &profile->measurements, row, PK_TOTAL(0), costs, count);
}

static pk_status scan_row(pk_rows *s, pk_profile *profile, pk_text line, pk_stop *stop) {
  pk_number costs[PK_MAX_METRICS];
  size_t count;
  if (s->function == 0 ||
      !read_row(s, (cursor){line.bytes, line.bytes + line.size}, costs, &count)) {
    *stop = (pk_stop){PK_MALFORMED, line};
    return PK_OK;
  }
  s->awaits_row = false;
  return s->in_call ? add_call(s, profile, costs, count) : add_self_cost(s, profile, costs, count);
}

static void scan_count(pk_rows *s, pk_text line, pk_stop *stop) {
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
static pk_status resolve(pk_setting *setting, pk_profile *profile, pk_id file, pk_id module) {
  if (setting->function == 0 || setting->value.file != file || setting->value.module != module) {
    setting->value.file = file;
    setting->value.module = module;
    setting->function = setting->node = 0;
    PK_TRY(pk_profile_add_function(profile, setting->value, &setting->function));
  }
  return PK_OK;
}

static pk_status apply(pk_rows *s, pk_profile *profile, pk_setting *setting) {
  pk_id text = setting->value.name;
  switch (setting->target) {
  case PK_SET_NOTHING:
    break;
  case PK_SET_MODULE:
    s->module = text;
    break;
  case PK_SET_FILE:
    s->file = s->source = text;
    s->site = 0;
    break;
  case PK_SET_SOURCE:
    s->source = text;
    s->site = 0;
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
    s->awaits_row = true;
    break;
  case PK_SET_FUNCTION:
    PK_TRY(resolve(setting, profile, s->file, s->module));
    s->first_site = 0;
    if (setting->node == 0) {
      size_t nodes = profile->nodes.count;
      PK_TRY(pk_profile_add_node(profile, 0, setting->function, &setting->node));
      s->first_site = setting->node > nodes ? (pk_id)profile->sites.count + 1 : 0;
    }
    s->function = setting->function;
    s->node = setting->node;
    s->source = s->function_file = s->file;
    s->site = 0;
    s->awaits_row = true;
    break;
  }
  return PK_OK;
}

static inline bool has_prefix(pk_text line, const pk_prefix *prefix) {
  return pk_starts_with(line, (pk_text){prefix->bytes, prefix->size});
}

static pk_status scan_line(pk_rows *s, pk_profile *profile, pk_text line, pk_stop *stop) {
  char first = line.bytes[0];
  if (pk_is_digit(first) || first == '+' || first == '-' || first == '*') {
    return scan_row(s, profile, line, stop);
  }
  if (has_prefix(line, &s->layout.call)) {
    scan_count(s, line, stop);
    return PK_OK;
  }
  for (int i = 0; i < PK_MAX_PREFIXES; i++) {
    if (has_prefix(line, &s->layout.skipped[i])) {
      return PK_OK;
    }
  }
  pk_setting *setting = pk_memo_find(&s->settings, line, sizeof *setting);
  if (setting != NULL && !(s->in_call && setting->target != PK_SET_NOTHING)) {
    return apply(s, profile, setting);
  }
  *stop = (pk_stop){setting == NULL ? PK_UNKNOWN : PK_MALFORMED, line};
  return PK_OK;
}

pk_status pk_rows_run(pk_rows *scanner, pk_input *input, pk_profile *profile, pk_stop *stop) {
  uint64_t pause = pk_input_offset(input) + PK_STRIDE;
  while (stop->reason == PK_GOING) {
    pk_text line;
    PK_TRY(pk_scan_line(input, pause, &line, stop));
    if (line.size > 0) {
      PK_TRY(scan_line(scanner, profile, line, stop));
    }
  }
  if (stop->reason == PK_UNKNOWN) {
    pk_input_put_back(input);
  }
  return PK_OK;
}

pk_status pk_rows_answer(pk_rows *scanner, pk_text line, pk_setting setting) {
  return pk_memo_add(&scanner->settings, line, &setting, sizeof setting);
}

void pk_rows_free(pk_rows *scanner) {
  pk_memo_clear(&scanner->settings);
  *scanner = (pk_rows){0};
}
