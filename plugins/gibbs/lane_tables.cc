#include "plugins/gibbs/lane_tables.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/graph/table_scale.h"
#include "core/log_space.h"

namespace mrf::gibbs {
namespace {

// A weight that would be a slow, denormal float is zero; the kernels' rounding margin covers it.
float coarse_weight(double log, double peak) {
  return log - peak > -80 ? std::exp(static_cast<float>(log - peak)) : 0.0F;
}

// A factor's log-values, as the target has them.
struct WeightedTable {
  WeightedTable(const Graph& graph, const Target& target, uint32_t factor)
      : logs(graph.table_of(factor, target.log_tables).data()), weight(target.beta * graph.factor_weight(factor)) {}

  double operator[](size_t entry) const { return weighted_log(weight, logs[entry]); }

  const double* logs;
  double weight;
};

// The odds of state 1 in each state of the blanket. They are NaN only where the blanket's state is itself impossible.
std::array<double, kBlanketStates> odds_of(const Graph& graph, const Incidence& incidence, const LanePlan& plan,
                                           const Target& target, uint32_t variable, const LanePlan::Blanket& blanket) {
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
    const WeightedTable table(graph, target, factor);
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

// The uniform number's 24 bits are included. `magnitude` bounds the sums of logs that matter, if there are any.
float margin_for(const LanePlan::Site& site, const Target& target, double magnitude) {
  if (!(magnitude < 1e30)) return 2;  // Every draw is in doubt.
  const double links = site.end_link - site.first_link;
  const double of_logs = target.is_annealed ? 0 : (links + 4) * magnitude;
  return static_cast<float>(std::min((8 * (links + 1) + 2 * site.states + of_logs) * 0x1p-23, 2.0));
}

// Each of these two returns the site's margin.
float fill_log_odds(const Graph& graph, const Incidence& incidence, const Target& target, uint32_t variable,
                    const LanePlan::Site& site, LaneTables& tables) {
  float* next = &tables.weights[site.weights + 1];
  double log_odds = 0;
  double pull = 0;
  for (const uint32_t factor : incidence.factors_of(variable)) {
    const Scope scope = graph.scope(factor);
    const WeightedTable table(graph, target, factor);
    const size_t step = scope.back() == variable ? 1 : 2;
    log_odds += table[step] - table[0];
    if (scope.size() == 1) continue;
    const double coupling = (table[3] - table[3 - step]) - (table[step] - table[0]);
    *next++ = static_cast<float>(coupling);
    pull += std::abs(coupling);
  }
  tables.weights[site.weights] = static_cast<float>(log_odds);
  return margin_for(site, target, pull + 10);
}

// In logs, terms of one sign make no partial sum larger than the whole, which the kernel allows for as it finds it.
float fill_own_weights(const Graph& graph, const Incidence& incidence, const LanePlan& plan, const Target& target,
                       uint32_t variable, const LanePlan::Site& site, LaneTables& tables) {
  std::array<double, kMostLaneStates> room;
  const std::span<double> logs(room.data(), site.states);
  std::fill(logs.begin(), logs.end(), 0.0);
  double pull = 0;
  for (uint32_t link = site.first_link; const uint32_t factor : incidence.factors_of(variable)) {
    const WeightedTable table(graph, target, factor);
    if (graph.scope(factor).size() == 1) {
      for (size_t state = 0; state < logs.size(); ++state) logs[state] += table[state];
    } else if (plan.in_logs) {
      tables.link_weights[link++] = static_cast<float>(table.weight);
      if (table.weight < 0) pull -= table.weight * tables.ranges[graph.factor_tables[factor]];
    }
  }
  const double peak = *std::max_element(logs.begin(), logs.end());
  std::ranges::transform(logs, &tables.weights[site.weights], [&](double log) {
    return plan.in_logs ? static_cast<float>(log - peak) : coarse_weight(log, peak);
  });
  return margin_for(site, target, plan.in_logs ? 2 * pull + 8 : 0);
}

void fill_weight_table(const Graph& graph, const LanePlan::WeightTable& planned, const Target& target, bool in_logs,
                       float* weights) {
  const double* table = target.log_tables + graph.table_starts[planned.table];
  const auto rows =
      static_cast<uint32_t>(graph.table_starts[planned.table + 1] - graph.table_starts[planned.table]) / planned.states;
  for (uint32_t row = 0; row < rows; ++row) {
    const double* logs = table + (row / planned.stride * planned.stride * planned.states + row % planned.stride);
    double peak = core::kLogZero;
    for (size_t state = 0; state < planned.states; ++state) peak = std::max(peak, logs[state * planned.stride]);
    for (size_t state = 0; state < planned.states; ++state) {
      const double log = logs[state * planned.stride];
      weights[planned.states > kMostStatesAcrossLanes ? row * planned.states + state : state * rows + row] =
          in_logs ? static_cast<float>(log - peak) : coarse_weight(log, peak);
    }
  }
}

}  // namespace

LaneTables::LaneTables(const LanePlan& plan)
    : high(plan.blankets.size() * kBlanketStates),
      low(high.size()),
      fine(high.size()),
      weights(size_t{plan.weight_total} + 8),
      link_weights(plan.in_logs ? plan.links.size() : 0),
      margins(plan.sites.size()),
      observed(plan.slot_of.size()) {}

void LaneTables::fill(Context context, const Graph& graph, const Incidence& incidence, const LanePlan& plan,
                      const Target& target) {
  ranges.resize(link_weights.empty() ? 0 : graph.table_count);
  for (size_t i = 0; plan.in_logs && i < plan.weight_tables.size(); ++i) {
    ranges[plan.weight_tables[i].table] = core::range_of(graph, plan.weight_tables[i].table, target.log_tables);
  }
  share_work(context, plan.chunks.size(), graph.variable_count * 100 * kNanosecond, [&](size_t index, uint32_t) {
    const LanePlan::Chunk& chunk = plan.chunks[index];
    for (uint32_t i = 0; i < chunk.slot_count; ++i) {
      const uint32_t variable = plan.variable_of[chunk.first_slot + i];
      const uint32_t item = chunk.first_item + i;
      if (chunk.kind == LanePlan::kLookedUp) {
        fill_thresholds(odds_of(graph, incidence, plan, target, variable, plan.blankets[item]), item, *this);
      } else if (chunk.kind == LanePlan::kLogOdds) {
        margins[item] = fill_log_odds(graph, incidence, target, variable, plan.sites[item], *this);
      } else {
        margins[item] = fill_own_weights(graph, incidence, plan, target, variable, plan.sites[item], *this);
      }
    }
  });
  core::parallel_ranges(context, plan.weight_tables.size(), 1024, [&](size_t begin, size_t end, uint32_t) {
    for (size_t i = begin; i < end; ++i)
      fill_weight_table(graph, plan.weight_tables[i], target, plan.in_logs, &weights[plan.weight_tables[i].weights]);
  });
}

}  // namespace mrf::gibbs
