/* Writes whole columns into a profile that is being built. Every cell is checked. */
#ifndef PK_COLUMN_WRITER_H
#define PK_COLUMN_WRITER_H

#include "core/column.h"
#include "core/writer.h"

/* A tree in any order: entry i is a frame, called by the entry at the place `parents` gives. An
 * entry with no frame shares its parent's node. */
typedef struct {
  pk_operand frames, parents;
  size_t count;
  pk_id looping; /* set to an entry that is its own ancestor, if one is met */
} pk_tree_columns;

/* Gives the node of the entry at each of the places `wanted`, and makes no others than they need.
 */
pk_status pk_write_tree(pk_profile *profile, pk_tree_columns *tree, const pk_column *wanted,
                        pk_column *nodes, pk_pool *scratch);

/* Gives the node of each stack, whose frames are the next so many of `frames`. */
pk_status pk_write_stacks(pk_profile *profile, const pk_column *frames, const pk_column *depths,
                          bool is_leaf_first, pk_column *nodes, pk_pool *scratch);

/* Each has `count` cells. A sample with no node goes to the function named `no_stack`. */
typedef struct {
  size_t count;
  pk_operand node, labels, line, instruction, calls, time, duration;
  pk_operand costs[PK_MAX_METRICS];
  int64_t nanoseconds; /* in a unit of `time` and `duration` */
  pk_text no_stack;
} pk_sample_columns;

pk_status pk_write_samples(pk_profile *profile, const pk_sample_columns *samples);

/* Takes the cells at one index for a span, unless it has no node or no time. */
pk_status pk_write_span_at(pk_profile *profile, const pk_sample_columns *spans, size_t index,
                           pk_text arguments);

/* A cell that is an id from 1 to `most`; 0 if it is empty or 0. */
static inline bool pk_operand_id(const pk_operand *operand, size_t index, size_t most, pk_id *id) {
  pk_number number;
  pk_operand_at(operand, index, &number);
  *id = (pk_id)number.value.integer;
  return !number.is_real && (uint64_t)number.value.integer <= most;
}

/* A cell that is a function or a location of the profile; 0 if it is empty. */
static inline bool pk_operand_frame(const pk_operand *operand, size_t index,
                                    const pk_profile *profile, pk_id *frame) {
  return pk_operand_id(operand, index, PK_LOCATED + profile->locations.count, frame) &&
         (*frame > PK_LOCATED || *frame <= profile->functions.count);
}

#endif
