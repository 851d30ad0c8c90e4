/* Carries strings, functions and costs from a finished profile to one being built. Each string
 * and function is copied when first needed, unless it was given a replacement. */
#ifndef PK_COPIER_H
#define PK_COPIER_H

#include "core/writer.h"

typedef struct {
  size_t target; /* the metric of the new profile */
  pk_number factor;
} pk_conversion;

typedef struct {
  const pk_profile *from;
  pk_profile *to;
  pk_id *strings, *functions; /* the new id by the old, or 0 if there is none yet */
  pk_id *frames;              /* the same, by old location */
  pk_id *files;               /* by string: its replacement where it names a file, or 0 */
  pk_conversion *metrics;     /* by old metric; at first, each is itself */
  bool renames;               /* some function has a replacement, which may be in another file */
  bool merges_lines, merges_call_lines;
  bool is_only_source; /* the new profile gets no samples but these, before or after */
} pk_copier;

pk_status pk_copier_start(pk_copier *copier, const pk_profile *from, pk_profile *to, pk_pool *pool);

/* Says that the new profile began with pk_profile_copy_functions of the old, its only source. */
void pk_copier_keep_ids(pk_copier *copier);

pk_status pk_copy_string(pk_copier *copier, pk_id string, pk_id *copy);
pk_status pk_copy_function(pk_copier *copier, pk_id function, pk_id *copy);

/* The new frame for a function at a location, which may be 0. */
pk_status pk_copy_frame(pk_copier *copier, pk_id function, pk_id location, pk_id *frame);

/* The key of a sample, moved to the new profile's `node`. Without its line it has no file or
 * instruction either, and their texts stay out of the new profile. */
pk_status pk_copy_sample(pk_copier *copier, pk_id sample, pk_id node, bool with_line,
                         pk_sample *copy);

/* What became of an old sample or measurement. */
typedef struct {
  pk_id row;        /* in the new profile; 0 if it was dropped */
  uint32_t figures; /* those that go there */
} pk_moved;

/* These end the moving of the old rows, whose new keys have been pushed in order. They merge equal
 * keys, and add the figures. Those of samples come from `amounts`, which has the same rows. */
pk_status pk_copy_samples(const pk_copier *copier, const pk_table *amounts, pk_moved *moved);
pk_status pk_copy_measurements(const pk_copier *copier, pk_moved *moved);

/* Tells the closures that were copied which function encloses them. */
pk_status pk_copy_enclosures(pk_copier *copier);

#endif
