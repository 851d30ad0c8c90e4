/* Reads the events and records of a chunk, and looks up their ids. */
#ifndef PK_JFR_RECORDS_H
#define PK_JFR_RECORDS_H

#include "formats/jfr/reader.h"

enum { PK_JFR_MAX_NESTING = 32 };
enum { PK_JFR_METADATA_EVENT, PK_JFR_CONSTANTS_EVENT };

/* Looks among items that each start with their id. */
PK_INLINE pk_id pk_jfr_find_row(const pk_index *index, const void *items, size_t item_size,
                                uint64_t id) {
  uint32_t hash = pk_hash(&id, sizeof id), probe = hash;
  pk_id row;
  do {
    row = pk_index_next(index, hash, &probe);
  } while (row != 0 && memcmp((const char *)items + row * item_size, &id, sizeof id) != 0);
  return row;
}

PK_INLINE pk_id pk_jfr_find_constant(const pk_jfr_type *type, uint64_t id) {
  return pk_jfr_find_row(&type->constant_index, type->constants, sizeof *type->constants, id);
}

/* Events of one type come in runs. */
PK_INLINE pk_id pk_jfr_find_type(pk_jfr *jfr, uint64_t id) {
  if (!pk_table_holds(&jfr->type_ids, jfr->last_type, &id, sizeof id)) {
    jfr->last_type = pk_jfr_find_row(&jfr->type_ids.index, jfr->type_ids.keys, sizeof id, id);
  }
  return jfr->last_type;
}

pk_status pk_jfr_append_constant(pk_jfr *jfr, pk_jfr_type *type, uint64_t id, pk_id *row);

/* A constant's row, which is made if need be. */
PK_INLINE pk_status pk_jfr_add_constant(pk_jfr *jfr, pk_jfr_type *type, uint64_t id, pk_id *row) {
  *row = pk_jfr_find_constant(type, id);
  return *row != 0 ? PK_OK : pk_jfr_append_constant(jfr, type, id, row);
}

static inline pk_jfr_cursor pk_jfr_cursor_at(const pk_jfr *jfr, size_t offset) {
  const uint8_t *bytes = (const uint8_t *)jfr->chunk.bytes;
  return (pk_jfr_cursor){bytes + offset, bytes + jfr->chunk.size, false};
}

static inline size_t pk_jfr_offset_of(const pk_jfr *jfr, const uint8_t *at) {
  return (size_t)(at - (const uint8_t *)jfr->chunk.bytes);
}

/* NOLINTBEGIN(misc-no-recursion): at most PK_JFR_MAX_NESTING deep. */
/* Gives the value of an integer or the bits of a float, and passes over anything else. */
uint64_t pk_jfr_read_field(const pk_jfr *jfr, pk_jfr_cursor *c, pk_jfr_field field, int nesting);

static inline bool pk_jfr_has_only_varints(const pk_jfr_type *type) {
  return type->field_count > 0 && type->varint_count == type->field_count;
}

/* Sets `values` by role. A record with no fields is refused, so that every value takes a byte. */
PK_INLINE void pk_jfr_read_record(const pk_jfr *jfr, pk_jfr_cursor *c, const pk_jfr_type *type,
                                  uint64_t values[PK_JFR_ROLES], int nesting) {
  if (type->field_count == 0 || nesting > PK_JFR_MAX_NESTING) {
    pk_jfr_fail(c);
    return;
  }
  const pk_jfr_field *field = jfr->fields + type->first_field, *end = field + type->field_count;
  if (pk_jfr_has_only_varints(type)) {
    pk_jfr_cursor local = *c; /* which can stay in registers */
    for (; field < end; field++) {
      values[field->role] = pk_jfr_varint(&local);
    }
    *c = local;
  }
  for (; field < end && !c->has_failed; field++) {
    values[field->role] = pk_jfr_read_field(jfr, c, *field, nesting + 1);
  }
}
/* NOLINTEND(misc-no-recursion) */

/* The fields of the event at `offset`. They end where the next event starts. */
PK_INLINE pk_jfr_cursor pk_jfr_open_event(const pk_jfr *jfr, size_t offset, uint64_t *type_id) {
  pk_jfr_cursor c = pk_jfr_cursor_at(jfr, offset);
  const uint8_t *start = c.at;
  uint64_t size = pk_jfr_varint(&c);
  *type_id = pk_jfr_varint(&c);
  if (size < (uint64_t)(c.at - start) || size > (uint64_t)(c.end - start)) {
    pk_jfr_fail(&c);
  } else {
    c.end = start + size;
  }
  return c;
}

#endif
