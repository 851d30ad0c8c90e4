#include "core/write_buffer.h"

void pk_write_buffer_start(pk_write_buffer *buffer, pk_table *table) {
  *buffer =
      (pk_write_buffer){.table = table, .open = &buffer->pages[0], .waiting = &buffer->pages[1]};
}

/* The first row with the right hash is nearly always the right row. */
static void prefetch(const pk_table *table, pk_page *page) {
  pk_index index = table->index;
  for (pk_entry *e = page->entries, *end = e + page->entry_count; e < end; e++) {
    uint32_t probe = e->hash;
    e->row = pk_index_next(&index, e->hash, &probe);
    pk_prefetch(table->keys, (size_t)e->row * PK_BUFFERED_KEY);
  }
  for (const pk_amount *a = page->amounts, *end = a + page->amount_count; a < end; a++) {
    pk_table_prefetch(table, page->entries[a->entry].row, a->column);
  }
}

static pk_status add(pk_table *table, pk_page *page) {
  for (pk_entry *e = page->entries, *end = e + page->entry_count; e < end; e++) {
    if (!pk_table_holds(table, e->row, e->key, PK_BUFFERED_KEY)) {
      PK_TRY(pk_table_intern_hashed(table, e->key, PK_BUFFERED_KEY, e->hash, &e->row));
    }
  }
  for (const pk_amount *a = page->amounts, *end = a + page->amount_count; a < end; a++) {
    pk_number amount = {a->value, a->is_real};
    PK_TRY(pk_table_add(table, page->entries[a->entry].row, a->column, amount));
  }
  return PK_OK;
}

pk_status pk_write_buffer_swap(pk_write_buffer *buffer) {
  pk_page *older = buffer->waiting;
  pk_status status = add(buffer->table, older);
  prefetch(buffer->table, buffer->open);
  older->entry_count = older->amount_count = 0;
  buffer->waiting = buffer->open;
  buffer->open = older;
  return status;
}

pk_status pk_write_buffer_flush(pk_write_buffer *buffer) {
  if (buffer->open->entry_count == 0) {
    return PK_OK;
  }
  pk_entry last = buffer->open->entries[buffer->open->entry_count - 1];
  pk_status first = pk_write_buffer_swap(buffer), second = pk_write_buffer_swap(buffer);
  buffer->open->entries[buffer->open->entry_count++] = last;
  return first != PK_OK ? first : second;
}
