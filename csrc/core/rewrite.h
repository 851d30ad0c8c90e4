/* Adds a finished profile to one being built, changed by a plan. Every filter is a plan, and a
 * merge is the empty plan. Time is linear in the old profile. */
#ifndef PK_REWRITE_H
#define PK_REWRITE_H

#include "core/copier.h"

/* What happens to a function's frames. A graph honours only the last two. */
enum {
  PK_HIDE = 1 << 0,          /* removed; their cost goes to the caller */
  PK_PRUNE = 1 << 1,         /* charged with all that is below them */
  PK_REROOT = 1 << 2,        /* the outermost becomes the root */
  PK_ABSORB = 1 << 3,        /* calls to them are dropped: they are part of their replacement */
  PK_REPLACE_TOTAL = 1 << 4, /* the measured total is left out, and the caller adds another */
};

/* What happens to the cost under a label set, unless it is given a function as a new root. */
#define PK_LABELS_KEPT 0
#define PK_LABELS_DROPPED UINT32_MAX

#define PK_MAX_STEPS 63

/* A path to find in stacks, as a bit-parallel automaton: bit i means "i steps have matched". */
typedef struct {
  unsigned step_count; /* 0 keeps every stack */
  uint64_t runs;       /* the steps that take any number of frames, not one */
  uint64_t *accepts;   /* by function: the steps that take it */
  bool negated;
} pk_path_pattern;

/* The frames of the new profile, root first, that take a function's place. */
typedef struct {
  const pk_id *frames;
  size_t count;
} pk_expansion;

typedef struct {
  pk_copier copier;
  pk_expansion *expansions; /* by function, or NULL; for stacks only, as are these three: */
  bool keeps_time;
  const pk_time_range *range; /* only the cost that arose in it is kept; NULL keeps all */
  bool cut_merged_event;      /* set if that made the costs estimates */
  uint8_t *actions;           /* by function */
  pk_id *labels;              /* by string */
  pk_path_pattern path;
  pk_id hidden;        /* the name, in the new profile, for stacks that are hidden whole */
  bool reroot;         /* stacks with no PK_REROOT frame are dropped */
  bool merge_repeats;  /* a function that calls itself is one frame */
  bool fold_recursion; /* a function that is on the stack already goes back to that frame */
  bool flatten;        /* only self costs are kept */
  bool only_selects;   /* the new profile is empty, and no frame is changed */
} pk_plan;

/* A plan that changes nothing, with its arrays in the pool. */
pk_status pk_plan_start(pk_plan *plan, const pk_profile *from, pk_profile *to, pk_pool *pool);

pk_status pk_rewrite_stacks(pk_plan *plan, pk_pool *scratch);
pk_status pk_rewrite_graph(pk_plan *plan, pk_pool *scratch);

#endif
