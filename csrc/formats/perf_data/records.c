#include "formats/perf_data/records.h"

#include <stdlib.h>

enum { UNPACK_BLOCK = 128 << 10 };

/* Takes the window's first record, if all of it is there. */
static pk_status take_record(pk_window *window, pk_text *record) {
  size_t unread = window->end - window->start;
  *record = (pk_text){0};
  if (unread < sizeof(pk_perf_header)) {
    return PK_OK;
  }
  size_t size = pk_perf_header_of(window->bytes + window->start).size;
  if (size < sizeof(pk_perf_header)) {
    return PK_CUT_VALUE;
  }
  if (size <= unread) {
    *record = (pk_text){window->bytes + window->start, size};
    window->start += size;
  }
  return PK_OK;
}

static pk_status unpack_more(pk_perf_records *records) {
  pk_window *to = &records->unpacked;
  to->end -= to->start;
  if (to->start > 0) {
    memmove(to->bytes, to->bytes + to->start, to->end);
  }
  to->start = 0;
  PK_TRY(PK_RESERVE(to->bytes, to->capacity, to->end + UNPACK_BLOCK));
  ZSTD_outBuffer out = {to->bytes + to->end, UNPACK_BLOCK, 0};
  if (ZSTD_isError(ZSTD_decompressStream(records->zstd, &out, &records->packed))) {
    return PK_BAD_ZSTD;
  }
  to->end += out.pos;
  records->has_more = out.pos == out.size || records->packed.pos < records->packed.size;
  return PK_OK;
}

static pk_status start_unpacking(pk_perf_records *records, pk_text record) {
  size_t start = sizeof(pk_perf_header), size = record.size - start;
  if (pk_perf_header_of(record.bytes).type == PK_PERF_COMPRESSED2) { /* is padded, so has a size */
    if (size < sizeof(uint64_t) || pk_perf_word(record.bytes + start) > size - sizeof(uint64_t)) {
      return PK_CUT_VALUE;
    }
    size = (size_t)pk_perf_word(record.bytes + start);
    start += sizeof(uint64_t);
  }
  if (records->zstd == NULL) {
    records->zstd = ZSTD_createDStream();
  }
  if (records->zstd == NULL) {
    return PK_NO_MEMORY;
  }
  records->packed = (ZSTD_inBuffer){memcpy(records->payload, record.bytes + start, size), size, 0};
  records->has_more = size > 0;
  return PK_OK;
}

static pk_status read_record(pk_perf_records *records, pk_input *input, pk_text *record) {
  *record = (pk_text){0};
  if (pk_input_offset(input) >= records->end) {
    return PK_OK;
  }
  PK_TRY(pk_input_need(input, UINT16_MAX));
  PK_TRY(take_record(&input->window, record));
  if (record->bytes == NULL) {
    records->is_cut = pk_input_unread(input).size > 0 || records->end != UINT64_MAX;
  }
  return pk_input_offset(input) <= records->end ? PK_OK : PK_CUT_VALUE;
}

pk_status pk_perf_records_next(pk_perf_records *records, pk_input *input, pk_text *record) {
  for (;;) {
    PK_TRY(take_record(&records->unpacked, record));
    if (record->bytes != NULL) {
      return PK_OK;
    }
    if (records->has_more) {
      PK_TRY(unpack_more(records));
      continue;
    }
    PK_TRY(read_record(records, input, record));
    if (record->bytes == NULL) {
      records->is_cut |= records->unpacked.start < records->unpacked.end;
      return PK_OK;
    }
    uint32_t type = pk_perf_header_of(record->bytes).type;
    if (type != PK_PERF_COMPRESSED && type != PK_PERF_COMPRESSED2) {
      return PK_OK;
    }
    PK_TRY(start_unpacking(records, *record));
  }
}

void pk_perf_records_free(pk_perf_records *records) {
  ZSTD_freeDStream(records->zstd);
  free(records->unpacked.bytes);
}
