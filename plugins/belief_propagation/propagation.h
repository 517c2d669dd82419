// Sweeps over a join graph: which bucket is updated when, and on which thread.
#pragma once

#include <atomic>

#include "plugins/belief_propagation/bucket_update.h"

namespace mrf::belief_propagation {

template <core::Algebra kAlgebra>
class Propagation {
 public:
  // Starts from uniform messages, on leaves that are loaded already. Shared weights need logs.
  Propagation(const JoinGraph& graph, Messages messages, Weights weights, plugin::Context context);

  // Each returns false if it was told to stop, or met a contradiction. No message is left half written.
  bool forward();
  bool backward();

  // Adds the beliefs that the messages give, after at least one sweep each way. It is what a stopped run ends with, so
  // it throws only if it has much work on tables, and was cancelled rather than out of time.
  void write_beliefs(const BeliefOutputs& destination);

  // For marginal MAP, in logs: the buckets of the maximised variables take maxima in place of sums.
  void maximise_last_buckets() { summed_buckets_ = graph_.summed_buckets; }

  double damping() const { return sweep_.damping; }
  void set_damping(double share) { sweep_.damping = share; }

  double log_z() const;     // Of the leaves as they are loaded, after a forward sweep.
  double residual() const;  // The largest difference in probability between a cluster's belief and its variable's.
  bool contradiction() const { return sweep_.contradiction; }
  bool underflowed() const { return underflowed_; }

 private:
  template <bool kReverse>
  bool sweep();

  template <bool kReverse>
  void update_range(size_t begin, size_t end, uint32_t worker, core::ScratchSize size);

  core::Workspace workspace_of(uint32_t worker, core::ScratchSize size) const;
  bool ended() const { return stopped_ || sweep_.contradiction; }

  const JoinGraph& graph_;
  Sweep sweep_;
  plugin::Context context_;
  size_t summed_buckets_ = SIZE_MAX;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> underflowed_ = false;
};

extern template class Propagation<core::Algebra::kSumProduct>;
extern template class Propagation<core::Algebra::kLogSum>;
extern template class Propagation<core::Algebra::kMaxSum>;

}  // namespace mrf::belief_propagation
