// Chooses the edges of a pairwise network from data.
#pragma once

#include "core/graph/network.h"
#include "core/parallel.h"
#include "core/selection/columns.h"

namespace mrf::core {

// With l for half the pseudo-log-likelihood of a graph that is refitted without the penalty, the criterion is either
//   the extended BIC:   -2 l + freedom * log(rows) + 4 gamma * edges * log(columns)   (Foygel and Drton, 2010), or
//   cross-validation:   -2 l, summed over the folds that are held out.
struct Criterion {
  double gamma = 0;
  uint32_t folds = 0;  // None for the extended BIC.
  uint64_t seed = 0;
};

struct PathStep {
  double penalty;
  double criterion;
  size_t candidate_count;
  size_t edge_count;
};

struct Selection {
  std::vector<Edge> edges = {};
  std::vector<PathStep> path = {};
  size_t chosen = 0;
};

// A row's weight counts as that many rows. The path ends once many more edges have entered and none has helped.
Selection select_edges(Context context, const Columns& columns, std::span<const double> row_weights,
                       const Criterion& criterion);

struct EdgeFrequencies {
  std::vector<double> matrix;
  size_t resample_count;  // Those that were done, if it was stopped.
};

// Selects again on resamples of the rows, side by side.
EdgeFrequencies bootstrap_edges(Context context, const Columns& columns, std::span<const double> row_weights,
                                const Criterion& criterion, size_t resample_count);

// For one selection.
double selection_bytes(const Columns& columns, const Criterion& criterion);

}  // namespace mrf::core
