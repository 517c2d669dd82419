#include "plugins/chain/log_pass.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/log_space.h"

namespace mrf::chain {
namespace {

// The weights are exp(-peak) times the true ones.
struct ScaledSum {
  double peak;
  double sum;

  double log_sum() const { return peak + std::log(sum); }
};

ScaledSum weigh_logs(Trellis& trellis, const Step& step, int32_t next) {
  const std::span logs(trellis.weights.data(), step.states);
  for (size_t i = 0; i < step.states; ++i) {
    logs[i] = trellis.forward[step.row + i] + (next >= 0 ? trellis.link.log(i, next) : 0);
  }
  const double peak = core::peak(logs);
  return {peak, peak == core::kLogZero ? 0 : core::exp_shifted(logs, peak, logs.data())};
}

}  // namespace

double LogPass::forward(Trellis& trellis) {
  const Paths& paths = trellis.paths;
  double log_z = 0;
  for (const Segment& segment : paths.segments) {
    trellis.enter(segment);
    for (size_t t = segment.first; t <= segment.last(); ++t) {
      const Step& step = paths.steps[t];
      const std::span row(&trellis.forward[step.row], step.states);
      for (uint32_t j = 0; j < step.states; ++j) {
        row[j] = trellis.unary[step.row + j];
        if (segment.starts_path() || row[j] == core::kLogZero) continue;
        row[j] += weigh_logs(trellis, paths.steps[t - 1], static_cast<int32_t>(j)).log_sum();
      }
      const double peak = core::peak(row);
      if (peak == core::kLogZero) return core::kLogZero;
      for (double& log : row) log -= peak;
      log_z += peak;
      const bool ends_path = t + 1 == paths.steps.size() || paths.transitions[t + 1].empty();
      if (ends_path) log_z += weigh_logs(trellis, step, MRF_UNOBSERVED).log_sum();
    }
  }
  return log_z;
}

void LogPass::backward(Trellis& trellis, double* counts) {
  const Paths& paths = trellis.paths;
  bool ends_path = true;
  for (auto segment = paths.segments.rbegin(); segment != paths.segments.rend(); ++segment) {
    trellis.enter(*segment);
    if (std::exchange(ends_path, segment->starts_path())) {
      const Step& last = paths.steps[segment->last()];
      const double sum = weigh(trellis, last, MRF_UNOBSERVED);
      for (size_t j = 0; j < last.states; ++j) trellis.marginals[last.row + j] = trellis.weights[j] / sum;
    }
    if (segment->starts_path()) continue;

    const size_t width = padded(segment->states);
    std::fill_n(trellis.pair_counts.begin(), segment->previous_states * width, 0.0);
    for (size_t t = segment->last(); t >= segment->first; --t) {
      const Step& previous = paths.steps[t - 1];
      std::fill_n(&trellis.marginals[previous.row], previous.states, 0.0);
      for (uint32_t j = 0; j < segment->states; ++j) {
        const double marginal = trellis.marginals[paths.steps[t].row + j];
        if (marginal == 0) continue;
        const double scale = marginal / weigh(trellis, previous, static_cast<int32_t>(j));
        for (size_t i = 0; i < previous.states; ++i) {
          trellis.marginals[previous.row + i] += scale * trellis.weights[i];
          trellis.pair_counts[i * width + j] += scale * trellis.weights[i];
        }
      }
    }
    if (counts != nullptr) Link::add_counts(paths, *segment, trellis.pair_counts.data(), counts);
  }
}

double LogPass::weigh(Trellis& trellis, const Step& step, int32_t next) { return weigh_logs(trellis, step, next).sum; }

}  // namespace mrf::chain
