#include "host/learning/scaled_job.h"

#include <algorithm>
#include <cmath>

#include "core/training/feature_map.h"

namespace mrf::runtime {

double row_scale_for(const plugin::Job& job) {
  constexpr double kGreatestPenalty = 1e12;  // Past that, the rows count for nothing at any scale.
  double rows = 0;
  for (const mrf_example* example : job.training_examples()) rows += static_cast<double>(example->row_count);
  const double mean = core::total_row_weight(job.training_examples()) / rows;
  if (mean >= 0x1p-4 && mean <= 0x1p30) return 1;
  const double scale =
      mean > 1 ? 0x1p30 / mean : std::min({1 / mean, kGreatestPenalty / std::max(job.l1, job.l2), 1e300});
  return std::exp2(std::ceil(std::log2(scale)));
}

ScaledJob::ScaledJob(const plugin::Job& job, double scale) : plugin::Job(job) {
  if (scale == 1) return;
  for (const mrf_example* given : job.training_examples()) {
    plugin::Example example(given);
    std::vector<double>& weights = weights_.emplace_back(example.row_count);
    for (size_t row = 0; row < weights.size(); ++row) weights[row] = scale * example.row_weight(row);
    example.row_weights = weights.data();
    pointers_.push_back(&examples_.emplace_back(example));
  }
  examples = pointers_.data();
  l1 *= scale;
  l2 *= scale;
  pseudo_count *= scale;
}

}  // namespace mrf::runtime
