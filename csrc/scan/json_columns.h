/* The numbers of many JSON records, gathered by field. The driver can then make each of its lists
 * once, at the right size. */
#ifndef PK_JSON_COLUMNS_H
#define PK_JSON_COLUMNS_H

#include "scan/json_records.h"

typedef struct {
  pk_value value;
  uint32_t row; /* the record that it came from, from 1 */
  bool is_real;
} pk_cell;

typedef struct {
  pk_cell *items;
  size_t count, capacity;
} pk_cells;

/* Starts zeroed. */
typedef struct {
  pk_cells fields[PK_JSON_MAX_FIELDS];
  pk_id *numbers; /* of each record's remainder */
  size_t row_count, row_capacity;
  size_t bytes;
} pk_json_columns;

/* `fits` is false if a field is neither absent nor what it should be. */
pk_status pk_json_columns_add(pk_json_columns *columns, const pk_json_records *records,
                              pk_taken record, bool *fits);

/* Adds to the first field a number that comes from no record. */
pk_status pk_json_columns_add_number(pk_json_columns *columns, pk_number number);
void pk_json_columns_free(pk_json_columns *columns);

#endif
