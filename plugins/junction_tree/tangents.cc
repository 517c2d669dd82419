#include "plugins/junction_tree/tangents.h"

#include <algorithm>
#include <cmath>

namespace mrf::junction_tree {

template <bool kLogs>
void Tangents<kLogs>::load(const int32_t* evidence) const {
  plan.leaves->gather(direction, evidence, tangent);
  for (size_t i = 0; i < plan.leaves->graph().entry_total(); ++i) {
    tangent[i] = kLogs ? primal[i] + std::log(std::max(sign * tangent[i], 0.0)) : primal[i] * tangent[i];
  }
}

// The place of the pass's own result is still free, and holds the second term.
template <bool kLogs>
void Tangents<kLogs>::contract(const Step& step, core::Workspace& workspace) const {
  constexpr core::Algebra kAlgebra = core::algebra_for(kLogs, false);
  const core::Contraction& contraction = plan.schedule->contractions[step.index];
  double* const first = tangent + step.result;
  double* const second = primal + step.result;
  contraction.run<kAlgebra>(tangent + step.left, primal + step.right, first, workspace);
  contraction.run<kAlgebra>(primal + step.left, tangent + step.right, second, workspace);
  workspace.for_each_range(contraction.result_size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) first[i] = kLogs ? core::log_add(first[i], second[i]) : first[i] + second[i];
  });
}

// With the belief b and its sum Z: (b / Z)' = (b' - b Z' / Z) / Z.
template <bool kLogs>
void Tangents<kLogs>::add_belief(const Step& step, const int32_t* evidence) const {
  const size_t size = plan.leaves->graph().table_of(step.index, primal).size();
  double peak = kLogs ? core::kLogZero : 0;
  for (size_t i = 0; kLogs && i < size; ++i) peak = std::max(peak, primal[step.left + i] + primal[step.right + i]);
  const auto times = [&](const double* tables, const double* derivatives, size_t i) {
    const double table = tables[step.left + i];
    const double derivative = derivatives[step.right + i];
    return kLogs ? std::exp(table + derivative - peak) : table * derivative;
  };
  double* const change = tangent + step.result;
  double total = 0;
  double total_change = 0;
  for (size_t i = 0; i < size; ++i) {
    total += times(primal, primal, i);
    total_change += change[i] = times(tangent, primal, i) + times(primal, tangent, i);
  }
  for (size_t i = 0; i < size; ++i) change[i] -= times(primal, primal, i) * (total_change / total);
  plan.leaves->add_belief(step.index, change, total, evidence, {product, sign});
}

template struct Tangents<false>;
template struct Tangents<true>;

}  // namespace mrf::junction_tree
