/* The one model behind every profile: tables that only grow, and never change once finished.
 *
 * Self cost always lies on a node of the stack tree, and a node's parent has a smaller id. A graph
 * or flat profile has one node per function, under the root (node 0), and keeps what else its
 * producer knew as measurements. Names and units of metrics, and the meaning of a label set
 * (here just an interned string), are Lua's business. */
#ifndef PK_PROFILE_H
#define PK_PROFILE_H

#include "core/nodes.h"
#include "core/span_log.h"

typedef enum { PK_STACKS, PK_GRAPH, PK_FLAT } pk_shape;

/* Which figures are known, and how well. */
enum {
  PK_HAS_SELF = 1 << 0,
  PK_HAS_TOTAL = 1 << 1,
  PK_HAS_CALLS = 1 << 2,
  PK_HAS_PRIMITIVE = 1 << 3,
  PK_HAS_ALL = (1 << 4) - 1,
  PK_ESTIMATED = 1 << 4, /* the total */
  PK_SELF_ESTIMATED = 1 << 5,
  PK_PRESENT = 1 << 6,
};

/* On one of a function's measurements, voids those figures in all of them: a sum with a missing
 * term is not known. */
#define PK_LACKS(has) ((has) << 8)

typedef struct {
  pk_id name, file, module; /* strings */
  uint32_t line, column;
} pk_function;

/* A function at one of its lines. File 0 is the function's own. */
typedef struct {
  pk_id function, file;
  uint32_t line;
} pk_location;

/* A frame is the id of a function, or this plus the id of a location. While a profile is being
 * built, a node's function and a measurement's caller are frames. Finishing makes them functions,
 * so two children of one node may then have the same function, at different lines. */
#define PK_LOCATED (UINT32_C(1) << 31)

/* Where self cost fell: one call path, set of labels, line and instruction. File 0 is the
 * function's own. */
typedef struct {
  pk_id node, labels, file;
  uint32_t line;
  pk_id instruction; /* a string, whose meaning is Lua's business */
} pk_sample;

/* Figures that a producer gave for the calls from `caller` to `callee` or, with caller 0, for the
 * callee as a whole. Rows that know different things stay apart, because `flags` is in the key. */
typedef struct {
  pk_id caller, callee, labels;
  uint32_t flags;
} pk_measurement;

/* The columns of samples and measurements. */
enum { PK_CALLS, PK_PRIMITIVE };
#define PK_SELF(metric) (2 + 2 * (size_t)(metric))
#define PK_TOTAL(metric) (3 + 2 * (size_t)(metric))

/* Starts zeroed, but for `byte_limit`. */
typedef struct {
  pk_strings strings;
  pk_table functions, locations, nodes, samples, measurements;
  pk_id *node_locations, *call_locations; /* by node, and by measurement; NULL if none has one */
  pk_time_log log;
  pk_span_log spans;
  bool has_spans; /* even if they were skipped */
  /* Nothing will ask for these, so they are not kept. */
  bool skips_lines, skips_call_lines, skips_time, skips_spans, skips_instructions;
  size_t checked_rows; /* how many rows it had when it was last held to the limit */
  pk_id_map enclosing; /* by function: the function that a closure was written in */
  /* While building, these find most functions, nodes and samples with no hashing. */
  pk_id_map first_named; /* by string: the first function of that name */
  pk_id_map roots;       /* by function: its node under the root */
  pk_id_map first_at;    /* by string: the first sample at that instruction */
  pk_id_map first_on;    /* by node: its first sample with no instruction */
  /* It began with another's strings, and has not indexed them yet. */
  bool is_unindexed;
  size_t metric_count;
  size_t byte_limit;
  pk_shape shape;
  bool counted; /* the samples of a stacks profile have call counts */
} pk_profile;

/* Costs are added through core/writer.h. */
pk_status pk_profile_add_string(pk_profile *profile, pk_text text, pk_id *id);
pk_status pk_profile_add_function(pk_profile *profile, pk_function function, pk_id *id);
pk_status pk_profile_add_node(pk_profile *profile, pk_id parent, pk_id frame, pk_id *id);

/* Gives an empty profile the strings and functions of another, under the same ids. The strings are
 * indexed only if more are added. */
pk_status pk_profile_copy_functions(pk_profile *profile, const pk_profile *from);

/* Gives a frame: just the function, if there is no line to keep. */
pk_status pk_profile_add_location(pk_profile *profile, pk_location location, pk_id *frame);

/* Measuring the profile takes a pass over its columns, so only every so many rows pay for it. */
pk_status pk_profile_check_size(const pk_profile *profile);
static inline pk_status pk_profile_check_limit(pk_profile *profile) {
  enum { ROWS_PER_CHECK = 4096 };
  size_t rows = profile->functions.count + profile->locations.count + profile->nodes.count +
                profile->samples.count + profile->measurements.count;
  if (rows < profile->checked_rows + ROWS_PER_CHECK) {
    return PK_OK;
  }
  profile->checked_rows = rows;
  return pk_profile_check_size(profile);
}

/* Ends the building. It fails unless every sum of self costs or of calls fits in 64 bits, so that
 * no question asked later can overflow. */
pk_status pk_profile_finish(pk_profile *profile);

pk_number pk_profile_total(const pk_profile *profile, size_t metric);
size_t pk_profile_bytes(const pk_profile *profile);
void pk_profile_free(pk_profile *profile);

static inline pk_function pk_function_at(const pk_profile *profile, pk_id id) {
  return ((const pk_function *)profile->functions.keys)[id];
}

static inline pk_location pk_location_at(const pk_profile *profile, pk_id id) {
  return id != 0 ? ((const pk_location *)profile->locations.keys)[id] : (pk_location){0};
}

static inline pk_id pk_location_file(const pk_profile *profile, pk_location at) {
  return at.file != 0 || at.line == 0 ? at.file : pk_function_at(profile, at.function).file;
}

static inline pk_id pk_frame_function(const pk_profile *profile, pk_id frame) {
  return frame > PK_LOCATED ? pk_location_at(profile, frame - PK_LOCATED).function : frame;
}

/* These two are all 0 where the line is not known. */
static inline pk_location pk_node_location(const pk_profile *profile, pk_id node) {
  return pk_location_at(profile,
                        profile->node_locations != NULL ? profile->node_locations[node] : 0);
}

static inline pk_location pk_call_location(const pk_profile *profile, pk_id measurement) {
  const pk_id *locations = profile->call_locations;
  return pk_location_at(profile, locations != NULL ? locations[measurement] : 0);
}

static inline pk_node pk_node_at(const pk_profile *profile, pk_id id) {
  return ((const pk_node *)profile->nodes.keys)[id];
}

static inline size_t pk_node_depth(const pk_profile *profile, pk_id node) {
  size_t depth = 0;
  for (; node != 0; node = pk_node_at(profile, node).parent) {
    depth++;
  }
  return depth;
}

static inline pk_sample pk_sample_at(const pk_profile *profile, pk_id id) {
  return ((const pk_sample *)profile->samples.keys)[id];
}

static inline pk_measurement pk_measurement_at(const pk_profile *profile, pk_id id) {
  return ((const pk_measurement *)profile->measurements.keys)[id];
}

static inline pk_id pk_sample_function(const pk_profile *profile, pk_id sample) {
  return pk_node_at(profile, pk_sample_at(profile, sample).node).function;
}

#endif
