#include "scan/json_tree.h"

#include <stdlib.h>

static pk_status open_node(pk_json_tree *t, pk_json *json, pk_input *input) {
  PK_TRY(pk_json_enter(json, input, '{', true));
  if (json->expected != NULL) {
    return PK_OK;
  }
  PK_TRY(PK_RESERVE(t->open, t->open_capacity, t->open_count + 1));
  t->open[t->open_count++] = (pk_json_open_node){t->text.size, t->orphans.count};
  return pk_buffer_add(&t->text, (pk_text){"{", 1});
}

static pk_status read_member(pk_json_tree *t, pk_json *json, pk_input *input, pk_text key) {
  if (pk_json_key_is(&t->children, (pk_text){key.bytes + 1, key.size - 2})) {
    return pk_json_enter(json, input, '[', true);
  }
  pk_text value;
  PK_TRY(pk_json_take(json, input, &value));
  if (json->expected != NULL) {
    return PK_OK;
  }
  size_t size = t->text.size - t->open[t->open_count - 1].text_start;
  PK_TRY(size + key.size + value.size <= PK_MAX_RECORD ? PK_OK : PK_TOO_LONG);
  PK_TRY(size > 1 ? pk_buffer_add(&t->text, (pk_text){",", 1}) : PK_OK);
  PK_TRY(pk_buffer_add(&t->text, key));
  PK_TRY(pk_buffer_add(&t->text, (pk_text){":", 1}));
  return pk_buffer_add(&t->text, value);
}

static pk_status close_node(pk_json_tree *t, pk_text *text) {
  pk_json_open_node node = t->open[--t->open_count];
  int64_t index = (int64_t)t->parents.count;
  while (t->orphans.count > node.first_child) {
    t->parents.cells[t->orphans.cells[--t->orphans.count].integer].integer = index + 1;
  }
  PK_TRY(pk_column_add(&t->parents, NULL));
  PK_TRY(pk_column_add_integer(&t->orphans, index));
  PK_TRY(pk_buffer_add(&t->text, (pk_text){"}", 1}));
  PK_TRY(PK_RESERVE(t->text.bytes, t->text.capacity, t->text.size + PK_OVERREAD));
  t->last_size = t->text.size - node.text_start;
  *text = pk_json_tree_last(t);
  return PK_OK;
}

pk_status pk_json_tree_next(pk_json_tree *tree, pk_json *json, pk_input *input, pk_text *node) {
  *node = (pk_text){0};
  tree->text.size -= tree->last_size;
  tree->last_size = 0;
  while (json->expected == NULL) {
    if (json->is_due) {
      PK_TRY(open_node(tree, json, input));
      continue;
    }
    if (tree->open_count == 0 || json->depth == 0) {
      return PK_OK;
    }
    bool is_in_node = json->levels[json->depth - 1].closer == '}';
    pk_text key;
    PK_TRY(pk_json_step(json, input, json->depth, &key));
    if (is_in_node && json->expected == NULL) {
      if (!json->is_due) {
        return close_node(tree, node);
      }
      PK_TRY(read_member(tree, json, input, key));
    }
  }
  return tree->open_count > 0 ? close_node(tree, node) : PK_OK;
}

void pk_json_tree_free(pk_json_tree *tree) {
  free(tree->open);
  free(tree->text.bytes);
  pk_column_free(&tree->orphans);
  pk_column_free(&tree->parents);
  *tree = (pk_json_tree){0};
}
