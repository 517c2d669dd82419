// The gradient of a table's negative log-likelihood, from a backend that may only sample.
#pragma once

#include "core/training/objective.h"
#include "plugins/mle/model_counts.h"

namespace mrf::mle {

// The gradient is the model's counts less the data's. The model's come from chains that go on from one evaluation to
// the next, so one short run is enough. The data's take a run for each row with a missing cell, but they hardly depend
// on the weights; so they are renewed only now and then, as in a stochastic EM algorithm.
class SampledLikelihood : public core::Loss {
 public:
  SampledLikelihood(core::Context context, const plugin::Job& job);

  double evaluate(std::span<const double> weights, std::span<double> gradient) override;
  void transfer(core::Archive& archive) override;

 private:
  void count_data();

  core::Context context_;
  core::Features features_;
  core::Example example_;
  uint64_t seed_;
  double total_weight_;
  ModelCounts model_counts_;
  std::shared_ptr<const core::Structure> structure_;
  core::ProgramCache cache_;
  double time_limit_;
  uint64_t evaluations_ = 0;

  // By entry.
  std::vector<double> log_tables_;
  std::vector<double> data_counts_;
  std::vector<double> counts_;
};

}  // namespace mrf::mle
