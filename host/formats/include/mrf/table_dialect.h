/* What a caller says of a CSV or TSV file, where the file itself leaves doubt. It is a part of libmrf_formats. */
#ifndef MRF_TABLE_DIALECT_H
#define MRF_TABLE_DIALECT_H

#include <stdint.h>

typedef struct mrf_table_dialect {
  uint32_t size;
  char separator; /* 0 finds it from the first lines. A run of spaces counts as one. */
  /* A row that begins on one of these lines, which are counted from 1, is left out. */
  const uint64_t* skip_lines;
  uint64_t skip_line_count;
  /* Further texts that mark a missing cell, such as "." or "-99". */
  const char* const* missing;
  uint64_t missing_count;
} mrf_table_dialect;

#endif
