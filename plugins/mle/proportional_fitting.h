// Iterative proportional fitting.
#pragma once

#include "core/training/likelihood.h"
#include "core/training/optimiser.h"
#include "plugins/mle/model_counts.h"

namespace mrf::mle {

// One table at a time is multiplied by the data's counts n over the model's counts m. A step is a sweep over them all.
//
// That is the simplest case of minimising a bound. If k factors share a table and its entries change by d, the loss
// changes by at most the sum over its entries of  m (exp(k d) - 1) / k - n d.  The entries come apart, so each can take
// its penalty too. With missing cells n is an expectation, renewed after each sweep, which makes this an EM algorithm.
class ProportionalFitting : public core::Optimiser {
 public:
  // Throws unless each weight is one entry of one table.
  ProportionalFitting(core::Context context, const plugin::Job& job, core::Likelihood& likelihood);

  void start(std::vector<double> weights) override { move_to(std::move(weights)); }
  std::optional<mrf_ending> step() override;
  std::span<const double> weights() const override { return weights_; }
  core::Evaluation evaluation() const override { return evaluation_; }
  void transfer(core::Archive& archive) override;

 private:
  static constexpr size_t kFixed = SIZE_MAX;

  void move_to(std::vector<double> weights);
  void count_under_model();

  core::Context context_;
  core::Features features_;
  core::Example example_;
  core::Likelihood& likelihood_;
  core::Penalty penalty_;
  core::Plateau plateau_;
  double total_weight_;
  std::vector<size_t> weight_of_;  // By entry.
  std::vector<double> sharers_;    // By table: how many factors have it.
  ModelCounts model_counts_;

  std::vector<double> weights_;
  std::vector<double> gradient_;
  core::Evaluation evaluation_;
  std::vector<double> log_tables_;
  std::vector<double> counts_;
};

}  // namespace mrf::mle
