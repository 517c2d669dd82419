#include "plugins/mle/proportional_fitting.h"

namespace mrf::mle {
namespace {

constexpr double kTypicalSweeps = 100;

// Added to both counts, as a share of all rows, so that what was never seen becomes very rare and not impossible.
constexpr double kLeastShare = 1e-12;

// The x that minimises  m exp(k (x - weight)) / k - n x + penalty(x),  by Newton's method on its slope.
double fitted_weight(double weight, double n, double m, double k, core::Penalty penalty) {
  const double slope_at_zero = m * std::exp(-k * weight) - n;
  if (std::abs(slope_at_zero) <= penalty.l1) return 0;
  const double pull = n + std::copysign(penalty.l1, slope_at_zero);
  double x = weight;
  for (int round = 0; round < 100; ++round) {
    const double count = m * std::exp(k * (x - weight));
    const double change = (pull - count - 2 * penalty.l2 * x) / (k * count + 2 * penalty.l2);
    x += std::clamp(change, -1 / k, 1 / k);
    if (std::abs(change) < 1e-12) break;
  }
  return x;
}

}  // namespace

ProportionalFitting::ProportionalFitting(core::Context context, const plugin::Job& job, core::Likelihood& likelihood)
    : context_(context),
      features_(job.features),
      example_(job.examples[0]),
      likelihood_(likelihood),
      penalty_{job.l1, job.l2},
      plateau_(job.tolerance, 3),
      total_weight_(core::total_row_weight(job.training_examples())),
      weight_of_(Graph(example_.graph).entry_total(), kFixed),
      sharers_(example_.graph->table_count),
      model_counts_(context, job, kTypicalSweeps * (example_.graph->table_count + 1)),
      log_tables_(weight_of_.size()),
      counts_(weight_of_.size()) {
  std::vector<bool> used(features_.weight_count);
  core::for_each_term(features_, example_, [&](size_t entry, size_t weight, double multiple) {
    if (multiple != 1 || used[weight] || weight_of_[entry] != kFixed) {
      throw Error(MRF_INVALID, "ipf fits whole tables, and this model has log-linear features; use the method lbfgs");
    }
    used[weight] = true;
    weight_of_[entry] = weight;
  });
  if (model_counts_.kind() == MRF_KIND_STOCHASTIC) {
    throw Error(MRF_TOO_LARGE,
                "ipf needs a run of the backend for each table, which only a sampler could do in the "
                "time; raise the time limit, or use the method lbfgs");
  }
  for (uint32_t factor = 0; factor < example_.graph->factor_count; ++factor)
    ++sharers_[example_.graph->factor_tables[factor]];
}

std::optional<mrf_ending> ProportionalFitting::step() {
  std::vector<double> weights = weights_;
  core::fill_tables(features_, example_, weights, log_tables_);
  count_under_model();
  // The gradient is the model's counts less the data's.
  std::vector<double> data_counts = counts_;
  for (size_t entry = 0; entry < counts_.size(); ++entry) {
    if (weight_of_[entry] != kFixed) data_counts[entry] = std::max(counts_[entry] - gradient_[weight_of_[entry]], 0.0);
  }

  const double least = kLeastShare * total_weight_;
  const uint64_t* starts = example_.graph->table_starts;
  for (size_t table = 0; table < sharers_.size(); ++table) {
    const auto owners = std::span(weight_of_).subspan(starts[table], starts[table + 1] - starts[table]);
    if (std::all_of(owners.begin(), owners.end(), [](size_t weight) { return weight == kFixed; })) continue;
    if (table > 0) count_under_model();
    for (size_t entry = starts[table]; entry < starts[table + 1]; ++entry) {
      if (weight_of_[entry] == kFixed) continue;
      double& weight = weights[weight_of_[entry]];
      const double fitted =
          fitted_weight(weight, data_counts[entry] + least, counts_[entry] + least, sharers_[table], penalty_);
      log_tables_[entry] += fitted - weight;
      weight = fitted;
    }
  }
  move_to(std::move(weights));
  if (plateau_.reached(evaluation_.objective)) return MRF_ENDED_CONVERGED;
  return std::nullopt;
}

void ProportionalFitting::count_under_model() {
  model_counts_.count(log_tables_.data(), counts_.data());
  context_.throw_if_stopped();
  for (double& count : counts_) count *= total_weight_;
}

void ProportionalFitting::move_to(std::vector<double> weights) {
  std::vector<double> gradient(weights.size());
  const double loss = likelihood_.evaluate(weights, gradient);
  evaluation_ = core::evaluate_objective(context_, penalty_, weights, loss, gradient);
  weights_ = std::move(weights);
  gradient_ = std::move(gradient);
}

void ProportionalFitting::transfer(core::Archive& archive) {
  archive.numbers(weights_, features_.weight_count);
  archive.numbers(gradient_, features_.weight_count);
  evaluation_.transfer(archive);
  plateau_.transfer(archive);
}

}  // namespace mrf::mle
