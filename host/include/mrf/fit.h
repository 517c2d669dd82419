/* Fitting a model to rows of data, and scoring rows under a model. */
#ifndef MRF_FIT_H
#define MRF_FIT_H

#include "mrf/model.h"
#include "mrf/training.h"

/* Observations of a model's variables. Equal rows are merged, so there is no need to do that first. */
typedef struct mrf_rows {
  uint32_t size;
  uint64_t count;
  const int32_t* states; /* [count] assignments. MRF_UNOBSERVED is a missing cell, which is summed out. */
  const double* weights; /* [count], finite and not negative; or NULL for all ones. */

  /* For messages; either may be NULL. */
  const char* source;
  const uint64_t* lines; /* [count] */

  const uint64_t* copies; /* [count]: how many rows were merged into each, which `reweight` counts; or NULL for ones. */
} mrf_rows;

/* A named structure with more table entries is MRF_TOO_LARGE. */
enum { MRF_MAX_STRUCTURE_ENTRIES = 1 << 26 };

/* Chooses the edges among all pairs, along a path of group-lasso penalties on the pseudo-likelihood. */
typedef struct mrf_selection_options {
  uint32_t size;
  const char* criterion; /* "ebic", the extended BIC, or "cv", cross-validation. NULL: "ebic". */
  double gamma;          /* Of the extended BIC, from 0 to 10. In C++, Python and `mrf` the default is 0.25. */
  uint32_t folds;        /* Of cross-validation, from 2 to 100. 0: five. */
  uint32_t bootstrap;    /* The resamples of the rows on which to choose again, for the report's `edge_frequencies`. */
} mrf_selection_options;

typedef struct mrf_objective mrf_objective; /* In shard.h. */

typedef struct mrf_fit_options {
  uint32_t size;
  const mrf_training_options* training; /* May be NULL. The method is the setting "method". */
  /* With NULL the model's own factors are fitted. Otherwise only its variables count. Each gets a table, and so does
   * each edge of the structure:
   *   "independent"  none
   *   "chain"        each variable and the next
   *   "tree"         the tree under which the rows are likeliest (Chow-Liu)
   *   "pairs"        all */
  const char* structure;
  const mrf_rows* held_out; /* May be NULL. */
  /* Begin at this model's tables and weights, wherever their names match. With NULL the trainer chooses the start: the
   * values of what is fitted are never used, but for their zeros. */
  const mrf_model* warm_start;

  /* May be NULL. Otherwise only the model's variables count, and the structure is the graph that it chooses. */
  const mrf_selection_options* selection;
  /* Non-zero: the report has a standard error for each named weight, or a warning that says why not. A fitted model
   * with only plain tables is first given a weight for each log odds, log odds ratio and higher interaction. */
  int32_t standard_errors;
  /* A Bayesian network is fitted with conditional tables, unless this is non-zero. */
  int32_t undirected;
  /* From 0 to 1. Each row's weight is divided by the number of rows that agree with it in at least this share of the
   * columns. 0: the weights stay as they are. */
  double reweight;
  /* May be NULL. Otherwise it stands for the rows, held out or not, and the model's own factors are fitted. */
  const mrf_objective* objective;
} mrf_fit_options;

/* Makes a copy of `model` with its parameters fitted. With an L1 penalty, a table over two or more variables that comes
 * out as all ones is dropped, with its factors. A row that the model's zeros forbid is MRF_IMPOSSIBLE. `options` and
 * `report` may be NULL. */
MRF_API mrf_status mrf_fit(const mrf_host* host, const mrf_model* model, const mrf_rows* rows,
                           const mrf_fit_options* options, mrf_model** fitted, mrf_training_report** report);

typedef struct mrf_score_options {
  uint32_t size;
  /* Non-zero: a row's score is the sum over its variables of log P(variable | the rest), which needs no backend. A
   * variable is left out where it or a neighbour is missing. Zero: it is the row's log-probability. */
  int32_t pseudo;
  const mrf_backend_options* backend; /* May be NULL. */
  uint64_t seed;
  const mrf_monitor* monitor; /* May be NULL. */
  /* Non-zero: a row that the model's zeros forbid scores -inf. Zero: it is MRF_IMPOSSIBLE, unless its weight is 0. */
  int32_t allows_impossible;

  double reweight; /* As for fitting. It changes only the mean. */
  int32_t measure; /* Non-zero: a row's score is its log measure, which needs no Z. */
} mrf_score_options;

/* Made by the library, and freed with all that it points to. */
typedef struct mrf_scores {
  uint32_t size;
  mrf_quality quality;      /* Other than MRF_EXACT where a Z was estimated. */
  const double* row_scores; /* [row_count]. A log-probability plus `log_z` is the row's log measure. */
  uint64_t row_count;
  double row_weight;
  double mean;
  double log_z;        /* NaN with `pseudo` or `measure`. */
  double log_z_error;  /* A standard error, where the backend gives one; otherwise NaN. */
  const char* backend; /* Those that ran, separated by ", ". */
  const char* const* warnings;
  uint32_t warning_count;
} mrf_scores;

/* `options` may be NULL. */
MRF_API mrf_status mrf_score(const mrf_host* host, const mrf_model* model, const mrf_rows* rows,
                             const mrf_score_options* options, mrf_scores** scores);
MRF_API void mrf_scores_free(mrf_scores* scores);

#endif
