/* The plugin ABI of release 1.0.0, in one file and without its comments. It never changes: plugins that were built
 * against it must work in every later host. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int32_t mrf_status;
enum {
  MRF_OK = 0,
  MRF_INVALID = 1,
  MRF_UNSUPPORTED = 2,
  MRF_TOO_LARGE = 3,
  MRF_IMPOSSIBLE = 4,
  MRF_STOPPED = 5,
  MRF_FAILED = 6
};
#define MRF_HAS(pointer, field) \
  ((size_t)((const char*)(&(pointer)->field + 1) - (const char*)(pointer)) <= (pointer)->size)

typedef struct mrf_graph {
  uint32_t size;
  uint32_t variable_count;
  uint32_t factor_count;
  uint32_t table_count;
  const uint32_t* cardinalities;
  const uint64_t* state_starts;
  const uint64_t* scope_starts;
  const uint32_t* scopes;
  const uint32_t* factor_tables;
  const uint64_t* table_starts;
} mrf_graph;
enum { MRF_UNOBSERVED = -1 };

typedef int32_t mrf_log_level;
enum { MRF_LOG_DEBUG = 0, MRF_LOG_INFO = 1, MRF_LOG_WARNING = 2 };
typedef void (*mrf_loop_body)(void* data, uint64_t index, uint32_t worker);
typedef struct mrf_context mrf_context;
struct mrf_context {
  uint32_t size;
  uint32_t threads;
  void* host;
  void (*explain)(const mrf_context* context, const char* message);
  void (*log)(const mrf_context* context, mrf_log_level level, const char* message);
  void (*diagnose)(const mrf_context* context, const char* name, double value);
  void (*progress)(const mrf_context* context, const char* stage, double fraction);
  int32_t (*should_stop)(const mrf_context* context);
  double (*seconds_left)(const mrf_context* context);
  void (*parallel_for)(const mrf_context* context, uint64_t count, mrf_loop_body body, void* data);
};

typedef int32_t mrf_option_type;
enum { MRF_OPTION_FLAG = 0, MRF_OPTION_INTEGER = 1, MRF_OPTION_REAL = 2, MRF_OPTION_CHOICE = 3, MRF_OPTION_TEXT = 4 };
typedef struct mrf_option {
  uint32_t size;
  mrf_option_type type;
  const char* name;
  const char* help;
  const char* default_value;
  double minimum;
  double maximum;
  const char* choices;
} mrf_option;
typedef struct mrf_value {
  const char* text;
  double number;
} mrf_value;

typedef uint32_t mrf_outputs;
enum {
  MRF_LOG_Z = 1 << 0,
  MRF_MARGINALS = 1 << 1,
  MRF_COUNTS = 1 << 2,
  MRF_JOINTS = 1 << 3,
  MRF_BEST = 1 << 4,
  MRF_SAMPLES = 1 << 5,
  MRF_LOG_Z_ERROR = 1 << 16,
  MRF_LOG_Z_LOWER_BOUND = 1 << 17,
  MRF_LOG_Z_UPPER_BOUND = 1 << 18,
  MRF_MARGINAL_ERRORS = 1 << 19,
  MRF_BEST_UPPER_BOUND = 1 << 20
};
typedef int32_t mrf_quality;
enum { MRF_EXACT = 1, MRF_CONVERGED = 2, MRF_UNCONVERGED = 3 };
typedef struct mrf_query {
  uint32_t size;
  mrf_outputs outputs;
  const double* log_tables;
  const int32_t* evidence;
  const int32_t* start;
  uint64_t seed;
  uint64_t sample_count;
  int32_t continues;
} mrf_query;
typedef struct mrf_answer {
  uint32_t size;
  mrf_outputs outputs;
  mrf_quality quality;
  uint32_t best_count;
  double log_z;
  double log_z_error;
  double log_z_lower_bound;
  double log_z_upper_bound;
  double best_upper_bound;
  double* marginals;
  double* marginal_errors;
  double* counts;
  double* joints;
  int32_t* best;
  double* best_log_measures;
  int32_t* samples;
} mrf_answer;

#define MRF_INFERENCE_ID "mrf.inference/1"
enum { MRF_ANY_STATE = -2 };
typedef int32_t mrf_table_promise;
enum { MRF_TABLES_VARY = 0, MRF_ZEROS_STAY = 1, MRF_TABLES_CONSTANT = 2 };
typedef struct mrf_problem {
  uint32_t size;
  mrf_outputs outputs;
  const mrf_graph* graph;
  const mrf_value* options;
  uint32_t joint_count;
  const uint64_t* joint_starts;
  const uint32_t* joint_scopes;
  uint32_t best_count;
  uint32_t maximised_count;
  const uint32_t* maximised;
  uint64_t memory_limit;
  double time_limit;
  double run_count;
  uint32_t state_count;
  mrf_table_promise table_promise;
  const double* log_tables;
  const int32_t* evidence;
} mrf_problem;
typedef int32_t mrf_kind;
enum { MRF_KIND_EXACT = 1, MRF_KIND_APPROXIMATE = 2, MRF_KIND_STOCHASTIC = 3 };
typedef struct mrf_estimate {
  uint32_t size;
  mrf_kind kind;
  double seconds;
  double program_bytes;
  double state_bytes;
  double error;
} mrf_estimate;
typedef struct mrf_program mrf_program;
typedef struct mrf_state mrf_state;
typedef struct mrf_inference mrf_inference;
struct mrf_inference {
  uint32_t size;
  mrf_status (*estimate)(const mrf_inference* self, const mrf_context* context, const mrf_problem* problem,
                         mrf_estimate* estimate, mrf_program** program);
  mrf_status (*compile)(mrf_program* program, const mrf_context* context);
  void (*free_program)(mrf_program* program);
  mrf_status (*new_state)(const mrf_program* program, const mrf_context* context, mrf_state** state);
  void (*free_state)(mrf_state* state);
  mrf_status (*run)(const mrf_program* program, const mrf_context* context, mrf_state* state, const mrf_query* query,
                    mrf_answer* answer);
  uint64_t (*save_state)(const mrf_program* program, const mrf_state* state, uint8_t* bytes, uint64_t room);
  mrf_status (*load_state)(const mrf_program* program, const mrf_context* context, mrf_state* state,
                           const uint8_t* bytes, uint64_t length);
};

typedef struct mrf_features {
  uint32_t size;
  uint32_t weight_count;
  uint32_t attribute_count;
  const uint64_t* term_starts;
  const uint32_t* entries;
  const uint32_t* weights;
  const double* coefficients;
} mrf_features;
typedef struct mrf_example {
  uint32_t size;
  const mrf_graph* graph;
  const double* base;
  const uint64_t* attribute_starts;
  const uint32_t* attributes;
  const double* values;
  uint64_t row_count;
  const int32_t* rows;
  const double* row_weights;
} mrf_example;

#define MRF_TRAINING_ID "mrf.training/1"
typedef struct mrf_iteration {
  uint32_t size;
  uint64_t number;
  double objective;
  double gradient;
  double held_out;
} mrf_iteration;
typedef struct mrf_listener mrf_listener;
struct mrf_listener {
  uint32_t size;
  void* host;
  int32_t (*report)(const mrf_listener* listener, const mrf_iteration* iteration);
  mrf_status (*checkpoint)(const mrf_listener* listener, const uint8_t* bytes, uint64_t length);
};
typedef struct mrf_job {
  uint32_t size;
  int32_t conditional;
  const mrf_features* features;
  uint64_t example_count;
  const mrf_example* const* examples;
  uint64_t held_out_count;
  const mrf_example* const* held_out;
  double l1;
  double l2;
  double tolerance;
  uint64_t max_iterations;
  uint64_t patience;
  uint64_t seed;
  const double* start;
  const mrf_value* options;
  const mrf_inference* backend;
  int32_t backend_is_named;
  uint64_t memory_limit;
  double time_limit;
  const mrf_listener* listener;
  int32_t wants_checkpoints;
  const uint8_t* resume;
  uint64_t resume_length;
} mrf_job;
typedef int32_t mrf_ending;
enum {
  MRF_ENDED_CONVERGED = 1,
  MRF_ENDED_EARLY = 2,
  MRF_ENDED_AT_LIMIT = 3,
  MRF_ENDED_INTERRUPTED = 4,
  MRF_ENDED_STALLED = 5
};
typedef struct mrf_outcome {
  uint32_t size;
  mrf_ending ending;
  double* weights;
  const char* method;
  uint64_t iterations;
  double objective;
  double log_likelihood;
  mrf_quality quality;
  double held_out;
  int32_t held_out_is_pseudo;
  double moment_gap;
} mrf_outcome;
typedef struct mrf_training_estimate {
  uint32_t size;
  double seconds;
} mrf_training_estimate;
typedef struct mrf_training mrf_training;
struct mrf_training {
  uint32_t size;
  mrf_status (*estimate)(const mrf_training* self, const mrf_context* context, const mrf_job* job,
                         mrf_training_estimate* estimate);
  mrf_status (*train)(const mrf_training* self, const mrf_context* context, const mrf_job* job, mrf_outcome* outcome);
};

typedef struct mrf_plugin {
  uint32_t size;
  const char* name;
  const char* version;
  const char* summary;
  const mrf_option* (*option)(uint32_t index);
  const void* (*find)(const char* interface_id);
} mrf_plugin;
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((visibility("default"))) const mrf_plugin* mrf_plugin_entry(void);
#ifdef __cplusplus
}
#endif
