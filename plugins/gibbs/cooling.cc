#include "plugins/gibbs/cooling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

namespace mrf::gibbs {

Cooling::Cooling(double flat, double least_cold, const std::function<double(double)>& settle) {
  constexpr size_t kMostDoublings = 80;
  std::vector<double> trace;
  const auto rise_since = [&](size_t back) { return trace.back() - trace[trace.size() - 1 - back]; };
  for (double beta = flat; trace.size() < kMostDoublings; beta *= 2) {
    const double mean = settle(beta);
    if (std::isnan(mean)) break;
    trace.push_back(trace.empty() ? mean : std::max(mean, trace.back()));
    if (beta >= least_cold && trace.size() > 2 && rise_since(2) <= 1e-4 * rise_since(trace.size() - 1)) break;
  }
  const auto log_beta_for = [&](double share) {
    double doublings = static_cast<double>(std::max<size_t>(trace.size(), 1) - 1);
    if (doublings > 0 && trace.back() > trace.front()) {
      const double level = std::lerp(trace.front(), trace.back(), share);
      const auto above = std::lower_bound(trace.begin() + 1, trace.end() - 1, level);
      doublings = static_cast<double>(above - trace.begin()) - (*above - level) / std::max(*above - above[-1], 1e-300);
    }
    return std::log(flat) + doublings * std::numbers::ln2;
  };
  warm_ = log_beta_for(0.3);
  freezing_ = log_beta_for(0.65);
  frozen_ = log_beta_for(0.99);
  coldest_ = std::max(log_beta_for(1) + std::numbers::ln2, std::log(least_cold));
}

double Cooling::beta_at(double progress) const {
  constexpr std::array kProgress = {0.0, 0.05, 0.92, 1.0};
  const std::array logs = {warm_, freezing_, frozen_, coldest_};
  const size_t stage = std::lower_bound(kProgress.begin() + 1, kProgress.end() - 1, progress) - kProgress.begin();
  const double within = (progress - kProgress[stage - 1]) / (kProgress[stage] - kProgress[stage - 1]);
  return std::exp(std::lerp(logs[stage - 1], logs[stage], within));
}

}  // namespace mrf::gibbs
