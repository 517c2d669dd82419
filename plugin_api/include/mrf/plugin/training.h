/* The training interface. A trainer finds the weights w that minimise
 *
 *   -sum over the rows of row_weight * log P(row | w)  +  l1 * sum |w|  +  l2 * sum w^2
 *
 * or a stand-in for it, such as the pseudo-likelihood. It holds no inference code: the host hands it a backend.
 */
#ifndef MRF_PLUGIN_TRAINING_H
#define MRF_PLUGIN_TRAINING_H

#include "mrf/plugin/examples.h"
#include "mrf/plugin/inference.h"

#define MRF_TRAINING_ID "mrf.training/1"

/* Where a run stands. A figure that the trainer does not have is NaN. */
typedef struct mrf_iteration {
  uint32_t size;
  uint64_t number; /* From 1, counting those before a resume. */
  double objective;
  double gradient; /* The largest slope of the objective along one weight, over the total weight of the rows. */
  double held_out; /* The trainer's measure of fit, such as log P, summed over the held-out rows. */
} mrf_iteration;

/* Owned by the host. Both functions are there, and are called outside any parallel loop. */
typedef struct mrf_listener mrf_listener;
struct mrf_listener {
  uint32_t size;
  void* host; /* Not for the plugin. */

  /* Called after each iteration. Returns non-zero to ask for a checkpoint. */
  int32_t (*report)(const mrf_listener* listener, const mrf_iteration* iteration);

  /* Takes a copy of all that the trainer needs to go on from here. It is called when `report` asks, and once more at
   * the end if the job has `wants_checkpoints`. The trainer returns a status other than MRF_OK as its own. */
  mrf_status (*checkpoint)(const mrf_listener* listener, const uint8_t* bytes, uint64_t length);
};

/* Owned by the caller, who has checked that every index is in range and that no row has measure zero under `base`. */
typedef struct mrf_job {
  uint32_t size;
  int32_t conditional; /* Non-zero when the attributes come from inputs, zero for a table of data. */
  const mrf_features* features;
  uint64_t example_count; /* At least 1. */
  const mrf_example* const* examples;
  uint64_t held_out_count;
  const mrf_example* const* held_out;

  double l1;
  double l2;
  double tolerance;        /* Roughly the relative error to leave in the objective. 0 leaves it to the trainer. */
  uint64_t max_iterations; /* 0 leaves it to the trainer. */
  /* With held-out examples: stop once their fit has not improved for so many iterations, and give the weights at which
   * it was best. With 0 they are only watched. */
  uint64_t patience;
  uint64_t seed;
  const double* start;      /* [weight_count], or NULL to leave the start to the trainer. */
  const mrf_value* options; /* One for each option that the plugin declares, in that order. */

  /* The host's choice of backend, with its options: a problem's `options` are ignored. `estimate` returns MRF_TOO_LARGE
   * for a problem over its budget, and otherwise tells by `kind` what sort of answers to expect. The
   * trainer keeps the rules of a query: the host does not search its tables for NaN. */
  const mrf_inference* backend;
  int32_t backend_is_named; /* Non-zero when the user chose it, and so would not want a method that needs none. */
  uint64_t memory_limit;    /* Bytes, for the trainer and its programs together. */
  double time_limit;        /* Seconds to plan for; always finite. Only the context says when to stop. */

  const mrf_listener* listener;
  int32_t wants_checkpoints;
  /* A checkpoint that this trainer made for a like job, or NULL. It overrides `start`. */
  const uint8_t* resume;
  uint64_t resume_length;

  /* NULL; or the one example is a Bayesian network, and this has the child of each factor. Each weight is then one
   * entry of one table. A trainer that can keep the tables conditional does so, with `pseudo_count` added to each
   * entry's count in place of the penalties, and says so in its outcome. Any other may ignore both. */
  const int32_t* children;
  double pseudo_count;
} mrf_job;

typedef int32_t mrf_ending;
enum {
  MRF_ENDED_CONVERGED = 1,
  MRF_ENDED_EARLY = 2,       /* The held-out fit stopped improving. */
  MRF_ENDED_AT_LIMIT = 3,    /* After `max_iterations`. */
  MRF_ENDED_INTERRUPTED = 4, /* Cancelled, or out of time. */
  MRF_ENDED_STALLED = 5      /* Short of the tolerance, with no step that helps. */
};

/* Owned and zeroed by the caller, who gives room for the weights. A figure that the trainer does not have is NaN. */
typedef struct mrf_outcome {
  uint32_t size;
  mrf_ending ending;
  double* weights;    /* [weight_count]: the best that were found, however it ended. */
  const char* method; /* One word, such as "lbfgs". It lives as long as the plugin. */
  uint64_t iterations;

  /* All at `weights`. */
  double objective;
  double log_likelihood;      /* Summed over the rows. */
  mrf_quality quality;        /* Of the log-likelihood, if there is one. */
  double held_out;            /* As in mrf_iteration. */
  int32_t held_out_is_pseudo; /* Non-zero if it is a pseudo-log-likelihood, and zero for a log-likelihood. */
  double moment_gap;          /* The largest difference between a feature's mean in the data and under the model. */
  int32_t directed;           /* Non-zero if the weights give conditional tables for the job's `children`. */
} mrf_outcome;

/* Owned and zeroed by the caller. */
typedef struct mrf_training_estimate {
  uint32_t size;
  double seconds; /* A rough guess for the whole job. With no trainer named, the host takes the least. */
} mrf_training_estimate;

/* Owned by the plugin, and constant. */
typedef struct mrf_training mrf_training;
struct mrf_training {
  uint32_t size;

  /* Quickly says what the job would cost, or returns MRF_UNSUPPORTED. [any thread] */
  mrf_status (*estimate)(const mrf_training* self, const mrf_context* context, const mrf_job* job,
                         mrf_training_estimate* estimate);

  /* Trains. Told to stop, it returns MRF_OK with the best weights so far, if it has any. Unless it is stopped, the
   * outcome depends on the job alone, and not on the number of threads. [any thread] */
  mrf_status (*train)(const mrf_training* self, const mrf_context* context, const mrf_job* job, mrf_outcome* outcome);
};

#endif
