/* A Markov network with names. Many threads may read a model at once; changing it needs the only access. */
#ifndef MRF_MODEL_H
#define MRF_MODEL_H

#include "mrf/library.h"
#include "mrf/plugin/graph.h"

/* Past these a model is refused with MRF_TOO_LARGE. */
enum {
  MRF_MAX_VARIABLES = 1 << 26,
  MRF_MAX_FACTORS = 1 << 28,
  MRF_MAX_STATES = 1 << 20,      /* Of one variable. */
  MRF_MAX_STATE_TOTAL = 1 << 28, /* Of all variables. */
  MRF_MAX_SCOPE = 1 << 8,        /* Variables in one factor. */
  MRF_MAX_TABLE_SIZE = 1 << 28,  /* Entries in one table, or in the joints of one request. */
  MRF_MAX_ENTRY_TOTAL = 1 << 30, /* Entries in all tables. */
  MRF_MAX_LOG_VALUE = 1000000000 /* The magnitude of a finite log-value. */
};

typedef int32_t mrf_scale;
enum {
  MRF_VALUES = 0,    /* Finite and not negative. */
  MRF_LOG_VALUES = 1 /* Their logarithms: finite, or -inf for a zero. */
};

typedef struct mrf_model mrf_model;

MRF_API mrf_status mrf_model_new(mrf_model** model);
/* Cheap: the two share their data until one changes. */
MRF_API mrf_status mrf_model_copy(const mrf_model* model, mrf_model** copy);
MRF_API void mrf_model_free(mrf_model* model);

/* Our own formats: .json or .mrf, and .gz may follow. A file is written whole or not at all. */
MRF_API mrf_status mrf_model_read(const char* path, mrf_model** model);
MRF_API mrf_status mrf_model_write(const mrf_model* model, const char* path);

/* The bytes of a .mrf file, in memory. `take` is called once, with bytes that are valid during that call. */
MRF_API mrf_status mrf_model_from_bytes(const char* bytes, size_t length, mrf_model** model);
MRF_API mrf_status mrf_model_to_bytes(const mrf_model* model,
                                      void (*take)(void* data, const char* bytes, size_t length), void* data);

/* Variables are numbered in the order that they are added. A NULL `name` or `states` names by number: "0", "1". */
MRF_API mrf_status mrf_model_add_variable(mrf_model* model, const char* name, uint32_t cardinality,
                                          const char* const* states);

/* Adds a factor with a new table, in which the last variable of the scope runs fastest. Factors and tables are each
 * numbered in the order that they are added. */
MRF_API mrf_status mrf_model_add_factor(mrf_model* model, const uint32_t* scope, uint32_t scope_size,
                                        const double* values, uint64_t value_count, mrf_scale scale);

/* Adds a factor that shares a table of the same shape. */
MRF_API mrf_status mrf_model_add_tied_factor(mrf_model* model, const uint32_t* scope, uint32_t scope_size,
                                             uint32_t table);

/* Adds a factor over the parents and then the child, whose table holds P(child | parents). Each row must sum to 1,
 * within 0.01. A variable is the child of at most one factor, and the arcs from parents to children have no cycle. */
MRF_API mrf_status mrf_model_add_conditional(mrf_model* model, uint32_t child, const uint32_t* parents,
                                             uint32_t parent_count, const double* values, uint64_t value_count,
                                             mrf_scale scale);
MRF_API mrf_status mrf_model_add_tied_conditional(mrf_model* model, uint32_t child, const uint32_t* parents,
                                                  uint32_t parent_count, uint32_t table);

/* Says which factors are conditional, and checks no sums. `children` has for each factor a variable of its scope, or
 * MRF_NO_CHILD. NULL makes the model undirected. The measure stays as it is. */
enum { MRF_NO_CHILD = -1 };
MRF_API mrf_status mrf_model_set_children(mrf_model* model, const int32_t* children);
MRF_API int32_t mrf_model_child(const mrf_model* model, uint32_t factor);

/* Non-zero if each variable has a conditional table, and there are no other factors and no factor weights. */
MRF_API int32_t mrf_model_is_bayesian(const mrf_model* model);

/* Replaces every table's log-values, by entry. The model's weights and features go. */
MRF_API mrf_status mrf_model_set_log_tables(mrf_model* model, const double* log_tables, uint64_t entry_total);

/* Fitting changes each entry of a table that is not zero, unless the table is frozen or has features. */
MRF_API mrf_status mrf_model_freeze(mrf_model* model, uint32_t table, int32_t frozen);

/* A named parameter for features to use. Weights are numbered in the order that they are added. */
MRF_API mrf_status mrf_model_add_weight(mrf_model* model, const char* name, double value);

/* From now on, coefficients[i] times the weight is added to the log-value of entries[i] in the table, and fitting
 * changes the table only through weights. NULL `entries` means all `count` of them in order; NULL `coefficients` means
 * ones. */
MRF_API mrf_status mrf_model_add_feature(mrf_model* model, uint32_t table, uint32_t weight, const uint32_t* entries,
                                         const double* coefficients, uint64_t count);

/* The tables with features follow. */
MRF_API mrf_status mrf_model_set_weights(mrf_model* model, const double* weights, uint32_t weight_count);

/* Neither changes a log-value. The first gives a weight of its own to each entry that fitting would change by itself.
 * The second drops all weights and features. */
MRF_API mrf_status mrf_model_to_log_linear(mrf_model* model);
MRF_API mrf_status mrf_model_to_tables(mrf_model* model);

/* These stay valid until the model changes or is freed. A name is NULL for a number that is out of range. */
MRF_API const mrf_graph* mrf_model_graph(const mrf_model* model);
MRF_API const double* mrf_model_log_tables(const mrf_model* model);
MRF_API const char* mrf_model_variable_name(const mrf_model* model, uint32_t variable);
MRF_API const char* mrf_model_state_name(const mrf_model* model, uint32_t variable, uint32_t state);
MRF_API uint32_t mrf_model_weight_count(const mrf_model* model);
MRF_API const double* mrf_model_weights(const mrf_model* model);
MRF_API const char* mrf_model_weight_name(const mrf_model* model, uint32_t weight);
MRF_API int32_t mrf_model_is_frozen(const mrf_model* model, uint32_t table);

/* Fills a symmetric matrix, with a row for each variable, with how strongly each pair interacts: the log odds ratio of
 * two binary variables, and otherwise the Frobenius norm of the doubly centred log-table. A zero in a table can make
 * that infinite. Non-zero `apc` gives their absolute values less the average-product correction. */
enum { MRF_MAX_COUPLING_VARIABLES = 1 << 14 };
MRF_API mrf_status mrf_model_couplings(const mrf_model* model, int32_t apc, double* matrix);

/* An unknown name is MRF_INVALID, and the message lists the known ones. */
MRF_API mrf_status mrf_model_find_variable(const mrf_model* model, const char* name, uint32_t* variable);
MRF_API mrf_status mrf_model_find_state(const mrf_model* model, uint32_t variable, const char* name, uint32_t* state);
MRF_API mrf_status mrf_model_find_weight(const mrf_model* model, const char* name, uint32_t* weight);

#endif
