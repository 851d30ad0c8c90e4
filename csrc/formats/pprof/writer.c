#include "formats/pprof/writer.h"

#include <stdlib.h>

#include "core/instruction.h"
#include "core/sample_order.h"

enum { SAMPLE = 2, MAPPING, LOCATION, FUNCTION, STRING };

enum { AHEAD = 8 }; /* how many samples each step of prefetch_samples leads the next by */

/* A message of a few numbers. */
typedef struct {
  char bytes[128];
  size_t size;
} message;

static void add_varint(message *m, uint64_t value) {
  m->size += pk_encode_varint(m->bytes + m->size, value).size;
}

static void add_field(message *m, uint32_t field, uint64_t value) {
  if (value != 0) {
    add_varint(m, field << 3 | PK_VARINT);
    add_varint(m, value);
  }
}

static void add_head(message *m, uint32_t field, size_t size) {
  add_varint(m, field << 3 | PK_SIZED);
  add_varint(m, size);
}

static pk_text text_of(const message *m) {
  return (pk_text){m->bytes, m->size};
}

/* Writes one field, whose value is these texts in a row. */
static void put_field(pk_output *out, uint32_t field, const pk_text *parts, size_t count) {
  size_t size = 0;
  for (size_t i = 0; i < count; i++) {
    size += parts[i].size;
  }
  pk_put_varint(out, field << 3 | PK_SIZED);
  pk_put_varint(out, size);
  for (size_t i = 0; i < count; i++) {
    pk_put(out, parts[i]);
  }
}

/* Notes the id that something has in the file. A failure shows in the output's status. */
static void remember(pk_pprof_writer *w, pk_id_map *ids, pk_id key, pk_id id) {
  pk_status status = pk_id_map_set(ids, key, id);
  w->out.status = status != PK_OK ? status : w->out.status;
}

/* This and the two functions after it take the ids of strings in `defined.profile`. */
static pk_id string_id(pk_pprof_writer *w, pk_id string) {
  pk_pprof_defined *d = &w->defined;
  if (pk_id_map_get(&d->strings, string) == 0) {
    remember(w, &d->strings, string, ++d->string_count);
    put_field(&w->out, STRING, (pk_text[]){pk_strings_get(&d->profile.strings, string)}, 1);
  }
  return pk_id_map_get(&d->strings, string);
}

static pk_id optional_string_id(pk_pprof_writer *w, pk_id string) {
  return string != 0 ? string_id(w, string) : 0;
}

static pk_id mapping_id(pk_pprof_writer *w, pk_id module) {
  enum { ID = 1, FILE_NAME = 5, HAS_FUNCTIONS = 7, HAS_FILES, HAS_LINES };
  pk_pprof_defined *d = &w->defined;
  if (module != 0 && pk_id_map_get(&d->mappings, module) == 0) {
    message m = {0};
    remember(w, &d->mappings, module, ++d->mapping_count);
    add_field(&m, ID, d->mapping_count);
    add_field(&m, FILE_NAME, string_id(w, module));
    /* Or else pprof would look for the binary. */
    add_field(&m, HAS_FUNCTIONS, true);
    add_field(&m, HAS_FILES, true);
    add_field(&m, HAS_LINES, true);
    put_field(&w->out, MAPPING, (pk_text[]){text_of(&m)}, 1);
  }
  return pk_id_map_get(&d->mappings, module);
}

/* Writes the functions of the profile's stacks that are new, and those that enclose them. */
static pk_status define_functions(pk_pprof_writer *w) {
  enum { ID = 1, NAME, FILE_NAME = 4, LINE, COLUMN = 100, ENCLOSING };
  const pk_profile *defined = &w->defined.profile;
  size_t known = defined->functions.count;
  for (pk_id node = 1, f; node <= w->profile->nodes.count; node++) {
    PK_TRY(pk_copy_function(&w->copier, pk_node_at(w->profile, node).function, &f));
  }
  PK_TRY(pk_copy_enclosures(&w->copier));
  for (pk_id f = (pk_id)known + 1; f <= defined->functions.count; f++) {
    pk_function function = pk_function_at(defined, f);
    message m = {0};
    add_field(&m, ID, f);
    add_field(&m, NAME, string_id(w, function.name));
    add_field(&m, FILE_NAME, optional_string_id(w, function.file));
    add_field(&m, LINE, function.line);
    add_field(&m, COLUMN, function.column);
    add_field(&m, ENCLOSING, pk_id_map_get(&defined->enclosing, f));
    put_field(&w->out, FUNCTION, (pk_text[]){text_of(&m)}, 1);
  }
  return PK_OK;
}

