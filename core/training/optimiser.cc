#include "core/training/optimiser.h"

namespace mrf::core {

Evaluation evaluate_objective(Context context, Penalty penalty, std::span<const double> weights, double loss,
                              std::span<const double> gradient) {
  std::vector<Evaluation> parts(divide_up(weights.size(), kWeightGrain));
  parallel_ranges(context, weights.size(), kWeightGrain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    Evaluation part = {0, 0, 0, 0};
    for (size_t i = begin; i < end; ++i) {
      part.objective += penalty(weights[i]);
      part.slope = std::max(part.slope, std::abs(penalty.slope(weights[i], gradient[i])));
      part.loss_slope = std::max(part.loss_slope, std::abs(gradient[i]));
    }
    parts[begin / kWeightGrain] = part;
  });
  Evaluation whole = {loss, loss, 0, 0};
  for (const Evaluation& part : parts) {
    whole.objective += part.objective;
    whole.slope = std::max(whole.slope, part.slope);
    whole.loss_slope = std::max(whole.loss_slope, part.loss_slope);
  }
  return whole;
}

}  // namespace mrf::core
