/* The inference interface. A backend is a function from log-tables and evidence to log Z and its gradient. */
#ifndef MRF_PLUGIN_INFERENCE_H
#define MRF_PLUGIN_INFERENCE_H

#include "mrf/plugin/batch.h"
#include "mrf/plugin/context.h"
#include "mrf/plugin/options.h"
#include "mrf/plugin/query.h"

#define MRF_INFERENCE_ID "mrf.inference/1"

/* The same interface, for graphs that have `factor_weights`. A factor then adds to the counts with its weight, so they
 * are still the gradient of log Z. Where a backend lacks this interface, or its `estimate` returns MRF_UNSUPPORTED, the
 * host gives each weighted factor a plain table of its own, and asks the one above. */
#define MRF_WEIGHTED_INFERENCE_ID "mrf.weighted_inference/1"

/* In a problem's `evidence`: observed in every query, though not always in the same state. */
enum { MRF_ANY_STATE = -2 };

typedef int32_t mrf_table_promise;
enum {
  MRF_TABLES_VARY = 0,    /* A query may bring any values. */
  MRF_ZEROS_STAY = 1,     /* What is zero in the problem's tables is zero in every query's. */
  MRF_TABLES_CONSTANT = 2 /* Every query has the problem's values. */
};

/* What a program is made for. Owned by the caller, who keeps it, and all that it points to, unchanged until the
 * program is freed. */
typedef struct mrf_problem {
  uint32_t size;
  mrf_outputs outputs; /* All that any query will ask for. */
  const mrf_graph* graph;
  const mrf_value* options; /* One for each option that the plugin declares, in that order. */

  /* With MRF_JOINTS: scopes, laid out like a graph's. They may hold observed variables. */
  uint32_t joint_count;
  const uint64_t* joint_starts;
  const uint32_t* joint_scopes;

  /* With MRF_BEST: how many assignments, and which variables to maximise while the rest are summed (marginal MAP).
   * With none listed, all are maximised. */
  uint32_t best_count;
  uint32_t maximised_count;
  const uint32_t* maximised;

  /* The budget. */
  uint64_t memory_limit; /* Bytes, for the program and all its states together. */
  double time_limit;     /* Seconds, for all runs together. Always finite. */
  double run_count;      /* Runs to expect, at least 1. */
  uint32_t state_count;  /* States to leave memory for, at least 1. */

  /* Promises, which a backend may use to prune or may ignore. A query may always observe more than is promised. */
  mrf_table_promise table_promise;
  const double* log_tables; /* By entry. With MRF_TABLES_VARY they are only typical, or NULL. */
  const int32_t* evidence;  /* For each variable its state, MRF_ANY_STATE or MRF_UNOBSERVED; or NULL. */

  /* Non-zero while `auto` looks for an exact backend. One that is seldom exact may then spare itself the planning, and
   * return MRF_UNSUPPORTED; it is asked again if none fits. */
  int32_t wants_exact;

  /* Over 1 when the runs will come through `run_batch`, about so many rows at a time; otherwise that is never called.
   * Each row counts as a run, in the budget and in the estimate. */
  uint64_t batch_size;
} mrf_problem;

typedef int32_t mrf_kind;
enum {
  MRF_KIND_EXACT = 1,
  MRF_KIND_APPROXIMATE = 2, /* Its answer has no noise. Trainers take it to be smooth in the tables. */
  MRF_KIND_STOCHASTIC = 3   /* Its answer is noisy, and depends on the seed. */
};

/* Owned and zeroed by the caller. A backend that cannot fit the budget still gives its cost: the host refuses the
 * job, with the figures, before it calls `compile`. */
typedef struct mrf_estimate {
  uint32_t size;
  mrf_kind kind;
  double seconds;       /* For one run on one thread. It must not depend on the context's `threads`. */
  double program_bytes; /* After `compile`. */
  double state_bytes;   /* For each state. */
  /* If not exact: a rough guess, from 0 to 1, at the error of a marginal within the budget. `mrf plugin check` holds a
   * converged answer to it. */
  double error;
} mrf_estimate;

/* A plugin defines these as it likes. */
typedef struct mrf_program mrf_program;
typedef struct mrf_state mrf_state;

/* Owned by whoever provides it, and constant. A call that fails leaves nothing new to be freed. */
typedef struct mrf_inference mrf_inference;
struct mrf_inference {
  uint32_t size;

  /* Plans, and says what the plan would cost; or returns MRF_UNSUPPORTED. It takes little memory, since most programs
   * are freed without being compiled. [any thread] */
  mrf_status (*estimate)(const mrf_inference* self, const mrf_context* context, const mrf_problem* problem,
                         mrf_estimate* estimate, mrf_program** program);

  /* Does the rest of the work that all runs share, once. The program is constant from then on. May be NULL.
   * [any thread, with no other call on the program] */
  mrf_status (*compile)(mrf_program* program, const mrf_context* context);

  /* Called after the program's states are freed. [as `compile`] */
  void (*free_program)(mrf_program* program);

  /* Makes the scratch memory, and a sampler's chains, for one caller at a time. [any thread] */
  mrf_status (*new_state)(const mrf_program* program, const mrf_context* context, mrf_state** state);

  /* [as `run`] */
  void (*free_state)(mrf_state* state);

  /* Answers, within the memory that was estimated for the state, and best with no allocation at all. Unless the query
   * continues, the answer depends on nothing but the problem and the query. A state stays usable after a failure.
   * [any thread, one at a time for each state] */
  mrf_status (*run)(const mrf_program* program, const mrf_context* context, mrf_state* state, const mrf_query* query,
                    mrf_answer* answer);

  /* For checkpoints; both are NULL in a backend that has nothing to continue. `save_state` returns the number of bytes
   * that it needs, and writes them only if `room` is enough. `load_state` returns MRF_INVALID for bytes that were not
   * saved from a like program. [as `run`] */
  uint64_t (*save_state)(const mrf_program* program, const mrf_state* state, uint8_t* bytes, uint64_t room);
  mrf_status (*load_state)(const mrf_program* program, const mrf_context* context, mrf_state* state,
                           const uint8_t* bytes, uint64_t length);

  /* Answers rows as `run` would, but sooner. May be NULL: the host then calls `run` for each. The host shares a long
   * batch out among threads, each with a state of its own. [as `run`] */
  mrf_status (*run_batch)(const mrf_program* program, const mrf_context* context, mrf_state* state,
                          const mrf_batch* batch, mrf_batch_answer* answer);
};

#endif