/* To pprof a line is always in its function's file, so one that is elsewhere is kept from it. */
static pk_status as_key(pk_pprof_writer *w, pk_location *at) {
  bool is_elsewhere =
      at->line != 0 && at->file != 0 && at->file != pk_function_at(w->profile, at->function).file;
  at->function = w->copier.functions[at->function];
  return pk_copy_string(&w->copier, is_elsewhere ? at->file : 0, &at->file);
}

static pk_location leaf_of(const pk_profile *profile, pk_id id) {
  pk_sample sample = pk_sample_at(profile, id);
  return (pk_location){pk_sample_function(profile, id), sample.file, sample.line};
}

static pk_status location_id(pk_pprof_writer *w, pk_location at, pk_id *id) {
  enum { ID = 1, MAPPING_ID, PLACE = 4, OTHER_FILE = 100, OTHER_LINE };
  enum { FUNCTION_ID = 1, LINE };
  pk_profile *defined = &w->defined.profile;
  size_t known = defined->locations.count;
  PK_TRY(as_key(w, &at));
  PK_TRY(pk_table_intern(&defined->locations, &at, sizeof at, id));
  if (*id > known) {
    message m = {0}, place = {0};
    add_field(&place, FUNCTION_ID, at.function);
    add_field(&place, LINE, at.file == 0 ? at.line : 0);
    add_field(&m, ID, *id);
    add_field(&m, MAPPING_ID, mapping_id(w, pk_function_at(defined, at.function).module));
    add_field(&m, OTHER_FILE, optional_string_id(w, at.file));
    add_field(&m, OTHER_LINE, at.file != 0 ? at.line : 0);
    add_head(&m, PLACE, place.size);
    put_field(&w->out, LOCATION, (pk_text[]){text_of(&m), text_of(&place)}, 2);
  }
  return PK_OK;
}

/* Gives a location to each node that calls. They come first, as their ids are the most repeated and
 * small ids are short. */
static pk_status locate_callers(pk_pprof_writer *w) {
  for (pk_id node = 1; node <= w->profile->nodes.count; node++) {
    pk_id caller = pk_node_at(w->profile, node).parent;
    if (caller != 0 && w->node_locations[caller] == 0) {
      pk_location at = pk_node_location(w->profile, caller);
      at.function = pk_node_at(w->profile, caller).function;
      PK_TRY(location_id(w, at, &w->node_locations[caller]));
    }
  }
  return PK_OK;
}

static void list_callers(pk_pprof_writer *w, pk_id caller) {
  if (caller != w->caller) {
    w->caller = caller;
    w->callers.buffer.size = 0;
    for (; caller != 0; caller = pk_node_at(w->profile, caller).parent) {
      pk_put_varint(&w->callers, w->node_locations[caller]);
    }
  }
}

/* False if they are all 0. */
static bool list_values(pk_pprof_writer *w, const pk_id *first, const pk_id *end) {
  const pk_table *samples = &w->profile->samples;
  bool has_any = false;
  w->values.buffer.size = 0;
  for (const pk_whole_costs *costs = w->metrics; costs < w->metrics + w->metric_count; costs++) {
    int64_t sum = 0;
    for (const pk_id *sample = first; sample < end; sample++) {
      has_any |= !pk_number_is_zero(pk_table_get(samples, *sample, PK_SELF(costs->metric)));
      sum += pk_whole_cost(w->profile, costs, *sample);
    }
    pk_put_varint(&w->values, (uint64_t)sum);
  }
  if (w->profile->counted) {
    int64_t calls = 0;
    for (const pk_id *sample = first; sample < end; sample++) {
      calls += pk_table_get(samples, *sample, PK_CALLS).value.integer;
    }
    has_any |= calls != 0;
    pk_put_varint(&w->values, (uint64_t)calls);
  }
  return has_any;
}

