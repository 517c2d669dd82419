// L-BFGS with a head start, for a job of many examples.
#pragma once

#include "core/training/lbfgs.h"
#include "core/training/likelihood.h"
#include "plugins/crf/settings.h"

namespace mrf::crf {

// Far from the optimum, a minibatch gradient is about as useful as the full one. So the first iteration is a warm-up:
// some passes of core::BatchDescent, which do the work of about fifty iterations, and then core::fisher_block's
// curvature for the rest of the way. Neither changes the optimum. For a job that they do not suit, this is plain
// L-BFGS.
class WarmedLbfgs : public core::Optimiser {
 public:
  WarmedLbfgs(plugin::Context context, const plugin::Job& job, core::Likelihood& likelihood);

  void start(std::vector<double> weights) override { lbfgs_.start(std::move(weights)); }
  std::optional<mrf_ending> step() override;

  // After a stop in the warm-up, these are the weights that it had come to, and their evaluation is unknown.
  std::span<const double> weights() const override {
    return unevaluated_weights_.empty() ? lbfgs_.weights() : unevaluated_weights_;
  }
  core::Evaluation evaluation() const override {
    return unevaluated_weights_.empty() ? lbfgs_.evaluation() : core::Evaluation();
  }

  void transfer(core::Archive& archive) override;

 private:
  std::vector<size_t> summands_to_warm_up_on() const;

  bool warm_up();  // Returns false, and does nothing, if the job does not suit it.
  void descend(const std::vector<size_t>& summands);

  plugin::Context context_;
  const plugin::Job& job_;
  Settings settings_;
  core::Likelihood& likelihood_;
  core::Lbfgs lbfgs_;
  uint8_t is_cold_ = 1;
  std::vector<double> unevaluated_weights_;
};

}  // namespace mrf::crf
