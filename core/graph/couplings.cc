#include "core/graph/couplings.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>

#include "core/graph/strides.h"
#include "core/log_space.h"

namespace mrf::core {
namespace {

struct PairInFactor {
  uint32_t first;
  uint32_t second;
  uint32_t factor;

  auto operator<=>(const PairInFactor&) const = default;
};

std::vector<PairInFactor> pairs_in_factors(const Graph& graph) {
  std::vector<PairInFactor> pairs;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    for (const uint32_t first : graph.scope(factor)) {
      for (const uint32_t second : graph.scope(factor)) {
        if (first < second) pairs.push_back({first, second, factor});
      }
    }
  }
  std::ranges::sort(pairs);
  return pairs;
}

// Subtracts the means of the rows and of the columns, and gives the norm of the rest.
double centre(std::vector<double>& table, size_t rows) {
  const size_t columns = table.size() / rows;
  const auto centre_lines = [&](size_t lines, size_t line_step, size_t length, size_t step) {
    for (size_t line = 0; line < lines; ++line) {
      double sum = 0;
      for (size_t i = 0; i < length; ++i) sum += table[line * line_step + i * step];
      for (size_t i = 0; i < length; ++i) table[line * line_step + i * step] -= sum / static_cast<double>(length);
    }
  };
  centre_lines(rows, columns, columns, 1);
  centre_lines(columns, 1, rows, columns);
  return std::sqrt(std::inner_product(table.begin(), table.end(), table.begin(), 0.0));
}

class CouplingFinder {
 public:
  CouplingFinder(const Graph& graph, const double* log_tables)
      : graph_(graph),
        log_tables_(log_tables),
        has_zeros_(std::count(log_tables, log_tables + graph.entry_total(), kLogZero) > 0),
        places_(graph.state_total()),
        allowed_counts_(graph.variable_count),
        by_table_(graph.table_count) {
    for (uint32_t factor = 0; has_zeros_ && factor < graph.factor_count; ++factor) mark_forbidden_states(factor);
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      for (uint32_t& place : graph.states_of(variable, places_.data())) {
        if (place != kForbidden) place = allowed_counts_[variable]++;
      }
    }
  }

  // A picture has millions of edges on one table.
  Coupling coupling(std::span<const PairInFactor> parts) {
    const auto [first, second, factor] = parts.front();
    const bool has_sign = graph_.cardinalities[first] == 2 && graph_.cardinalities[second] == 2;
    const double weight = graph_.factor_weight(factor);
    if (has_zeros_ || parts.size() > 1 || graph_.scope(factor).size() > 2 || weight == 0) {
      return {first, second, measure(parts, has_sign), has_sign};
    }
    const double multiple = has_sign ? weight : std::abs(weight);
    std::optional<double>& known = by_table_[graph_.factor_tables[factor]];
    if (!known) known = measure(parts, has_sign) / multiple;
    return {first, second, *known * multiple, has_sign};
  }

 private:
  static constexpr uint32_t kForbidden = UINT32_MAX;

  void mark_forbidden_states(uint32_t factor) {
    const auto table = graph_.table_of(factor, log_tables_);
    for_each_stride(graph_, graph_.scope(factor), [&](uint32_t variable, size_t stride) {
      std::vector<bool> is_allowed(graph_.cardinalities[variable]);
      for (size_t entry = 0; entry < table.size(); ++entry) {
        if (table[entry] != kLogZero) is_allowed[entry / stride % is_allowed.size()] = true;
      }
      for (size_t state = 0; state < is_allowed.size(); ++state) {
        if (!is_allowed[state]) graph_.states_of(variable, places_.data())[state] = kForbidden;
      }
    });
  }

  // A log-table is its finite part, less an infinite multiple of where its zeros are.
  void add_means(const PairInFactor& part, std::vector<double>& finite, std::vector<double>& infinite) const {
    const Scope scope = graph_.scope(part.factor);
    const auto table = graph_.table_of(part.factor, log_tables_);
    double share = static_cast<double>(finite.size());
    for (const uint32_t variable : scope) share /= allowed_counts_[variable];
    for (size_t entry = 0; entry < table.size(); ++entry) {
      size_t cell = 0;
      bool is_allowed = true;
      for_each_stride(graph_, scope, [&](uint32_t variable, size_t stride) {
        const size_t place = places_[graph_.state_starts[variable] + entry / stride % graph_.cardinalities[variable]];
        is_allowed = is_allowed && place != kForbidden;
        cell += place * (variable == part.first ? allowed_counts_[part.second] : variable == part.second ? 1 : 0);
      });
      if (!is_allowed) continue;
      if (table[entry] == kLogZero) {
        infinite[cell] -= share;
      } else {
        finite[cell] += share * graph_.factor_weight(part.factor) * table[entry];
      }
    }
  }

  double measure(std::span<const PairInFactor> parts, bool has_sign) const {
    const size_t rows = allowed_counts_[parts.front().first];
    const size_t columns = allowed_counts_[parts.front().second];
    if (rows < 2 || columns < 2) return 0;
    std::vector<double> finite(rows * columns);
    std::vector<double> infinite(finite.size());
    for (const PairInFactor& part : parts) add_means(part, finite, infinite);
    if (has_zeros_ && centre(infinite, rows) > 1e-12) return has_sign ? std::copysign(HUGE_VAL, infinite[0]) : HUGE_VAL;
    return has_sign ? (finite[0] - finite[1]) - (finite[2] - finite[3]) : centre(finite, rows);
  }

  Graph graph_;
  const double* log_tables_;
  bool has_zeros_;
  std::vector<uint32_t> places_;  // By state: its number among those that are allowed.
  std::vector<uint32_t> allowed_counts_;
  std::vector<std::optional<double>> by_table_;
};

}  // namespace

std::vector<Coupling> couplings(const Graph& graph, const double* log_tables) {
  const std::vector<PairInFactor> pairs = pairs_in_factors(graph);
  CouplingFinder finder(graph, log_tables);
  std::vector<Coupling> found;
  for (auto begin = pairs.begin(), end = begin; begin != pairs.end(); begin = end) {
    while (end != pairs.end() && end->first == begin->first && end->second == begin->second) ++end;
    found.push_back(finder.coupling({begin, end}));
  }
  return found;
}

void correct_by_average_product(size_t count, double* matrix) {
  std::vector<double> sums(count);
  for (size_t cell = 0; cell < count * count; ++cell) sums[cell / count] += matrix[cell] = std::abs(matrix[cell]);
  const double total = std::accumulate(sums.begin(), sums.end(), 0.0);
  if (total == 0) return;
  const double scale = static_cast<double>(count) / static_cast<double>(count - 1) / total;
  for (size_t row = 0; row < count; ++row) {
    for (size_t column = 0; column < count; ++column) {
      if (row != column) matrix[row * count + column] -= sums[row] * sums[column] * scale;
    }
  }
}

}  // namespace mrf::core
