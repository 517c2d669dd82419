// The gradient of a table's negative log-likelihood, from a backend that may only sample.
#pragma once

#include "core/training/objective.h"
#include "core/training/run_plan.h"

namespace mrf::mle {

// For the counts of the example's model, with no evidence, in about `run_count` runs.
mrf_problem counting_problem(const plugin::Job& job, double run_count);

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
  core::BackendProgram program_;
  core::BackendProgram::State chains_ = core::BackendProgram::no_state();
  core::RunPlan plan_;  // Of its runs, only those with evidence are made.
  uint64_t evaluations_ = 0;

  // By entry.
  std::vector<double> log_tables_;
  std::vector<double> complete_counts_;
  std::vector<double> data_counts_;
  std::vector<double> counts_;
};

}  // namespace mrf::mle
