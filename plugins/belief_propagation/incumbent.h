// The best assignment found so far. Whatever it is offered, it first improves by local search.
#pragma once

#include <cmath>
#include <vector>

#include "core/graph/network.h"
#include "core/log_space.h"
#include "core/random.h"

namespace mrf::belief_propagation {

// Log measures this close are a tie. `unit` is the scale of the tables.
inline double tie_margin(double log_measure, double unit = 1) { return 1e-9 * unit + 1e-13 * std::abs(log_measure); }

// It works on the model itself, not on the leaves.
class Incumbent {
 public:
  Incumbent(const Graph& model, const core::Incidence& incidence);

  void reset(const mrf_query& query);

  // For the caller to fill before `offer`.
  int32_t* candidate() { return candidate_.data(); }
  void offer();

  // Iterated local search: sets a variable at random, climbs from there, and goes back if that is worse.
  void perturb(uint64_t times, core::Random& random);

  double unit() const { return unit_; }
  double log_measure() const { return log_measure_; }
  const std::vector<int32_t>& assignment() const { return best_; }

 private:
  bool is_free(uint32_t variable) const { return evidence_ == nullptr || evidence_[variable] == MRF_UNOBSERVED; }
  void score_states(uint32_t variable);
  double move(uint32_t variable, int32_t state);
  void enqueue(uint32_t variable);
  double climb();
  bool changes_avoid_zeros() const;

  Graph model_;
  const core::Incidence& incidence_;
  const double* log_tables_ = nullptr;
  const int32_t* evidence_ = nullptr;
  double unit_ = 1;
  double log_measure_ = core::kLogZero;
  std::vector<int32_t> best_;
  std::vector<int32_t> candidate_;
  std::vector<double> scores_;   // Of one variable's states.
  std::vector<uint32_t> queue_;  // A ring of the variables that may have a better state.
  uint64_t factors_read_ = 0;
  size_t queue_start_ = 0;
  size_t queue_length_ = 0;
  std::vector<uint8_t> flags_;
  std::vector<uint32_t> changed_;  // Where the candidate may differ from the best.
};

}  // namespace mrf::belief_propagation
