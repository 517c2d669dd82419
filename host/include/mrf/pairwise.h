/* Models in bulk, from arrays: pictures, spin problems and the like. Their variables are named by number. */
#ifndef MRF_PAIRWISE_H
#define MRF_PAIRWISE_H

#include "mrf/model.h"

/* Factor v is on the variable v, and factor variable_count + e on the edge e. */
typedef struct mrf_pairwise {
  uint32_t size;
  uint32_t variable_count;
  uint32_t cardinality;      /* Of every variable. */
  const char* const* states; /* [cardinality] names; or NULL to name them by number. */
  const double* log_unary;   /* [variable_count] log-tables. */

  uint64_t edge_count;
  const uint32_t* edges;  /* [edge_count] pairs of different variables. */
  const double* log_pair; /* One log-table, with a row for each state of an edge's first variable. */
  int32_t pair_by_edge;   /* Non-zero: `log_pair` has a table for each edge in turn. */

  /* [edge_count], or NULL for all ones. An edge's log-table is its weight times `log_pair`. A shared table is not
   * copied: these become the graph's `factor_weights`. Where the table has a zero, the weight must be positive. */
  const double* weights;
} mrf_pairwise;

MRF_API mrf_status mrf_model_new_pairwise(const mrf_pairwise* pairwise, mrf_model** model);

/* Spins s, with the states "-1" and "1", whose log measure is the sum of fields[i] s[i] and of
 * couplings[k] s[pairs[2 k]] s[pairs[2 k + 1]]. A pair may come twice, in either order, or join a spin to itself. */
MRF_API mrf_status mrf_model_new_ising(const double* fields, uint32_t spin_count, const uint32_t* pairs,
                                       const double* couplings, uint64_t coupling_count, mrf_model** model);

/* The pairs of neighbouring cells in a grid whose last axis runs fastest: first all those along the first axis, then
 * along the second, and so on. With `diagonal`, cells that only touch at an edge or a corner follow. It writes their
 * number and, unless `edges` is NULL, the pairs. */
MRF_API mrf_status mrf_grid_edges(const uint32_t* shape, uint32_t axis_count, int32_t diagonal, uint32_t* edges,
                                  uint64_t* edge_count);

#endif
