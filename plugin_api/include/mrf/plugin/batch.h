/* Many runs of a backend in one call: the same query on many rows. */
#ifndef MRF_PLUGIN_BATCH_H
#define MRF_PLUGIN_BATCH_H

#include "mrf/plugin/query.h"

/* Owned by the caller. Each row stands for one query, and keeps every promise of the problem. */
typedef struct mrf_batch {
  uint32_t size;
  /* Some of the problem's, among MRF_LOG_Z, MRF_MARGINALS, MRF_COUNTS and MRF_BEST. With the last, the problem's
   * `best_count` is 1. */
  mrf_outputs outputs;
  uint64_t row_count;      /* At least 1. */
  const int32_t* evidence; /* [row_count] assignments, with MRF_UNOBSERVED where nothing is seen. */

  /* The rows share all tables but the last `row_table_count`, which may be none or all of them. */
  const double* log_tables; /* By entry, as far as the shared tables go. */
  uint32_t row_table_count;
  const double* row_log_tables; /* For each row in turn, the entries of the other tables. */

  /* [row_count], finite and of either sign: the counts are summed over the rows with these. NULL: counts for each row.
   */
  const double* weights;
  const uint64_t* seeds; /* [row_count], or NULL for all zeros. */
} mrf_batch;

/* Owned by the caller, who gives room for `statuses`, `log_z` and each array that the batch asks for. An array has, for
 * each row in turn, what that of an mrf_answer has. A row's answer does not depend on the other rows. */
typedef struct mrf_batch_answer {
  uint32_t size;
  mrf_outputs outputs; /* What was filled for every row that is MRF_OK: all that was asked, and perhaps MRF_LOG_Z. */
  mrf_quality quality; /* The worst among those rows. */

  /* [row_count], each MRF_UNSUPPORTED to begin with. A backend sets MRF_OK where it has answered, and MRF_IMPOSSIBLE
   * where the evidence is so. Any row that it leaves goes to `run`, so it need take only those that it is quick at.
   * For an impossible row the host writes log zero, probabilities and counts of zero, and MRF_UNOBSERVED. */
  mrf_status* statuses;

  double* log_z;
  double* marginals;
  double* counts; /* With `weights`: one array by entry, zeroed by the caller, to which each answered row is added. */
  int32_t* best;
  double* best_log_measures;
} mrf_batch_answer;

#endif
