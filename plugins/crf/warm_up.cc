#include "plugins/crf/warm_up.h"

#include <string>

#include "plugins/crf/batch_descent.h"
#include "plugins/crf/fisher_block.h"

namespace mrf::crf {
namespace {

constexpr size_t kLeastExamples = 256;
constexpr size_t kWarmUpPasses = 10;

}  // namespace

WarmedLbfgs::WarmedLbfgs(plugin::Context context, const plugin::Job& job, core::Likelihood& likelihood)
    : context_(context),
      job_(job),
      likelihood_(likelihood),
      lbfgs_(context, likelihood, job.features->weight_count, {job.l1, job.l2}, job.tolerance) {}

std::optional<mrf_ending> WarmedLbfgs::step() {
  const std::optional<mrf_ending> ending = is_cold_ != 0 && warm_up() ? std::nullopt : lbfgs_.step();
  is_cold_ = 0;
  return ending;
}

bool WarmedLbfgs::warm_up() {
  const std::vector<size_t> runs = runs_to_warm_up_on();
  if (runs.empty() || !descend(runs)) return false;
  core::DenseBlock block =
      fisher_block(context_, job_, likelihood_.runner(), runs, unevaluated_weights_, lbfgs_.diagonal());
  lbfgs_.jump_if_better(unevaluated_weights_, std::move(block));
  unevaluated_weights_ = std::vector<double>();
  return true;
}

// Those of the examples with nothing missing; or none. An L1 penalty wants most weights never to leave zero, and early
// stopping wants to see the whole way.
std::vector<size_t> WarmedLbfgs::runs_to_warm_up_on() const {
  const plugin::Features features(job_.features);
  const bool weights_are_terms =
      features.weights == nullptr && features.coefficients == nullptr && features.term_total() == features.weight_count;
  if (job_.start != nullptr || job_.l1 > 0 || job_.l2 == 0 || job_.patience > 0 || !weights_are_terms) return {};
  const core::Runner& runner = likelihood_.runner();
  std::vector<size_t> runs;
  for (size_t index = 0; index < runner.plan().runs.size(); ++index) {
    const plugin::Example example = runner.example(runner.plan().runs[index].example);
    const std::span cells(example.rows, example.row_count * example.graph->variable_count);
    if (!cells.empty() && core::is_complete(cells)) runs.push_back(index);
  }
  if (runs.size() < kLeastExamples) runs.clear();
  return runs;
}

// Ends at the mean of the last pass, which has less noise.
bool WarmedLbfgs::descend(const std::vector<size_t>& runs) {
  BatchDescent descent(context_, job_, likelihood_, runs);
  if (!descent.is_worthwhile()) return false;
  for (size_t pass = 1, stage = 0; pass <= kWarmUpPasses; ++pass) {
    context_.progress(("warming up, pass " + std::to_string(pass)).c_str(), 0);
    for (size_t done = 1; done <= BatchDescent::kStagesPerPass; ++done) {
      descent.take_stage(stage++);
      if (pass < kWarmUpPasses && done > 1) continue;
      unevaluated_weights_.resize(job_.features->weight_count);
      descent.blend_into(unevaluated_weights_, 1 / static_cast<double>(done));
    }
  }
  return true;
}

void WarmedLbfgs::transfer(core::Archive& archive) {
  archive(is_cold_);
  lbfgs_.transfer(archive);
}

}  // namespace mrf::crf
