/* Amounts on their way into a table whose keys have 16 bytes.
 *
 * Finding a row of a large table is mostly waiting for memory. A buffer has two pages: while one is
 * being written, the memory that the other needs is on its way. Rows are made in order of arrival.
 */
#ifndef PK_WRITE_BUFFER_H
#define PK_WRITE_BUFFER_H

#include "core/table.h"

enum { PK_BUFFERED_KEY = 16, PK_PAGE_ENTRIES = 32, PK_PAGE_AMOUNTS = 256 };

/* Amounts whose sizes add up to less cannot overflow. */
#define PK_SAFE_SUM 0x1p62

typedef struct {
  char key[PK_BUFFERED_KEY];
  uint32_t hash;
  pk_id row; /* a guess, until the page is added */
} pk_entry;

typedef struct {
  pk_value value;
  bool is_real;
  uint16_t entry, column;
} pk_amount;

typedef struct {
  size_t entry_count, amount_count;
  pk_entry entries[PK_PAGE_ENTRIES];
  pk_amount amounts[PK_PAGE_AMOUNTS];
} pk_page;

/* Must not move once started. */
typedef struct {
  pk_table *table;
  pk_page *open, *waiting, pages[2];
  double magnitude; /* the sizes of all amounts ever, added up */
} pk_write_buffer;

void pk_write_buffer_start(pk_write_buffer *buffer, pk_table *table);

/* Adds the waiting page to the table, and opens it afresh. A failure loses some amounts. */
pk_status pk_write_buffer_swap(pk_write_buffer *buffer);

/* Adds both pages to the table. The last entry stays open. */
pk_status pk_write_buffer_flush(pk_write_buffer *buffer);

/* Starts the entry for a row, which will be made if it is new. It is open even after a failure. */
static inline pk_status pk_write_buffer_open(pk_write_buffer *buffer, const void *key) {
  uint32_t hash = pk_hash(key, PK_BUFFERED_KEY);
  pk_index_prefetch(&buffer->table->index, hash);
  pk_status status =
      buffer->open->entry_count < PK_PAGE_ENTRIES ? PK_OK : pk_write_buffer_swap(buffer);
  pk_entry *entry = &buffer->open->entries[buffer->open->entry_count++];
  memcpy(entry->key, key, PK_BUFFERED_KEY);
  entry->hash = hash;
  return status;
}

/* Adds to the open entry. Once an overflow is possible nothing waits, so the failure comes from the
 * amount that caused it. */
static inline pk_status pk_write_buffer_add(pk_write_buffer *buffer, size_t column,
                                            pk_number amount) {
  pk_page *page = buffer->open;
  page->amounts[page->amount_count] = (pk_amount){
      amount.value, amount.is_real, (uint16_t)(page->entry_count - 1), (uint16_t)column};
  page->amount_count += amount.value.integer != 0;
  buffer->magnitude += pk_number_size(amount);
  bool can_wait = page->amount_count < PK_PAGE_AMOUNTS && buffer->magnitude < PK_SAFE_SUM;
  return can_wait ? PK_OK : pk_write_buffer_flush(buffer);
}

#endif
