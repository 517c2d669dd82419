#include "plugins/gibbs/coupling.h"

#include <algorithm>
#include <cmath>

#include "core/graph/strides.h"
#include "core/log_space.h"

namespace mrf::gibbs {

namespace {

// Many mild couplings hold a hub as fast as one strong one would. Their pulls add up as independent noise does.
void strengthen_spokes(const Graph& graph, const std::vector<uint8_t>& is_free, std::span<float> strengths) {
  std::vector<float> squares(graph.variable_count);
  std::vector<uint32_t> degrees(graph.variable_count);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (strengths[factor] == 0) continue;
    for (const uint32_t variable : graph.scope(factor)) {
      squares[variable] += strengths[factor] * strengths[factor];
      degrees[variable] += is_free[variable];
    }
  }
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (strengths[factor] == 0) continue;
    const Scope scope = graph.scope(factor);
    const uint32_t hub = std::ranges::max(scope, {}, [&](uint32_t variable) { return degrees[variable]; });
    const auto is_leaf = [&](uint32_t variable) {
      return is_free[variable] != 0 && 4 * degrees[variable] <= degrees[hub];
    };
    if (degrees[hub] >= kLeastHubDegree && squares[hub] >= kNearlyDeterministic * kNearlyDeterministic &&
        std::ranges::any_of(scope, is_leaf)) {
      strengths[factor] = std::max(strengths[factor], kNearlyDeterministic);
    }
  }
}

}  // namespace

// The effects of different variables are orthogonal, so the variance that is left is the table's less each of theirs.
float coupling_strength(const Graph& graph, uint32_t factor, const double* log_tables, double unit) {
  constexpr double kDeepest = 30;  // An entry further below the peak makes the coupling no stronger.
  if (graph.scope(factor).size() < 2) return 0;
  if (log_tables == nullptr) return kNearlyDeterministic;
  const std::span<const double> table = graph.table_of(factor, log_tables);
  const auto [least, greatest] = std::minmax_element(table.begin(), table.end());
  const double peak = *greatest;
  if (peak == core::kLogZero) return kNearlyDeterministic;
  const auto depth = [&](size_t entry) { return std::min((peak - table[entry]) / unit, kDeepest); };
  const auto size = static_cast<double>(table.size());

  double mean = 0;
  for (size_t entry = 0; entry < table.size(); ++entry) mean += depth(entry);
  mean /= size;
  double variance = 0;
  for (size_t entry = 0; entry < table.size(); ++entry) variance += (depth(entry) - mean) * (depth(entry) - mean);
  variance /= size;
  core::for_each_stride(graph, graph.scope(factor), [&](uint32_t variable, size_t stride) {
    const uint32_t states = graph.cardinalities[variable];
    for (uint32_t state = 0; state < states; ++state) {
      double sum = 0;
      for (size_t first = state * stride; first < table.size(); first += states * stride) {
        for (size_t entry = first; entry < first + stride; ++entry) sum += depth(entry);
      }
      const double effect = sum * states / size - mean;
      variance -= effect * effect / states;
    }
  });
  const auto strength = static_cast<float>(4 * std::sqrt(std::max(variance, 0.0)));
  return *least == core::kLogZero ? std::max(strength, kNearlyDeterministic) : strength;
}

std::vector<float> coupling_strengths(const Graph& graph, const double* log_tables, const int32_t* evidence,
                                      double unit) {
  std::vector<uint8_t> is_free(graph.variable_count);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    is_free[variable] =
        graph.cardinalities[variable] > 1 && (evidence == nullptr || evidence[variable] == MRF_UNOBSERVED);
  }
  std::vector<float> by_table(graph.table_count, -1);
  std::vector<float> strengths(graph.factor_count);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    if (std::ranges::count_if(scope, [&](uint32_t variable) { return is_free[variable] != 0; }) < 2) continue;
    float& strength = by_table[graph.factor_tables[factor]];
    if (strength < 0) strength = coupling_strength(graph, factor, log_tables, unit);
    strengths[factor] = strength * static_cast<float>(std::abs(graph.factor_weight(factor)));
  }
  strengthen_spokes(graph, is_free, strengths);
  return strengths;
}

}  // namespace mrf::gibbs
