/* Gathers the numbers of a JSON array, or those of its records by field, into columns. */
#ifndef PK_JSON_COLUMNS_H
#define PK_JSON_COLUMNS_H

#include "core/column.h"
#include "core/strings.h"
#include "scan/json_records.h"

/* Starts zeroed. */
typedef struct {
  pk_column kept; /* for each record, the number of its kept fields */
  pk_column fields[PK_JSON_MAX_FIELDS];
  pk_column lengths[PK_JSON_MAX_FIELDS]; /* of a field that is a list: its length in each record */
  pk_strings texts;                      /* that the cells of fields of text are the ids of */
} pk_json_columns;

/* Numbers a record and adds it. `misfits` gets a bit for each field that is not what it should be,
 * and whose cell is left empty. `key` is the record's own, if it has one. */
pk_status pk_json_columns_add(pk_json_columns *columns, pk_json_records *records, pk_taken *record,
                              pk_text key, uint32_t *misfits);

/* Reads the array that is open at `depth`, until it ends or the column has about `most` cells. */
pk_status pk_json_read_column(pk_json *json, pk_input *input, size_t depth, int places,
                              pk_column *column, size_t most);

size_t pk_json_columns_bytes(const pk_json_columns *columns);
void pk_json_columns_free(pk_json_columns *columns);

#endif
