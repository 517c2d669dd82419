/* Applying a conditional random field to one input after another, in constant memory, and scoring it. One thread at a
 * time may use a tagger or an evaluation; any number of taggers may share a model. */
#ifndef MRF_CRF_TAGGER_H
#define MRF_CRF_TAGGER_H

#include "mrf/crf.h"

typedef struct mrf_crf_tagger mrf_crf_tagger;

/* The time limit is for each input. `auto` plans for `run_count` inputs or, with 0, for 100,000 nodes in all. `options`
 * may be NULL. */
MRF_API mrf_status mrf_crf_tagger_open(const mrf_host* host, const mrf_crf* model, const mrf_backend_options* options,
                                       mrf_crf_tagger** tagger);
MRF_API void mrf_crf_tagger_free(mrf_crf_tagger* tagger);

typedef struct mrf_crf_request {
  uint32_t size;
  uint32_t best_count;   /* How many labellings. 0: one. */
  int32_t probabilities; /* Non-zero asks for the labellings' probabilities. */
  int32_t marginals;     /* Non-zero asks for the probability of every label of every node. */
  int32_t fixes_labels;  /* Non-zero keeps the input's known labels, and all probabilities are then given those. */
  uint64_t seed;
  const mrf_monitor* monitor; /* May be NULL. */
} mrf_crf_request;

/* Owned by the tagger, and valid until its next use. What was not asked for is NULL. */
typedef struct mrf_crf_tagging {
  uint32_t size;
  mrf_quality quality;
  const char* backend;
  uint32_t node_count;
  uint32_t best_count; /* Fewer than asked only when there are no more. */
  const int32_t* best; /* [best_count] labellings, best first, each with the number of every node's label. */
  const double* log_probabilities; /* [best_count] */
  const uint64_t* marginal_starts; /* [node_count + 1], into `marginals`. */
  const double* marginals;
} mrf_crf_tagging;

/* Attributes that training never saw are ignored. `request` may be NULL. */
MRF_API mrf_status mrf_crf_tag(mrf_crf_tagger* tagger, const mrf_crf_input* input, const mrf_crf_request* request,
                               const mrf_crf_tagging** tagging);

/* The first few different things that backends have warned of, in turn, and NULL past the last. Valid until the
 * tagger's next use. */
MRF_API const char* mrf_crf_tagger_warning(const mrf_crf_tagger* tagger, uint32_t index);

/* Precision, recall and F1 are 0 where they would be 0 / 0. This struct never grows. */
typedef struct mrf_crf_tally {
  const char* target;
  const char* name; /* Of a label, or of a type of chunk. */
  uint64_t expected;
  uint64_t predicted;
  uint64_t correct;
  double precision;
  double recall;
  double f1;
} mrf_crf_tally;

/* Nodes whose label is unknown are left out. A label that training never saw is an error like any other. */
typedef struct mrf_crf_scores {
  uint32_t size;
  mrf_quality quality; /* The worst of any input. */
  const char* backend; /* Those that ran, separated by ", ". */
  uint64_t input_count;
  uint64_t node_count;
  double accuracy;    /* Of single labels in the best labelling. */
  double exact_match; /* Of whole inputs. */

  /* log P(labels | input), summed over all but the impossible inputs: those with a label that training never saw. NaN
   * if the backend gives no log Z. */
  double log_likelihood;
  uint64_t impossible_count;

  const mrf_crf_tally* labels; /* Sorted by name. */
  uint32_t label_count;

  /* By conlleval's rules, for the wholly labelled sequences, if labels start with B- or I-; otherwise there are none.
   * E- or L- ends a chunk, and S- or U- is one of a single node. */
  const mrf_crf_tally* chunk_types;
  uint32_t chunk_type_count;
  mrf_crf_tally chunks; /* Of all types. */
} mrf_crf_scores;

typedef struct mrf_crf_evaluation mrf_crf_evaluation;

MRF_API mrf_status mrf_crf_evaluation_new(mrf_crf_evaluation** evaluation);
MRF_API void mrf_crf_evaluation_free(mrf_crf_evaluation* evaluation);

/* Tags an input and compares the result with its labels. Only the seed and the monitor of `request`, which may be
 * NULL, are used. */
MRF_API mrf_status mrf_crf_evaluate(mrf_crf_evaluation* evaluation, mrf_crf_tagger* tagger, const mrf_crf_input* input,
                                    const mrf_crf_request* request);

/* Owned by the evaluation, and valid until its next use. */
MRF_API mrf_status mrf_crf_evaluation_scores(mrf_crf_evaluation* evaluation, const mrf_crf_scores** scores);

#endif
