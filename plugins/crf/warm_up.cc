#include "plugins/crf/warm_up.h"

#include <string>

#include "plugins/crf/batch_descent.h"
#include "plugins/crf/fisher_block.h"

namespace mrf::crf {

WarmedLbfgs::WarmedLbfgs(plugin::Context context, const plugin::Job& job, core::Likelihood& likelihood)
    : context_(context),
      job_(job),
      settings_(job),
      likelihood_(likelihood),
      lbfgs_(context, likelihood, job.features->weight_count, {job.l1, job.l2}, job.tolerance) {}

std::optional<mrf_ending> WarmedLbfgs::step() {
  const std::optional<mrf_ending> ending = is_cold_ != 0 && warm_up() ? std::nullopt : lbfgs_.step();
  is_cold_ = 0;
  return ending;
}

bool WarmedLbfgs::warm_up() {
  const std::vector<size_t> summands = summands_to_warm_up_on();
  if (summands.empty()) return false;
  descend(summands);
  core::DenseBlock block =
      fisher_block(context_, job_, likelihood_.evaluator(), summands, unevaluated_weights_, lbfgs_.diagonal());
  lbfgs_.jump_if_better(unevaluated_weights_, std::move(block));
  unevaluated_weights_ = std::vector<double>();
  return true;
}

// Those of the examples with nothing missing; or none. Early stopping wants to see the whole way.
std::vector<size_t> WarmedLbfgs::summands_to_warm_up_on() const {
  const plugin::Features features(job_.features);
  const bool weights_are_terms =
      features.weights == nullptr && features.coefficients == nullptr && features.term_total() == features.weight_count;
  if (job_.start != nullptr || settings_.passes == 0 || job_.patience > 0 || !weights_are_terms) return {};
  const core::Evaluator& evaluator = likelihood_.evaluator();
  std::vector<size_t> summands;
  for (size_t index = 0; index < evaluator.summands().size(); ++index) {
    const plugin::Example example = evaluator.example(evaluator.summands()[index].example);
    const std::span cells(example.rows, example.row_count * example.graph->variable_count);
    if (!cells.empty() && core::is_complete(cells)) summands.push_back(index);
  }
  if (summands.size() < BatchDescent::kStagesPerPass * settings_.batch_size) summands.clear();
  return summands;
}

// Ends at the mean of the last pass, which has less noise.
void WarmedLbfgs::descend(const std::vector<size_t>& summands) {
  BatchDescent descent(context_, job_, likelihood_, summands);
  for (size_t pass = 1, stage = 0; pass <= settings_.passes; ++pass) {
    context_.progress(("warming up, pass " + std::to_string(pass)).c_str(), 0);
    for (size_t done = 1; done <= BatchDescent::kStagesPerPass; ++done) {
      descent.take_stage(stage++);
      if (pass < settings_.passes && done > 1) continue;
      unevaluated_weights_.resize(job_.features->weight_count);
      descent.blend_into(unevaluated_weights_, 1 / static_cast<double>(done));
    }
  }
}

void WarmedLbfgs::transfer(core::Archive& archive) {
  archive(is_cold_);
  lbfgs_.transfer(archive);
}

}  // namespace mrf::crf
