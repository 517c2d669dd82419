#include "plugins/crf/warm_up.h"

#include <cmath>
#include <string>

#include "core/training/batch_descent.h"
#include "core/training/fisher_block.h"

namespace mrf::crf {

using core::BatchDescent;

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
      core::fisher_block(unevaluated_weights_, lbfgs_.diagonal(), {job_.l1, job_.l2}, summands.size(),
                         {settings_.block_size, settings_.block_ridge}, [&](std::span<const uint32_t> chosen) {
                           return core::sum_gradient_products(context_, job_, likelihood_.evaluator(),
                                                              unevaluated_weights_, chosen, lbfgs_.diagonal());
                         });
  lbfgs_.jump_if_better(unevaluated_weights_, std::move(block));
  unevaluated_weights_ = std::vector<double>();
  return true;
}

// Those of the examples with nothing missing; or none. Early stopping wants to see the whole way.
std::vector<size_t> WarmedLbfgs::summands_to_warm_up_on() const {
  if (job_.start != nullptr || settings_.passes == 0 || job_.patience > 0) return {};
  std::vector<size_t> summands = core::complete_summands(job_, likelihood_.evaluator());
  if (summands.size() < BatchDescent::kStagesPerPass * settings_.batch_size) summands.clear();
  return summands;
}

// The rates fall geometrically. It ends at the mean of the last pass, which has less noise.
void WarmedLbfgs::descend(const std::vector<size_t>& summands) {
  BatchDescent descent(context_, job_, likelihood_, summands, {{job_.l1, job_.l2}, job_.seed, settings_.batch_size});
  const auto stage_count = static_cast<double>(BatchDescent::kStagesPerPass * settings_.passes);
  for (size_t pass = 1, stage = 0; pass <= settings_.passes; ++pass) {
    context_.progress(("warming up, pass " + std::to_string(pass)).c_str(), 0);
    for (size_t done = 1; done <= BatchDescent::kStagesPerPass; ++done) {
      descent.take_stage(std::pow(settings_.final_rate, static_cast<double>(stage++) / stage_count));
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