/* In the order of stacks, a sample's row and its location are each a cache miss. */
static pk_status prefetch_samples(pk_pprof_writer *w) {
  pk_table_prefetch(&w->profile->samples, w->next[2 * (size_t)AHEAD], sizeof(pk_sample));
  if (w->next[AHEAD] != 0) {
    pk_location at = leaf_of(w->profile, w->next[AHEAD]);
    PK_TRY(as_key(w, &at));
    pk_index_prefetch(&w->defined.profile.locations.index, pk_hash(&at, sizeof at));
  }
  return PK_OK;
}

/* Writes the next sample, together with those after it that differ only in their instructions. */
static pk_status write_sample(pk_pprof_writer *w) {
  enum { LOCATION_IDS = 1, VALUES };
  const pk_id *first = w->next++, id = *first;
  while (*w->next != 0 && pk_is_same_but_for_instruction(w->profile, id, *w->next)) {
    w->next++;
  }
  if (!list_values(w, first, w->next)) {
    return PK_OK;
  }
  pk_sample sample = pk_sample_at(w->profile, id);
  pk_node node = pk_node_at(w->profile, sample.node);
  pk_id leaf;
  PK_TRY(location_id(w, leaf_of(w->profile, id), &leaf));
  list_callers(w, node.parent);
  char room[PK_LONGEST_VARINT];
  pk_text leaf_id = pk_encode_varint(room, leaf), callers = pk_output_text(&w->callers);
  pk_text values = pk_output_text(&w->values);
  message ids_head = {0}, values_head = {0};
  add_head(&ids_head, LOCATION_IDS, leaf_id.size + callers.size);
  add_head(&values_head, VALUES, values.size);
  pk_text parts[] = {text_of(&ids_head),    leaf_id, callers,
                     text_of(&values_head), values,  w->labels[sample.labels]};
  put_field(&w->out, SAMPLE, parts, sizeof parts / sizeof *parts);
  return w->callers.status != PK_OK ? w->callers.status : w->values.status;
}

pk_status pk_pprof_writer_start(pk_pprof_writer *w, pk_pool *pool) {
  const pk_profile *profile = w->profile;
  pk_id *samples;
  PK_TRY(pk_copier_start(&w->copier, profile, &w->defined.profile, pool));
  PK_TRY(define_functions(w));
  PK_TRY(PK_TAKE(pool, w->node_locations, profile->nodes.count + 1));
  PK_TRY(PK_TAKE(pool, samples, profile->samples.count + 1 + 2 * (size_t)AHEAD));
  w->next = samples;
  pk_pool scratch = {0};
  pk_status status = pk_sort_samples(profile, PK_BY_STACK, samples, &scratch);
  status = status == PK_OK ? pk_gather_instructions(profile, samples, &scratch) : status;
  pk_pool_free(&scratch);
  PK_TRY(status);
  return locate_callers(w);
}

pk_status pk_pprof_write(pk_pprof_writer *w) {
  while (*w->next != 0 && w->out.buffer.size < PK_OUTPUT_PIECE) {
    PK_TRY(prefetch_samples(w));
    PK_TRY(write_sample(w));
  }
  return w->out.status;
}

void pk_pprof_writer_free(pk_pprof_writer *w) {
  free(w->out.buffer.bytes);
  free(w->callers.buffer.bytes);
  free(w->values.buffer.bytes);
  pk_profile_free(&w->defined.profile);
  pk_id_map_free(&w->defined.strings);
  pk_id_map_free(&w->defined.mappings);
  *w = (pk_pprof_writer){0};
}
