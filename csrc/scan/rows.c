#include "scan/rows.h"

#include "scan/row_text.h"

static inline pk_status add_costs(const pk_rows *s, pk_table *table, pk_id row, size_t first_column,
                                  const cost_list *costs) {
  for (size_t i = 0; i < costs->count; i++) {
    size_t column = first_column + PK_SELF(s->layout.costs[i].metric) - PK_SELF(0);
    pk_number factor = s->layout.costs[i].factor;
    int64_t product;
    if (costs->are_whole && !factor.is_real &&
        !__builtin_mul_overflow(costs->whole[i], factor.value.integer, &product)) {
      PK_TRY(pk_table_add(table, row, column, pk_integer(product)));
      continue;
    }
    pk_number cost = costs->are_whole ? pk_integer(costs->whole[i]) : costs->any[i];
    if (!pk_number_multiply(cost, factor, &cost)) {
      return PK_OVERFLOW;
    }
    PK_TRY(pk_table_add(table, row, column, cost));
  }
  return PK_OK;
}

/* Where to remember the row of the function or callee that was just named, if one was. */
static inline pk_id *last_row(pk_rows *s, pk_register target) {
  pk_setting *named = s->named;
  s->named = NULL;
  return named != NULL && named->target == target ? &named->row : &s->spare_row;
}

static pk_status find_site(pk_rows *s, pk_profile *profile, uint32_t line) {
  pk_site site = {s->node, 0, line != 0 && s->source != s->function_file ? s->source : 0, line};
  pk_id *recent = &s->recent[(line + site.file * 613) % PK_RECENT_SITES];
  s->site_line = line;
  if (s->first_site == 0) {
    pk_id *last = last_row(s, PK_SET_FUNCTION);
    if (!pk_table_holds(&profile->sites, *last, &site, sizeof site)) {
      PK_TRY(pk_profile_add_site(profile, site, last));
    }
    recent = last;
  } else if (*recent < s->first_site) {
    PK_TRY(pk_profile_push_site(profile, site, recent));
  } else if (!pk_table_holds(&profile->sites, *recent, &site, sizeof site)) {
    return pk_profile_add_site(profile, site, &s->site);
  }
  s->site = *recent;
  return PK_OK;
}

static pk_status add_self_cost(pk_rows *s, pk_profile *profile, const cost_list *costs) {
  uint64_t position = s->layout.line_position > 0 ? s->positions[s->layout.line_position - 1] : 0;
  uint32_t line = position <= UINT32_MAX ? (uint32_t)position : 0;
  if (s->site == 0 || line != s->site_line) {
    PK_TRY(find_site(s, profile, line));
  }
  return add_costs(s, &profile->sites, s->site, PK_SELF(0), costs);
}

static pk_status add_call(pk_rows *s, pk_profile *profile, const cost_list *costs) {
  pk_function *callee = &s->callee_key;
  pk_id file = s->has_callee_file ? s->callee_file : s->source;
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
  pk_measurement key = {s->function, s->callee, 0, flags};
  pk_id *last = last_row(s, PK_SET_CALLEE);
  if (!pk_table_holds(&profile->measurements, *last, &key, sizeof key)) {
    PK_TRY(pk_profile_add_measurement(profile, key, last));
  }
  pk_id row = *last;
  PK_TRY(pk_table_add(&profile->measurements, row, PK_CALLS, pk_integer(counted ? s->calls : 0)));
  return add_costs(s, &profile->measurements, row, PK_TOTAL(0), costs);
}

static pk_status scan_row(pk_rows *s, pk_profile *profile, pk_text line, pk_stop *stop) {
  cost_list costs;
  cursor c = {line.bytes, line.bytes + line.size};
  if (!read_row(s, c, &costs) || s->function == 0) {
    *stop = (pk_stop){PK_MALFORMED, line};
    return PK_OK;
  }
  s->awaits_row = false;
  return s->in_call ? add_call(s, profile, &costs) : add_self_cost(s, profile, &costs);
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
    s->named = setting;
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
    s->named = setting;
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
  return line.bytes[0] == prefix->bytes[0] && prefix->size > 0 && line.size >= prefix->size &&
         pk_same_bytes(line.bytes, prefix->bytes, prefix->size);
}

static pk_status scan_line(pk_rows *s, pk_profile *profile, pk_text line, uint32_t hash,
                           pk_stop *stop) {
  char first = line.bytes[0];
  if (pk_is_digit(first) || first == '+' || first == '-' || first == '*') {
    return scan_row(s, profile, line, stop);
  }
  if (has_prefix(line, &s->layout.call)) {
    scan_count(s, line, stop);
    return PK_OK;
  }
  hash = pk_is_hashed_ahead(first) ? hash : pk_hash(line.bytes, line.size);
  pk_setting *setting = pk_memo_find_hashed(&s->settings, line, hash, sizeof *setting);
  for (int i = 0; setting == NULL && i < PK_MAX_PREFIXES; i++) {
    if (has_prefix(line, &s->layout.skipped[i])) {
      return PK_OK;
    }
  }
  if (setting != NULL && !(s->in_call && setting->target != PK_SET_NOTHING)) {
    return apply(s, profile, setting);
  }
  *stop = (pk_stop){setting == NULL ? PK_UNKNOWN : PK_MALFORMED, line};
  return PK_OK;
}

pk_status pk_rows_run(pk_rows *scanner, pk_input *input, pk_profile *profile, pk_stop *stop) {
  uint64_t pause = pk_input_offset(input) + PK_STRIDE;
  scanner->named = NULL; /* the memo may have moved */
  while (stop->reason == PK_GOING) {
    pk_text line;
    uint32_t hash;
    PK_TRY(
        pk_lookahead_line(&scanner->ahead, input, &scanner->settings, pause, &line, &hash, stop));
    if (line.size > 0) {
      PK_TRY(scan_line(scanner, profile, line, hash, stop));
    }
  }
  if (stop->reason == PK_UNKNOWN) {
    pk_lookahead_put_back(&scanner->ahead, input);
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
