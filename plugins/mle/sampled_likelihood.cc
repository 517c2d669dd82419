#include "plugins/mle/sampled_likelihood.h"

#include <algorithm>

#include "core/execution/batch.h"
#include "core/random.h"
#include "core/training/stochastic_descent.h"

namespace mrf::mle {
namespace {

constexpr uint64_t kStepsPerRenewal = 50;
constexpr double kRenewals = core::StochasticDescent::kTypicalSteps / kStepsPerRenewal;

}  // namespace

SampledLikelihood::SampledLikelihood(core::Context context, const plugin::Job& job)
    : context_(context),
      features_(job.features),
      example_(job.examples[0]),
      seed_(job.seed),
      total_weight_(core::total_row_weight(job.training_examples())),
      model_counts_(context, job, core::StochasticDescent::kTypicalSteps),
      structure_(std::make_shared<const core::Structure>(Graph(example_.graph), example_.base)),
      cache_(job.backend, job.memory_limit),
      time_limit_(job.time_limit),
      log_tables_(Graph(example_.graph).entry_total()),
      data_counts_(log_tables_.size()),
      counts_(log_tables_.size()) {}

double SampledLikelihood::evaluate(std::span<const double> weights, std::span<double> gradient) {
  core::fill_tables(features_, example_, weights, log_tables_);
  if (evaluations_ % kStepsPerRenewal == 0) count_data();
  model_counts_.count(log_tables_.data(), counts_.data());
  ++evaluations_;

  for (size_t entry = 0; entry < counts_.size(); ++entry)
    counts_[entry] = total_weight_ * counts_[entry] - data_counts_[entry];
  std::fill(gradient.begin(), gradient.end(), 0.0);
  core::add_gradient(features_, example_, counts_, gradient);
  return core::kUnknown;
}

void SampledLikelihood::count_data() {
  const size_t row_count = example_.row_count;
  std::vector<double> weights(row_count);
  std::vector<uint64_t> seeds(row_count);
  core::Random random(seed_, evaluations_);
  double gappy_rows = 0;
  for (size_t row = 0; row < row_count; ++row) {
    weights[row] = example_.row_weight(row);
    seeds[row] = random();
    gappy_rows += core::is_complete(example_.row(row)) ? 0 : 1;
  }
  const mrf_batch batch = {.size = sizeof(mrf_batch),
                           .outputs = MRF_COUNTS,
                           .row_count = row_count,
                           .evidence = example_.rows,
                           .log_tables = log_tables_.data(),
                           .weights = weights.data(),
                           .seeds = seeds.data()};
  const core::Workload workload = {1, time_limit_ / kRenewals / std::max(gappy_rows, 1.0), context_.threads(),
                                   core::kUsualBatchSize};
  const core::Grouping grouping = {kRenewals, core::kMostPatternFactors / core::size_of(*example_.graph)};
  core::AnswerBuffer room;
  mrf_batch_answer answer = room.for_batch(row_count, {structure_->graph(), batch});
  core::run_batch(cache_, core::signature_of(*structure_, MRF_COUNTS, workload), batch, {.grouping = grouping}, answer,
                  context_);
  if (std::count(answer.statuses, answer.statuses + row_count, MRF_IMPOSSIBLE) > 0) throw_impossible();
  std::copy_n(answer.counts, data_counts_.size(), data_counts_.begin());
}

void SampledLikelihood::transfer(core::Archive& archive) {
  archive(evaluations_);
  archive.numbers(data_counts_, counts_.size());
  model_counts_.transfer(archive);
}

}  // namespace mrf::mle
