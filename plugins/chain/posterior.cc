#include "plugins/chain/posterior.h"

#include <algorithm>
#include <cmath>

#include "core/log_space.h"
#include "plugins/chain/log_pass.h"
#include "plugins/chain/scaled_pass.h"

namespace mrf::chain {
namespace {

// Never a state of weight zero, however the sum was rounded.
int32_t pick(std::span<const double> weights, double point) {
  size_t chosen = 0;
  for (size_t state = 0; state < weights.size() && point >= 0; ++state) {
    if (weights[state] > 0) chosen = state;
    point -= weights[state];
  }
  return static_cast<int32_t>(chosen);
}

}  // namespace

Posterior::Posterior(Trellis& trellis, const int32_t* evidence) : trellis_(trellis), log_z_(trellis.gather(evidence)) {
  const std::optional<double> log_z = ScaledPass::forward(trellis);
  scaled_ = log_z.has_value();
  if (!scaled_) trellis.gather(evidence);
  log_z_ += scaled_ ? *log_z : LogPass::forward(trellis);
}

double Posterior::weigh(const Step& step, int32_t next) const {
  return scaled_ ? ScaledPass::weigh(trellis_, step, next) : LogPass::weigh(trellis_, step, next);
}

void Posterior::draw(core::Random& random, uint64_t count, int32_t* samples) const {
  const Paths& paths = trellis_.paths;
  for (uint64_t index = 0; index < count; ++index) {
    if (index % 256 == 255) trellis_.context.throw_if_stopped();
    int32_t* sample = samples + index * paths.steps.size();
    walk_back(trellis_, paths.steps.size(), [&](uint32_t t, const Step* next) {
      const Step& step = paths.steps[t];
      const double sum = weigh(step, next != nullptr ? sample[next->variable] : MRF_UNOBSERVED);
      sample[step.variable] = pick({trellis_.weights.data(), step.states}, sum * random.uniform());
    });
  }
}

void Posterior::smooth(double* counts) const {
  (scaled_ ? ScaledPass::backward : LogPass::backward)(trellis_, counts);
  if (counts == nullptr) return;
  trellis_.add_unary_counts(counts);
  for (const uint64_t entry : trellis_.paths.constants) counts[entry] += 1;
}

void fill_joint(Trellis& trellis, const Graph& graph, Scope scope, double log_z, int32_t* evidence, double* joint) {
  if (scope.empty()) {
    *joint = 1;
    return;
  }
  const uint32_t variable = scope.front();
  const size_t rest = graph.table_size(scope.subspan(1));
  std::fill_n(joint, graph.cardinalities[variable] * rest, 0.0);
  if (scope.size() == 1) {
    trellis.context.throw_if_stopped();
    const Posterior posterior(trellis, evidence);
    if (posterior.log_z() == core::kLogZero) return;
    posterior.smooth(nullptr);
    const Step& step = *std::ranges::find(trellis.paths.steps, variable, &Step::variable);
    const double share = std::exp(posterior.log_z() - log_z);
    for (size_t state = 0; state < step.states; ++state) joint[state] = share * trellis.marginals[step.row + state];
    return;
  }
  const int32_t seen = evidence[variable];
  for (int32_t state = 0; state < static_cast<int32_t>(graph.cardinalities[variable]); ++state) {
    if (seen != MRF_UNOBSERVED && seen != state) continue;
    evidence[variable] = state;
    fill_joint(trellis, graph, scope.subspan(1), log_z, evidence, joint + state * rest);
  }
  evidence[variable] = seen;
}

}  // namespace mrf::chain
