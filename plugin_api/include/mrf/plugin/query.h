/* One run of a backend: what goes in and what comes out. */
#ifndef MRF_PLUGIN_QUERY_H
#define MRF_PLUGIN_QUERY_H

#include "mrf/plugin/graph.h"

typedef uint32_t mrf_outputs;
enum {
  /* What can be asked for. */
  MRF_LOG_Z = 1 << 0,
  MRF_MARGINALS = 1 << 1,
  MRF_COUNTS = 1 << 2,
  MRF_JOINTS = 1 << 3,
  MRF_BEST = 1 << 4,
  MRF_SAMPLES = 1 << 5,
  /* A backend that gives counts may refuse this one. The host then takes differences of its counts. */
  MRF_HESSIAN_PRODUCT = 1 << 6,
  /* What an approximate backend may add. */
  MRF_LOG_Z_ERROR = 1 << 16,
  MRF_LOG_Z_LOWER_BOUND = 1 << 17,
  MRF_LOG_Z_UPPER_BOUND = 1 << 18,
  MRF_MARGINAL_ERRORS = 1 << 19,
  MRF_BEST_UPPER_BOUND = 1 << 20
};

typedef int32_t mrf_quality;
enum {
  MRF_EXACT = 1,      /* Right up to rounding. */
  MRF_CONVERGED = 2,  /* Approximate, and it passed the backend's own checks. */
  MRF_UNCONVERGED = 3 /* Approximate, and it did not. A warning says why. */
};

#define MRF_MAX_DIRECTION 1e150

/* Owned by the caller. It keeps every promise of the problem. */
typedef struct mrf_query {
  uint32_t size;
  mrf_outputs outputs;      /* Some or all of the problem's. */
  const double* log_tables; /* By entry. A zero is -inf; there is no NaN and no +inf. */
  const int32_t* evidence;  /* An assignment with MRF_UNOBSERVED where nothing is seen, or NULL. */
  const int32_t* start;     /* An assignment at which a sampler or a search begins, or NULL. */
  uint64_t seed;
  uint64_t sample_count;
  /* Non-zero: go on with the chains and random streams that this state's last run left, and ignore `seed` and
   * `start`. The tables may have changed; the evidence has not. A state that has never run begins afresh. */
  int32_t continues;
  const double* direction; /* With MRF_HESSIAN_PRODUCT: by entry, each within MRF_MAX_DIRECTION of 0. */
} mrf_query;

/* Owned by the caller, who zeroes the numbers and gives room for each array that the query asks for; the rest may be
 * NULL. The backend overwrites those arrays whole. All of it is under the evidence. */
typedef struct mrf_answer {
  uint32_t size;
  mrf_outputs outputs; /* What was filled: all that was asked, and any number that came free, such as log Z. */
  mrf_quality quality;
  uint32_t best_count; /* The assignments in `best`: fewer than asked only when no more have a positive measure. */

  double log_z;       /* The log of the measure, summed over all assignments that agree with the evidence. */
  double log_z_error; /* A standard error. */
  double log_z_lower_bound;
  double log_z_upper_bound;
  double best_upper_bound; /* No assignment has a greater log measure. */

  double* marginals;       /* By state. */
  double* marginal_errors; /* By state: standard errors. NULL when the caller has no use for them. */
  double* counts; /* By entry: the expected number of factors there, by their weights. It is d log Z / d entry. */
  double* joints; /* A table of probabilities for each joint scope of the problem, end to end. */
  int32_t* best;  /* [problem's best_count] assignments, best first; summed variables are MRF_UNOBSERVED. */
  double* best_log_measures; /* [problem's best_count] */
  int32_t* samples;          /* [query's sample_count] assignments. */

  /* By entry: the Hessian of log Z times the query's direction. That Hessian is the covariance of the counts. */
  double* hessian_product;
} mrf_answer;

#endif
