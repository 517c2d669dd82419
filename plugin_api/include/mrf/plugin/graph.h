/* The structure of a model, as flat arrays. */
#ifndef MRF_PLUGIN_GRAPH_H
#define MRF_PLUGIN_GRAPH_H

#include "mrf/plugin/status.h"

/* Variables, states, factors and tables are numbered from 0. A variable may have one state, or be in no factor.
 * A scope may be empty, unsorted or equal to another, but holds no variable twice. Factors whose scopes have the same
 * cardinalities may share a table, and every table has a factor.
 *
 * Three layouts recur:
 *   by entry   a value for each entry of each table, at `table_starts`; the last variable of a scope runs fastest
 *   by state   a value for each state of each variable, at `state_starts`
 *   assignment an int32_t for each variable: its state, or MRF_UNOBSERVED where that is allowed
 */
typedef struct mrf_graph {
  uint32_t size;
  uint32_t variable_count;
  uint32_t factor_count;
  uint32_t table_count;
  const uint32_t* cardinalities; /* [variable_count], each at least 1. */
  const uint64_t* state_starts;  /* [variable_count + 1], the running sum of the cardinalities. */
  const uint64_t* scope_starts;  /* [factor_count + 1], into `scopes`. */
  const uint32_t* scopes;
  const uint32_t* factor_tables; /* [factor_count] */
  const uint64_t* table_starts;  /* [table_count + 1], the running sum of the tables' sizes. */

  /* [factor_count], finite; or NULL for all ones. A factor's log-values are its weight times those of its table, but a
   * zero stays a zero whatever the weight. A plugin meets weights only through MRF_WEIGHTED_INFERENCE_ID. */
  const double* factor_weights;
} mrf_graph;

enum { MRF_UNOBSERVED = -1 };

#endif
