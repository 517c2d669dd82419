#include "plugins/chain/scaled_pass.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/log_space.h"
#include "plugins/chain/kernels.h"

namespace mrf::chain {
namespace {

// The product of three values within these bounds is far from underflow.
constexpr double kLinkRange = 100;
constexpr double kUnaryRange = 200;
constexpr double kLeastForward = 1e-130;

bool nears_underflow(const Aligned& values) {
  return std::any_of(values.begin(), values.end(), [](double value) { return value > 0 && value < kLeastForward; });
}

// Takes a log only when the running product nears the end of the range.
double log_of_product(const std::vector<double>& values) {
  double log = 0;
  double product = 1;
  for (const double value : values) {
    product *= value;
    if (product < 1e-100 || product > 1e100) log += std::log(std::exchange(product, 1));
  }
  return log + std::log(product);
}

}  // namespace

std::optional<double> ScaledPass::forward(Trellis& trellis) {
  const Paths& paths = trellis.paths;
  const RowScaling unary = exponentiate_rows(paths, trellis.unary.data());
  if (unary.peaks == core::kLogZero) return std::nullopt;

  double peaks = unary.peaks;
  bool has_zeros = false;
  for (const Segment& segment : paths.segments) {
    trellis.enter(segment);
    double* e = &trellis.unary[paths.steps[segment.first].row];
    double* a = &trellis.forward[paths.steps[segment.first].row];
    if (segment.starts_path()) {
      std::copy_n(e, padded(segment.states), a);
      trellis.sums[segment.first] = std::reduce(e, e + segment.states);
      continue;
    }
    const Link::Scaled& link = trellis.link.scaled();
    has_zeros |= link.has_zeros;
    if (link.range > kLinkRange || (has_zeros && unary.range > kUnaryRange)) return std::nullopt;
    peaks += link.peak * segment.count;
    forward_steps(segment, link.values.data(), e, a, &trellis.sums[segment.first]);
  }
  const double log_z = peaks + log_of_product(trellis.sums);
  if (!std::isfinite(log_z) || (has_zeros && nears_underflow(trellis.forward))) return std::nullopt;
  return log_z;
}

void ScaledPass::backward(Trellis& trellis, double* counts) {
  const Paths& paths = trellis.paths;
  bool ends_path = true;
  for (auto segment = paths.segments.rbegin(); segment != paths.segments.rend(); ++segment) {
    trellis.enter(*segment);
    if (std::exchange(ends_path, segment->starts_path())) {
      const uint32_t last = segment->last();
      std::fill_n(&trellis.marginals[paths.steps[last].row], segment->states, 1 / trellis.sums[last]);
    }
    const size_t row = paths.steps[segment->first].row;
    const Link::Scaled* link = segment->starts_path() ? nullptr : &trellis.link.scaled();
    backward_steps(*segment, link != nullptr ? link->transposed.data() : nullptr, &trellis.forward[row],
                   &trellis.unary[row], &trellis.marginals[row]);
    if (link == nullptr || counts == nullptr) continue;
    count_transitions(*segment, link->values.data(), &trellis.forward[row], &trellis.unary[row],
                      trellis.pair_counts.data());
    Link::add_counts(paths, *segment, trellis.pair_counts.data(), counts);
  }
}

double ScaledPass::weigh(Trellis& trellis, const Step& step, int32_t next) {
  const double* into_next = next >= 0 ? &trellis.link.scaled().transposed[next * padded(step.states)] : nullptr;
  double sum = 0;
  for (size_t i = 0; i < step.states; ++i) {
    sum += trellis.weights[i] = trellis.forward[step.row + i] * (into_next != nullptr ? into_next[i] : 1);
  }
  return sum;
}

}  // namespace mrf::chain
