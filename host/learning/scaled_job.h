// Scaling the rows' weights and the penalties together changes no optimum. But a trainer takes a weight of 1 for one
// observation, in its first steps and its stopping rules. So weights that are far from that are scaled for it.
#pragma once

#include <deque>
#include <vector>

#include "mrf/plugin/training.hpp"

namespace mrf::runtime {

// A power of two, which is 1 for all the usual weights.
double row_scale_for(const plugin::Job& job);

// The held-out rows are left as they are.
struct ScaledJob : plugin::Job {
  ScaledJob(const plugin::Job& job, double scale);
  ScaledJob(const ScaledJob&) = delete;

 private:
  std::deque<std::vector<double>> weights_;
  std::deque<mrf_example> examples_;
  std::vector<const mrf_example*> pointers_;
};

}  // namespace mrf::runtime
