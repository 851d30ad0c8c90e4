/* The scanner of `perf script` text. Each sample is a block of lines: a header,
 * then a frame on each line, leaf first, up to a blank line or the next header.
 *
 * Lua is asked what each distinct line means. Headers seldom repeat, because they hold a time and a
 * cost, so Lua also says where those are. Its answer then serves for every header that differs only
 * in the digits there. Likewise one answer serves for frames such as "\t4011d6 name+0x1f (object)"
 * that differ only in the address and the offset. */
#ifndef PK_PERF_SCRIPT_H
#define PK_PERF_SCRIPT_H

#include "scan/memo.h"
#include "scan/scan.h"

enum { PK_VARYING_SPANS = 3 };

typedef struct {
  pk_range cost; /* empty if each block counts 1 */
  pk_range time; /* in seconds; may be empty */
  pk_range varying[PK_VARYING_SPANS];
} pk_header_layout;

typedef enum { PK_LINE_IGNORED, PK_LINE_FRAME, PK_LINE_SOURCE, PK_LINE_HEADER } pk_line_kind;

typedef struct {
  pk_line_kind kind;
  pk_id function; /* a frame; or a header's own frame, used if no other follows */
  union {
    bool depends_on_address; /* for a frame: the answer is for this very line */
    struct {
      pk_id file;
      uint32_t line;
    } source; /* the source line of the frame above */
    struct {
      pk_id labels;
      uint32_t metric;
    } header;
  };
} pk_line_meaning;

/* Starts zeroed, but for the first four fields. */
typedef struct {
  bool headless;      /* a frame may start a block, which counts 1 in the first metric */
  pk_id no_stack;     /* the function that takes the cost of a block with no frame */
  size_t depth_limit; /* a stack of just so many frames is put under `truncated` */
  pk_id truncated;
  pk_memo frames_by_key; /* meanings of frames, by key: the line without its address and offset */
  pk_memo lines;         /* meanings of lines other than headers */
  pk_memo layouts;       /* by header, with every digit made 0 */
  pk_memo headers;       /* meanings by header, with the digits of its layout made 0 */
  char *masked;
  size_t masked_capacity;
  pk_buffer key; /* of the frame at hand */

  struct {
    double costs, squares;
  } sums[PK_MAX_METRICS]; /* over the blocks so far; squares / costs is the mean period */
  struct {
    uint64_t all, at_limit;
    uint64_t leaf_only; /* the leaf is in a module, and none of its callers is */
  } stacks;

  bool is_open;
  pk_line_meaning header;
  pk_number cost;
  pk_when when;
  bool has_time;
  pk_sample sample;
  pk_id *frames;
  size_t depth, frame_capacity;
} pk_perf_script;

/* Stops with PK_UNKNOWN for a line, which it puts back, and PK_MALFORMED for a frame outside a
 * block or a header whose cost is no number. Clearing `is_open` drops the current block. */
pk_status pk_perf_script_run(pk_perf_script *scanner, pk_input *input, pk_profile *profile,
                             pk_stop *stop);

/* The layout matters only for a header, and must lie within the line. */
pk_status pk_perf_script_answer(pk_perf_script *scanner, pk_text line, pk_line_meaning meaning,
                                const pk_header_layout *layout);
void pk_perf_script_free(pk_perf_script *scanner);

#endif
