#include "core/status.h"

const char *pk_status_message(pk_status status) {
  static const char *const messages[] = {
      [PK_OK] = "no error",
      [PK_NO_MEMORY] = "not enough memory",
      [PK_OVERFLOW] = "overflow: costs or counts do not fit in 64 bits",
      [PK_TOO_LARGE] = "the distinct data is over the memory limit (profkit.limits.memory)",
      [PK_TOO_DEEP] = "a stack is over the limit of 2,000,000 frames",
      [PK_TOO_LONG] = "a line or record is over the limit of 64 MiB",
      [PK_TOO_NESTED] = "values are nested over the limit of 200 levels",
      [PK_READ_FAILED] = "cannot read",
      [PK_CUT_VALUE] = "the file is cut off or damaged: a value runs past its end",
      [PK_BAD_GZIP] = "the gzip data is damaged",
      [PK_BAD_ZSTD] =
          "the zstd data is damaged, or needs a dictionary or over 128 MiB: try zstd -d",
      [PK_BAD_UTF16] = "the UTF-16 text is damaged",
      [PK_BAD_SECTION] = "the file is damaged: its tables do not fit together",
      [PK_BAD_PLACE] = "a place is not a whole number from 1 to the length of its column",
      [PK_BAD_COUNT] = "a count is not a whole number, 0 or more",
      [PK_BAD_HANDLE] = "a frame, a node or a set of labels is not a handle from this builder",
      [PK_BAD_LINE] = "a line is not a whole number from 0 to 2^32 - 1",
      [PK_BAD_TIME] = "a time is not within 2^62 ns of 0, or a duration is below 0",
  };
  return messages[status];
}
