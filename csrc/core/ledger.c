#include "core/ledger.h"

void pk_ledger_start(pk_ledger *ledger, pk_table *table) {
  *ledger = (pk_ledger){.table = table, .open = &ledger->pages[0], .waiting = &ledger->pages[1]};
}

/* The first row with the right hash is nearly always the right row. */
static void prefetch(const pk_table *table, pk_page *page) {
  pk_index index = table->index;
  for (pk_entry *e = page->entries, *end = e + page->entry_count; e < end; e++) {
    uint32_t probe = e->hash;
    e->row = pk_index_next(&index, e->hash, &probe);
    pk_prefetch(table->keys, (size_t)e->row * PK_LEDGER_KEY);
  }
  for (const pk_amount *a = page->amounts, *end = a + page->amount_count; a < end; a++) {
    pk_table_prefetch(table, page->entries[a->entry].row, a->column);
  }
}

static pk_status add(pk_table *table, pk_page *page) {
  for (pk_entry *e = page->entries, *end = e + page->entry_count; e < end; e++) {
    if (!pk_table_holds(table, e->row, e->key, PK_LEDGER_KEY)) {
      PK_TRY(pk_table_intern_hashed(table, e->key, PK_LEDGER_KEY, e->hash, &e->row));
    }
  }
  for (const pk_amount *a = page->amounts, *end = a + page->amount_count; a < end; a++) {
    pk_number amount = {a->value, a->is_real};
    PK_TRY(pk_table_add(table, page->entries[a->entry].row, a->column, amount));
  }
  return PK_OK;
}

pk_status pk_ledger_turn(pk_ledger *ledger) {
  pk_page *older = ledger->waiting;
  pk_status status = add(ledger->table, older);
  prefetch(ledger->table, ledger->open);
  older->entry_count = older->amount_count = 0;
  ledger->waiting = ledger->open;
  ledger->open = older;
  return status;
}

pk_status pk_ledger_settle(pk_ledger *ledger) {
  if (ledger->open->entry_count == 0) {
    return PK_OK;
  }
  pk_entry last = ledger->open->entries[ledger->open->entry_count - 1];
  pk_status first = pk_ledger_turn(ledger), second = pk_ledger_turn(ledger);
  ledger->open->entries[ledger->open->entry_count++] = last;
  return first != PK_OK ? first : second;
}
