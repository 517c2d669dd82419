/* A table of data in a CSV or TSV file or an alignment, which may be gzipped. It is a part of libmrf_formats. */
#ifndef MRF_DATA_TABLE_H
#define MRF_DATA_TABLE_H

#include "mrf/fit.h"
#include "mrf/table_dialect.h"

/* Without a model, a column with more distinct values is refused: it is an id or a measurement. */
enum { MRF_MAX_COLUMN_STATES = 1000 };

typedef struct mrf_data_table_options {
  uint32_t size;
  /* Columns are matched to its variables by name, and others are left out with a warning. With NULL each column is a
   * variable, whose states are its values in order. */
  const mrf_model* model;
  const char* weight_column; /* May be NULL. */

  /* Columns to leave out. */
  const char* const* ignored;
  uint32_t ignored_count;

  /* Variables of the model that are missing in every row, whether or not they have a column. */
  const char* const* hidden;
  uint32_t hidden_count;

  int32_t keeps_order;              /* Non-zero fills `merged_into`, which takes memory for each row of the file. */
  const mrf_table_dialect* dialect; /* May be NULL. */
} mrf_data_table_options;

/* Made by the library, and freed with all that it points to. */
typedef struct mrf_data_table {
  uint32_t size;
  const mrf_model* model; /* The one that was given, or one with the columns' variables and no factors. */
  const mrf_rows* rows;   /* The distinct ones. */
  uint64_t file_rows;
  const uint64_t* merged_into; /* [file_rows]: positions in `rows`. */
  const char* const* warnings;
  uint32_t warning_count;
  const char* const* row_names; /* [file_rows] for an alignment with `keeps_order`; otherwise NULL. */
} mrf_data_table;

/* The first row names the columns. An empty cell, "?", "NA" or "#NULL!" is missing, unless the model has a state of
 * that name. The file is read as a stream. `options` may be NULL.
 *
 * A name that ends in .fasta, .fa, .a2m or the like is an alignment. Its columns are named "1", "2" and so on, and all
 * have one alphabet, in which "-" is a state. */
MRF_API mrf_status mrf_formats_read_data_table(const char* path, const mrf_data_table_options* options,
                                               mrf_data_table** table);
MRF_API void mrf_data_table_free(mrf_data_table* table);

#endif
