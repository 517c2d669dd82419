// With gaps or hidden variables, the likelihood of a table may have several maxima.
#pragma once

#include <functional>
#include <memory>

#include "core/training/likelihood.h"
#include "core/training/optimiser.h"

namespace mrf::mle {

// With several starts, `start` climbs from the given weights and from random ones, each with an optimiser of its own.
// From then on this is the one that came highest.
class BestOfStarts : public core::Optimiser {
 public:
  using Make = std::function<std::unique_ptr<core::Optimiser>()>;

  BestOfStarts(core::Context context, const plugin::Job& job, uint64_t start_count, Make make)
      : context_(context), job_(job), start_count_(start_count), make_(std::move(make)), best_(make_()) {}

  void start(std::vector<double> weights) override;
  std::optional<mrf_ending> step() override { return best_->step(); }
  std::span<const double> weights() const override { return best_->weights(); }
  core::Evaluation evaluation() const override { return best_->evaluation(); }
  void transfer(core::Archive& archive) override { best_->transfer(archive); }

  const core::Optimiser& best() const { return *best_; }

 private:
  core::Context context_;
  const plugin::Job& job_;
  uint64_t start_count_;
  Make make_;
  std::unique_ptr<core::Optimiser> best_;
};

// As many as the time allows, for a job with a hidden variable that is to find its own way; otherwise 1.
uint64_t default_start_count(const plugin::Job& job, core::Likelihood& likelihood);

}  // namespace mrf::mle
