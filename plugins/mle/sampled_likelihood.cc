#include "plugins/mle/sampled_likelihood.h"

#include "core/random.h"
#include "core/training/stochastic_descent.h"

namespace mrf::mle {
namespace {

constexpr uint64_t kStepsPerRenewal = 50;
constexpr size_t kMostCountingShards = 8;

}  // namespace

mrf_problem counting_problem(const plugin::Job& job, double run_count) {
  const core::Example example(job.examples[0]);
  auto problem = sized<mrf_problem>();
  problem.outputs = MRF_COUNTS;
  problem.graph = example.graph;
  problem.memory_limit = job.memory_limit / 2;  // There are other programs too.
  problem.time_limit = job.time_limit;
  problem.run_count = run_count;
  problem.state_count = 1;
  problem.table_promise = example.base != nullptr ? MRF_ZEROS_STAY : MRF_TABLES_VARY;
  problem.log_tables = example.base;
  return problem;
}

SampledLikelihood::SampledLikelihood(core::Context context, const plugin::Job& job)
    : context_(context),
      features_(job.features),
      example_(job.examples[0]),
      seed_(job.seed),
      total_weight_(core::total_row_weight(job.training_examples())),
      program_(context, job.backend, counting_problem(job, core::StochasticDescent::kTypicalSteps)),
      plan_(context, job, job.training_examples(), MRF_COUNTS,
            core::StochasticDescent::kTypicalSteps / kStepsPerRenewal),
      log_tables_(Graph(example_.graph).entry_total()),
      complete_counts_(log_tables_.size()),
      data_counts_(log_tables_.size()),
      counts_(log_tables_.size()) {
  program_.compile();
  chains_ = program_.new_state();
  std::erase_if(plan_.runs, [](const core::Run& run) { return run.evidence == nullptr; });
  for (size_t index = 0; index < plan_.runs.size(); ++index) {
    const uint32_t program = plan_.runs[index].program;
    if (index == 0 || program != plan_.runs[index - 1].program) plan_.programs[program].compile();
  }
  core::add_row_counts(example_, core::WhichRows::kComplete, 1, complete_counts_);
}

double SampledLikelihood::evaluate(std::span<const double> weights, std::span<double> gradient) {
  core::fill_tables(features_, example_, weights, log_tables_);
  if (evaluations_ % kStepsPerRenewal == 0) count_data();
  program_.run(chains_,
               {.size = sizeof(mrf_query),
                .outputs = MRF_COUNTS,
                .log_tables = log_tables_.data(),
                .seed = seed_,
                .continues = 1},
               counts_.data());
  ++evaluations_;
  for (size_t entry = 0; entry < counts_.size(); ++entry)
    counts_[entry] = total_weight_ * counts_[entry] - data_counts_[entry];
  std::fill(gradient.begin(), gradient.end(), 0.0);
  core::add_gradient(features_, example_, counts_, gradient);
  return core::kUnknown;
}

void SampledLikelihood::count_data() {
  const size_t run_count = plan_.runs.size();
  const size_t grain = core::divide_up(run_count + 1, kMostCountingShards);
  std::vector<std::vector<double>> sums(core::divide_up(run_count, grain), std::vector<double>(counts_.size()));
  core::parallel_ranges(context_, run_count, grain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    std::vector<double>& sum = sums[begin / grain];
    std::vector<double> counts(sum.size());
    auto state = core::BackendProgram::no_state();
    for (size_t index = begin; index < end; ++index) {
      context_.throw_if_stopped();
      const core::Run& run = plan_.runs[index];
      const core::BackendProgram& program = plan_.programs[run.program];
      if (index == begin || run.program != plan_.runs[index - 1].program) state = program.new_state();
      const uint64_t seed = core::Random(seed_, evaluations_ * run_count + index)();
      program.run(state, {sizeof(mrf_query), MRF_COUNTS, log_tables_.data(), run.evidence, nullptr, seed},
                  counts.data());
      for (size_t entry = 0; entry < sum.size(); ++entry)
        sum[entry] -= run.weight * counts[entry];  // Its weight is negative.
    }
  });
  data_counts_ = complete_counts_;
  for (const std::vector<double>& sum : sums) {
    for (size_t entry = 0; entry < sum.size(); ++entry) data_counts_[entry] += sum[entry];
  }
}

void SampledLikelihood::transfer(core::Archive& archive) {
  archive(evaluations_);
  archive.numbers(data_counts_, counts_.size());
  program_.transfer(chains_, archive);
}

}  // namespace mrf::mle
