/* Running a trainer. Most callers want fit.h, which makes the examples from a model and its rows. */
#ifndef MRF_TRAINING_H
#define MRF_TRAINING_H

#include "mrf/host.h"
#include "mrf/job.h"

/* Every trainer minimises  -sum of log P(row) + l1 * sum |w| + l2 * sum w^2,  or a stand-in for the first term. */
typedef struct mrf_training_options {
  uint32_t size;
  const char* trainer; /* A plugin. NULL or "auto" takes the one that expects to be quickest. */
  /* Its settings reach the trainer too, and its time limit is for the whole job, which then ends with the best weights
   * so far. May be NULL. */
  const mrf_backend_options* backend;

  double l1;
  double l2;               /* 0 is no penalty here. In C++, Python and `mrf` the default is 0.01, or 1 for a CRF. */
  double tolerance;        /* Roughly the relative error to leave in the objective. 0: the trainer's choice. */
  uint64_t max_iterations; /* 0: the trainer's choice. */
  /* Stop once the held-out fit has not improved for so many iterations, and go back to where it was best. 0: never. */
  uint64_t patience;
  uint64_t seed;

  const char* checkpoint;    /* A file that is replaced, whole, now and then and at the end. May be NULL. */
  double checkpoint_seconds; /* 0: a minute. */
  /* Non-zero: go on from that file, if it is there. The data, the penalties and the seed must be the same. */
  int32_t resume;

  const mrf_monitor* monitor; /* May be NULL. Cancelling ends the job with the best weights so far. */

  /* Called on the caller's thread, with figures that are valid during that call. May be NULL. */
  void (*on_iteration)(void* iteration_data, const mrf_iteration* iteration);
  void* iteration_data;

  double pseudo_count; /* For conditional tables, which take no penalties: it is added to the count of each entry. */
} mrf_training_options;

/* One penalty on the path of a selection. This struct never grows. */
typedef struct mrf_path_step {
  double penalty;           /* For two binary variables alone, the correlation at which their edge would enter. */
  double criterion;         /* Lower is better. */
  uint32_t candidate_count; /* The edges that the penalty leaves. */
  uint32_t edge_count;      /* Those of them that the criterion keeps. */
} mrf_path_step;

/* Made by the library, and freed with all that it points to. A figure that the trainer did not have is NaN. */
typedef struct mrf_training_report {
  uint32_t size;
  mrf_ending ending;
  const char* trainer;
  const char* method;
  const char* backend; /* Those that ran, separated by ", "; empty if the method needs none. */
  uint64_t weight_count;
  uint64_t iterations;
  uint32_t dropped_factor_count; /* By mrf_fit, under an L1 penalty. */

  double objective;
  double row_weight;          /* Of all rows: their number, if they have no weights. */
  double mean_log_likelihood; /* Over that. */
  mrf_quality quality;        /* Of the log-likelihood, if there is one. */
  double moment_gap;          /* The largest difference between a feature's mean in the data and under the model. */
  double held_out_row_weight;
  double mean_held_out; /* A log-likelihood, or else a pseudo-log-likelihood. */
  int32_t held_out_is_pseudo;

  const char* const* warnings;
  uint32_t warning_count;

  /* The rest are from mrf_fit, where its options ask for them; otherwise they are NULL and 0. */
  const double*
      standard_errors; /* For each named weight of the fitted model. Infinite if the data do not identify it. */
  const mrf_path_step* path;
  uint32_t path_length;
  uint32_t chosen_step;
  const double* edge_frequencies; /* A row for each variable: the share of the resamples that chose each edge. */
  uint32_t resample_count;        /* Fewer than were asked for, if the job was stopped. */
  int32_t directed;               /* Non-zero if the fitted tables are conditional. */
} mrf_training_report;

MRF_API void mrf_training_report_free(mrf_training_report* report);

/* As in mrf_job. Nothing is copied. The graphs are taken on trust; the rest is checked. */
typedef struct mrf_training_data {
  uint32_t size;
  int32_t conditional;
  const mrf_features* features;
  uint64_t example_count;
  const mrf_example* const* examples;
  uint64_t held_out_count;
  const mrf_example* const* held_out;
  const double* start;
} mrf_training_data;

/* Fills `weights`, which has room for the features' `weight_count`. `options` and `report` may be NULL. */
MRF_API mrf_status mrf_train(const mrf_host* host, const mrf_training_data* data, const mrf_training_options* options,
                             double* weights, mrf_training_report** report);

#endif
