// Branch and bound for the best assignment, on the bound that a weighted sweep of maxima gives.
//
// It is a limited discrepancy search: a round follows the best gain at every bucket but a few, and each round allows
// one more discrepancy, so early mistakes are undone as readily as late ones.
#pragma once

#include <vector>

#include "core/elimination/leaves.h"
#include "plugins/belief_propagation/heuristic.h"
#include "plugins/belief_propagation/incumbent.h"

namespace mrf::belief_propagation {

class Search {
 public:
  explicit Search(const core::Leaves& leaves);

  struct Problem {
    const JoinGraph& graph;
    Messages messages;
    double bound;  // On the log measure, from the sweep that left these messages.
    const int32_t* evidence;
    Incumbent& incumbent;
  };

  // Tries about `effort` buckets. Returns whether that proved that nothing beats the incumbent.
  bool run(const Problem& problem, double effort, plugin::Context context);

 private:
  struct Level {
    double bound;            // Before this bucket's variable is set.
    uint32_t discrepancies;  // That are still allowed.
    bool tried;
  };

  bool round(const Problem& problem, uint32_t discrepancies, double& effort, plugin::Context context);

  const core::Leaves& leaves_;
  std::vector<int32_t> assignment_;
  std::vector<double> gains_;  // By state; one that has been tried is -inf.
  std::vector<double> scratch_;
  std::vector<Level> levels_;  // For each bucket.
};

}  // namespace mrf::belief_propagation
