#include "core/transfer.h"

#include <stdlib.h>

/* One list of what a profile holds serves both ends, so they cannot disagree. */
typedef struct {
  FILE *file;
  bool is_receiving;
} channel;

static pk_status move_bytes(channel c, void *bytes, size_t size) {
  size_t moved = c.is_receiving ? fread(bytes, 1, size, c.file) : fwrite(bytes, 1, size, c.file);
  return moved == size ? PK_OK : PK_READ_FAILED;
}

#define MOVE(c, field) PK_TRY(move_bytes((c), &(field), sizeof(field)))

/* `array` is the address of the array's pointer, which may be NULL. */
static pk_status move_array(channel c, void *array, size_t size) {
  void *items;
  memcpy(&items, array, sizeof items);
  size = items != NULL ? size : 0;
  MOVE(c, size);
  if (size > 0 && c.is_receiving) {
    items = malloc(size);
    PK_TRY(items != NULL ? PK_OK : PK_NO_MEMORY);
    memcpy(array, &items, sizeof items);
  }
  return size > 0 ? move_bytes(c, items, size) : PK_OK;
}

static pk_status move_table(channel c, pk_table *table) {
  size_t columns = table->column_count;
  MOVE(c, table->count);
  MOVE(c, table->key_size);
  MOVE(c, columns);
  PK_TRY(move_array(c, &table->keys, (table->count + 1) * table->key_size));
  if (c.is_receiving && columns > 0) {
    table->columns = calloc(columns, sizeof *table->columns);
    PK_TRY(table->columns != NULL ? PK_OK : PK_NO_MEMORY);
    table->column_count = columns;
  }
  for (size_t i = 0; i < columns; i++) {
    pk_cells *cells = &table->columns[i];
    MOVE(c, cells->count);
    MOVE(c, cells->is_wide);
    MOVE(c, cells->is_real);
    size_t size = cells->is_wide ? sizeof *cells->wide : sizeof *cells->narrow;
    PK_TRY(move_array(c, &cells->narrow, cells->count * size));
  }
  return PK_OK;
}

static pk_status move_strings(channel c, pk_strings *strings) {
  size_t size = strings->count > 0 ? strings->ends[strings->count] : 0;
  MOVE(c, strings->count);
  MOVE(c, strings->byte_capacity); /* these count towards the profile's size */
  MOVE(c, strings->end_capacity);
  PK_TRY(move_array(c, &strings->ends, (strings->count + 1) * sizeof *strings->ends));
  return move_array(c, &strings->bytes, size);
}

static pk_status move_log(channel c, pk_time_log *log) {
  pk_time_log figures = *log;
  MOVE(c, figures);
  if (c.is_receiving) {
    figures.bytes = NULL;
    *log = figures;
  }
  return move_array(c, &log->bytes, log->size);
}

static pk_status move_profile(channel c, pk_profile *p) {
  pk_table *tables[] = {&p->functions, &p->locations, &p->nodes, &p->samples, &p->measurements};
  PK_TRY(move_strings(c, &p->strings));
  for (size_t i = 0; i < sizeof tables / sizeof(pk_table *); i++) {
    PK_TRY(move_table(c, tables[i]));
  }
  PK_TRY(move_array(c, &p->node_locations, (p->nodes.count + 1) * sizeof(pk_id)));
  PK_TRY(move_array(c, &p->call_locations, (p->measurements.count + 1) * sizeof(pk_id)));
  MOVE(c, p->enclosing.count);
  PK_TRY(move_array(c, &p->enclosing.items, p->enclosing.count * sizeof(pk_id)));
  MOVE(c, p->metric_count);
  MOVE(c, p->shape);
  MOVE(c, p->counted);
  return move_log(c, &p->log);
}

pk_status pk_profile_send(const pk_profile *profile, FILE *to) {
  pk_profile view = *profile; /* sending changes nothing */
  return move_profile((channel){to, false}, &view);
}

pk_status pk_profile_receive(pk_profile *profile, FILE *from) {
  return move_profile((channel){from, true}, profile);
}
