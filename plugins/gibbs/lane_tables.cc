#include "plugins/gibbs/lane_tables.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/log_space.h"

namespace mrf::gibbs {
namespace {

// A weight that would be a slow, denormal float is zero; the kernels' rounding margin covers it.
float coarse_weight(double log, double peak) {
  return log - peak > -80 ? std::exp(static_cast<float>(log - peak)) : 0.0F;
}

// The odds of state 1 in each state of the blanket. They are NaN only where the blanket's state is itself impossible.
std::array<double, kBlanketStates> odds_of(const Graph& graph, const Incidence& incidence, const LanePlan& plan,
                                           const double* log_tables, uint32_t variable,
                                           const LanePlan::Blanket& blanket) {
  std::array<double, kBlanketStates> odds{};
  std::array<std::array<double, 2>, 4> by_neighbour{};  // From the factors that hold at most one.
  for (const uint32_t factor : incidence.factors_of(variable)) {
    std::array<uint32_t, 4> strides{};
    uint32_t step = 0;
    size_t bit = 0;
    core::for_each_stride(graph, graph.scope(factor), [&](uint32_t other, uint32_t stride) {
      if (other == variable) {
        step = stride;
      } else if (graph.cardinalities[other] == 2) {
        bit = std::find(blanket.begin(), blanket.end(), plan.slot_of[other] * plan.width) - blanket.begin();
        strides[bit] = stride;
      }
    });
    const double* table = graph.table_of(factor, log_tables).data();
    const auto log_odds = [&](uint32_t entry) { return table[entry + step] - table[entry]; };
    if (graph.scope(factor).size() <= 2) {
      by_neighbour[bit][0] += log_odds(0);
      by_neighbour[bit][1] += log_odds(strides[bit]);
      continue;
    }
    for (uint32_t row = 0; row < kBlanketStates; ++row) {
      odds[row] += log_odds((row & 1) * strides[0] + (row >> 1 & 1) * strides[1] + (row >> 2 & 1) * strides[2] +
                            (row >> 3) * strides[3]);
    }
  }
  for (uint32_t row = 0; row < kBlanketStates; ++row) {
    for (uint32_t bit = 0; bit < 4; ++bit) odds[row] += by_neighbour[bit][row >> bit & 1];
  }
  for (double& log : odds) log = log < 50 ? log : 50;
  core::exp_shifted(odds, 0, odds.data());
  return odds;
}

void fill_thresholds(const std::array<double, kBlanketStates>& odds, size_t blanket, LaneTables& tables) {
  for (size_t index = blanket * kBlanketStates; const double one : odds) {
    const int64_t bits = std::min<int64_t>(UINT32_MAX, static_cast<int64_t>(0x1p32 / (1 + one)));
    tables.high[index] = static_cast<int8_t>((bits >> 24) - 128);
    tables.low[index] = static_cast<int8_t>((bits >> 16 & 255) - 128);
    tables.fine[index++] = static_cast<uint16_t>(bits);
  }
}

void fill_own_weights(const Graph& graph, const Incidence& incidence, const double* log_tables, uint32_t variable,
                      float* weights) {
  std::array<double, kMostLaneStates> room;
  const std::span<double> logs(room.data(), graph.cardinalities[variable]);
  std::fill(logs.begin(), logs.end(), 0.0);
  for (const uint32_t factor : incidence.factors_of(variable)) {
    if (graph.scope(factor).size() > 1) continue;
    for (size_t state = 0; state < logs.size(); ++state) logs[state] += graph.table_of(factor, log_tables)[state];
  }
  const double peak = *std::max_element(logs.begin(), logs.end());
  for (size_t state = 0; state < logs.size(); ++state) weights[state] = coarse_weight(logs[state], peak);
}

void fill_weight_table(const Graph& graph, const LanePlan::WeightTable& planned, const double* log_tables,
                       float* weights) {
  const double* table = log_tables + graph.table_starts[planned.table];
  const auto rows =
      static_cast<uint32_t>(graph.table_starts[planned.table + 1] - graph.table_starts[planned.table]) / planned.states;
  for (uint32_t row = 0; row < rows; ++row) {
    const double* logs = table + (row / planned.stride * planned.stride * planned.states + row % planned.stride);
    double peak = core::kLogZero;
    for (size_t state = 0; state < planned.states; ++state) peak = std::max(peak, logs[state * planned.stride]);
    for (size_t state = 0; state < planned.states; ++state) {
      weights[state * rows + row] = coarse_weight(logs[state * planned.stride], peak);
    }
  }
}

}  // namespace

LaneTables::LaneTables(const LanePlan& plan)
    : high(plan.blankets.size() * kBlanketStates),
      low(high.size()),
      fine(high.size()),
      weights(size_t{plan.weight_total} + 8),
      observed(plan.slot_of.size()) {}

void LaneTables::fill(Context context, const Graph& graph, const Incidence& incidence, const LanePlan& plan,
                      const double* log_tables) {
  share_work(context, plan.chunks.size(), graph.variable_count * 100 * kNanosecond, [&](size_t index, uint32_t) {
    const LanePlan::Chunk& chunk = plan.chunks[index];
    for (uint32_t i = 0; i < chunk.slot_count; ++i) {
      const uint32_t variable = plan.variable_of[chunk.first_slot + i];
      const uint32_t item = chunk.first_item + i;
      if (chunk.looked_up) {
        fill_thresholds(odds_of(graph, incidence, plan, log_tables, variable, plan.blankets[item]), item, *this);
      } else {
        fill_own_weights(graph, incidence, log_tables, variable, &weights[plan.sites[item].weights]);
      }
    }
  });
  core::parallel_ranges(context, plan.weight_tables.size(), 1024, [&](size_t begin, size_t end, uint32_t) {
    for (size_t i = begin; i < end; ++i)
      fill_weight_table(graph, plan.weight_tables[i], log_tables, &weights[plan.weight_tables[i].weights]);
  });
}

}  // namespace mrf::gibbs
