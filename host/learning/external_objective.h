// The training loop over a loss that the caller sums.
#pragma once

#include "core/training/likelihood.h"
#include "core/training/objective.h"
#include "mrf/plugin/training.hpp"
#include "mrf/shard.h"

namespace mrf::runtime {

// Checked, and with its method named by a literal.
struct Objective : mrf_objective {
  explicit Objective(const mrf_objective* given);

  bool is(std::string_view name) const { return method == name; }
};

// The objective times a scale.
class ExternalLoss : public core::Loss {
 public:
  ExternalLoss(plugin::Context context, const Objective& objective, double scale)
      : context_(context), objective_(objective), scale_(scale) {}

  double evaluate(std::span<const double> weights, std::span<double> gradient) override;
  std::vector<double> curvatures() override;
  double relative_error() const override { return quality_ == MRF_EXACT ? 0 : 1e-6; }

  mrf_quality quality() const { return quality_; }
  double largest_value();  // Of any feature.
  double held_out_fit(std::span<const double> weights);
  std::vector<double> outer_products(std::span<const double> weights, std::span<const uint32_t> chosen);

 private:
  core::FeatureScales& feature_scales();
  mrf_sums ask(const double* weights, mrf_sums sums);

  plugin::Context context_;
  const Objective& objective_;
  double scale_;
  mrf_quality quality_ = MRF_EXACT;
  std::optional<core::FeatureScales> scales_;  // Kept until the curvatures are made of them.
};

// Does a trainer's work. The job's one example has one blank row, with the weight of all.
void minimise(plugin::Context context, const plugin::Job& job, const Objective& objective, mrf_outcome& outcome);

}  // namespace mrf::runtime
