/* Flattens a tree of JSON objects that hold their children in place. It may be of any size and
 * nest as deep as a program's stacks did, so only the open nodes are held. */
#ifndef PK_JSON_TREE_H
#define PK_JSON_TREE_H

#include "core/column.h"
#include "scan/json_records.h"

typedef struct {
  size_t text_start, first_child; /* in `text`, and in `orphans` */
} pk_json_open_node;

/* Starts zeroed, but for `children`. */
typedef struct {
  pk_json_key children;
  pk_json_open_node *open;
  size_t open_count, open_capacity;
  pk_buffer text;    /* the members so far of each open node, and then the last to close */
  size_t last_size;  /* of that one */
  pk_column orphans; /* the indexes of closed nodes whose parents are still open */
  pk_column parents; /* for each closed node, the place of its parent */
} pk_json_tree;

/* Reads on from the root, which is due, until a node closes. `node` is then an object with all its
 * members but the children; at the end it is empty. Where the text is cut off, the open nodes close
 * with the members that they have. */
pk_status pk_json_tree_next(pk_json_tree *tree, pk_json *json, pk_input *input, pk_text *node);

static inline pk_text pk_json_tree_last(const pk_json_tree *tree) {
  return pk_buffer_text(&tree->text, tree->text.size - tree->last_size, tree->last_size);
}

void pk_json_tree_free(pk_json_tree *tree);

#endif
