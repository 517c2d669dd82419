/* Reading the inputs of a conditional random field from files; part of libmrf_formats. A name that ends in .gz is
 * gunzipped, and "-" is standard input. Every message names the file and the line. */
#ifndef MRF_CRF_FORMATS_H
#define MRF_CRF_FORMATS_H

#include "mrf/crf.h"
#include "mrf/table_dialect.h"

typedef struct mrf_crf_reader_options {
  uint32_t size;
  /* "columns" (CoNLL), "crfsuite", "table" (CSV) or "graphs" (JSON Lines). NULL: columns with a template, a table with
   * targets, and graphs for a name that ends in .jsonl. */
  const char* format;
  const char* template_path; /* For columns, in the syntax of CRF++. */
  const char* const* targets;
  uint32_t target_count;
  const char* unknown_label; /* In columns and CRFsuite's text, the label that stands for none. NULL: "?". */

  /* To read as a model's training data were read: mrf_crf_reading, or mrf_crf_reader_reading. The other fields but
   * `dialect` are then ignored, and the file need have no labels. */
  const char* reading;
  /* For a table. The reading keeps the texts that mark a missing cell, and nothing else of it. May be NULL. */
  const mrf_table_dialect* dialect;
  /* For columns: the label's, counted from 0 as in a template. NULL: the last, or in CoNLL-U that of the UPOS tag. */
  const uint32_t* label_column;
} mrf_crf_reader_options;

/* For one thread at a time. It holds one input in memory; but to learn which columns are numeric, a table that is
 * opened without `reading` is read whole. */
typedef struct mrf_crf_reader mrf_crf_reader;

MRF_API mrf_status mrf_crf_reader_open(const char* path, const mrf_crf_reader_options* options,
                                       mrf_crf_reader** reader);
MRF_API void mrf_crf_reader_free(mrf_crf_reader* reader);

/* Gives NULL at the end. The input is valid until the reader's next use. */
MRF_API mrf_status mrf_crf_reader_next(mrf_crf_reader* reader, const mrf_crf_input** input);

/* All the remaining inputs, of which one at least must have a label. */
MRF_API mrf_status mrf_crf_reader_read_all(mrf_crf_reader* reader, mrf_crf_data** data);

/* What is probably a mistake in the inputs so far; NULL past the last. It is valid until the reader's next use. */
MRF_API const char* mrf_crf_reader_warning(const mrf_crf_reader* reader, uint32_t index);

/* Complete once an input has been read, and valid until the reader's next use. */
MRF_API mrf_status mrf_crf_reader_reading(mrf_crf_reader* reader, const char** reading);

#endif
