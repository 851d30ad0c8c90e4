/* What every fallible function of the core returns, and the limits behind the refusals. */
#ifndef PK_STATUS_H
#define PK_STATUS_H

typedef enum {
  PK_OK,
  PK_NO_MEMORY,
  PK_OVERFLOW,
  PK_TOO_LARGE,
  PK_TOO_DEEP,
  PK_TOO_LONG,
  PK_TOO_NESTED,
  PK_READ_FAILED,
  PK_CUT_VALUE,
  PK_BAD_GZIP,
  PK_BAD_ZSTD,
  PK_BAD_UTF16,
  PK_BAD_SECTION,
  PK_BAD_PLACE,
  PK_BAD_COUNT,
  PK_BAD_HANDLE,
  PK_BAD_LINE,
  PK_BAD_TIME,
} pk_status;

/* docs/limits.md and the messages in status.c repeat these. */
#define PK_MAX_METRICS 256
#define PK_MAX_DEPTH 2000000
#define PK_MAX_NESTING 200
#define PK_MAX_RECORD ((size_t)64 << 20)

/* Returns from the caller unless `call` succeeds. Only for callers that hold nothing to free. */
#define PK_TRY(call) \
  do { \
    pk_status tried = (call); \
    if (tried != PK_OK) { \
      return tried; \
    } \
  } while (0)

/* For the few functions that are only fast where their caller is known. */
#define PK_INLINE static inline __attribute__((always_inline))

const char *pk_status_message(pk_status status);

#endif
