/* A session answers queries on one model. It compiles what it needs, and keeps it for the next query. Any number of
 * threads may use one at once, each with its own result. */
#ifndef MRF_SESSION_H
#define MRF_SESSION_H

#include "mrf/host.h"
#include "mrf/job.h"
#include "mrf/model.h"
#include "mrf/result.h"

/* Soft evidence: it multiplies the measure of each assignment by the value for its state of the variable. This struct
 * never grows. */
typedef struct mrf_likelihood {
  uint32_t variable;
  int32_t by_row;       /* In a batch, non-zero if each row has its own values. */
  const double* values; /* One for each state, finite and not negative; with `by_row`, for each row in turn. */
} mrf_likelihood;

typedef struct mrf_request {
  uint32_t size;
  mrf_outputs outputs;      /* 0: MRF_MARGINALS. */
  const int32_t* evidence;  /* For each variable its state, or MRF_UNOBSERVED. NULL: none. */
  const double* log_tables; /* By entry, for this query alone. NULL: the model's. */

  /* With MRF_JOINTS: scope i is joint_scopes[joint_starts[i]] up to joint_scopes[joint_starts[i + 1]]. */
  uint32_t joint_count;
  const uint64_t* joint_starts;
  const uint32_t* joint_scopes;

  /* With MRF_BEST: how many assignments (0: one), and which variables to maximise while the rest are summed. With none
   * listed, all are maximised. */
  uint32_t best_count;
  uint32_t maximised_count;
  const uint32_t* maximised;

  uint64_t sample_count; /* With MRF_SAMPLES. */
  uint64_t seed;
  const int32_t* start; /* A full assignment at which a sampler or a search begins, or NULL. */

  /* Non-zero: the result keeps the backend's chains and random streams, and the next such request into it goes on from
   * them if it has the same outputs and evidence, also after a failure. That is how long samples come in batches. */
  int32_t continues;

  const mrf_monitor* monitor; /* May be NULL. */

  const mrf_likelihood* likelihoods; /* Each on another variable. */
  uint32_t likelihood_count;

  const double* direction; /* With MRF_HESSIAN_PRODUCT: by entry, the vector that the Hessian of log Z multiplies. */
} mrf_request;

/* The same query on many rows. Each row counts as one query for the time limit. */
typedef struct mrf_batch_request {
  uint32_t size;
  mrf_outputs outputs; /* Among MRF_LOG_Z, MRF_MARGINALS, MRF_COUNTS and MRF_BEST. 0: MRF_MARGINALS. */
  uint64_t row_count;
  const int32_t* evidence; /* [row_count] assignments, with MRF_UNOBSERVED for the gaps. NULL: all are gaps. */

  const double* log_tables; /* By entry; with `tables_by_row`, for each row in turn. NULL: the model's. */
  int32_t tables_by_row;

  const mrf_likelihood* likelihoods; /* Each on another variable. */
  uint32_t likelihood_count;

  /* With MRF_MARGINALS: a row's marginals are those of these variables, end to end. With none listed, of all. */
  const uint32_t* queried;
  uint32_t queried_count;

  /* With MRF_BEST: as in an mrf_request. */
  const uint32_t* maximised;
  uint32_t maximised_count;

  /* With MRF_COUNTS: [row_count], finite. The counts are summed over the rows with these. NULL: counts for each row. */
  const double* weights;

  uint64_t seed; /* That of every row. */

  /* Zero: an impossible row is MRF_IMPOSSIBLE, with its number. Non-zero: only the row's own status says so. */
  int32_t allows_impossible;

  const mrf_monitor* monitor; /* May be NULL. */
} mrf_batch_request;

typedef struct mrf_session mrf_session;

/* Later changes to the model do not reach the session. `options` may be NULL. */
MRF_API mrf_status mrf_session_open(const mrf_host* host, const mrf_model* model, const mrf_backend_options* options,
                                    mrf_session** session);
MRF_API void mrf_session_free(mrf_session* session);

/* Valid until the session is freed. */
MRF_API const mrf_model* mrf_session_model(const mrf_session* session);

/* Changes the backend and the budget. Queries go on meanwhile, and those that have begun finish on the old backend. The
 * new one is first compiled for each kind of request that the session has lately served; if it cannot answer one, or
 * cannot fit it in the budget, this fails and the old one stays. `monitor` may be NULL. */
MRF_API mrf_status mrf_session_use(mrf_session* session, const mrf_backend_options* options,
                                   const mrf_monitor* monitor);

/* Fills `options` with the limits, the run count and the isolation that were last given, and with no name or settings.
 * Start from these to change only the backend. */
MRF_API mrf_status mrf_session_budget(const mrf_session* session, mrf_backend_options* options);

/* Overwrites `result`, reusing its memory. After a failure the result is empty. */
MRF_API mrf_status mrf_session_run(mrf_session* session, const mrf_request* request, mrf_result* result);

/* As mrf_session_run, for many rows on all the host's threads. mrf_result_batch_answer then has the answer. */
MRF_API mrf_status mrf_session_infer_many(mrf_session* session, const mrf_batch_request* request, mrf_result* result);

/* What the request would cost, even where that is over the budget of a backend chosen by name. */
MRF_API mrf_status mrf_session_estimate(mrf_session* session, const mrf_request* request, mrf_estimate* estimate);

/* The most memory that any living worker of an isolated session has taken since it loaded its plugin; otherwise 0. */
MRF_API uint64_t mrf_session_worker_bytes(const mrf_session* session);

#endif
