#include "plugins/belief_propagation/edge_tables.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/log_space.h"

namespace mrf::belief_propagation {
namespace {

// Or the number of labels, if the table is no band.
size_t reach_of(std::span<const double> table, size_t labels) {
  size_t reach = 0;
  for (size_t row = 0; row < labels; ++row) {
    for (size_t column = 0; column < labels; ++column) {
      const size_t entry = row * labels + column;
      if (row > 0 && column > 0 && table[entry] != table[entry - labels - 1]) return labels;
      if (table[entry] != table[labels - 1]) reach = std::max(reach, std::max(row, column) - std::min(row, column));
    }
  }
  return reach;
}

}  // namespace

double EdgeTables::pull(const Graph& graph, const double* log_tables) {
  std::vector<double> pulls(graph.variable_count + size_t{1});
  std::vector<double> ranges(graph.table_count, -1);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (graph.scope(factor).size() != 2) continue;
    double& range = ranges[graph.factor_tables[factor]];
    if (range < 0) {
      const auto [least, greatest] = std::ranges::minmax(graph.table_of(factor, log_tables));
      if (least == core::kLogZero) return HUGE_VAL;
      range = greatest - least;
    }
    for (const uint32_t variable : graph.scope(factor))
      pulls[variable] += std::abs(graph.factor_weight(factor)) * range;
  }
  return std::ranges::max(pulls);
}

void EdgeTables::add_form(uint32_t factor, std::span<const double> table, bool may_be_band) {
  const size_t labels = graph_.cardinalities[graph_.scope(factor)[0]];
  const size_t reach = may_be_band && labels * labels == table.size() ? reach_of(table, labels) : labels;
  const auto [least, greatest] = std::ranges::minmax(table);
  Encoding& encoding =
      encodings_[graph_.factor_tables[factor]] = {.start = logs_.size(), .least = least, .greatest = greatest};
  if (2 * reach + 2 < labels) {
    encoding.reach = reach;
    logs_.push_back(table[labels - 1]);
    for (size_t column = reach; column > 0; --column) logs_.push_back(table[column]);
    for (size_t row = 0; row <= reach; ++row) logs_.push_back(table[row * labels]);
  } else {
    logs_.insert(logs_.end(), table.begin(), table.end());
  }
  encoding.size = logs_.size() - encoding.start;
  for (const double log : std::span(logs_).last(encoding.size)) values_.push_back(std::exp(log - greatest));
  scratch_size_ = std::max<size_t>(scratch_size_, encoding.size);
}

// Where a band lies far below its constant, the subtraction would lose the digits of a small message.
void EdgeTables::assign(const double* log_tables) {
  constexpr double kDeepestBand = 15;
  std::vector<std::pair<double, double>> weights(graph_.table_count);  // The least and the greatest, with 0.
  for (uint32_t factor = 0; factor < graph_.factor_count; ++factor) {
    auto& [least, greatest] = weights[graph_.factor_tables[factor]];
    least = std::min(least, graph_.factor_weight(factor));
    greatest = std::max(greatest, graph_.factor_weight(factor));
  }
  std::ranges::fill(encodings_, Encoding());
  logs_.clear();
  values_.clear();
  products_ = 0;
  for (uint32_t factor = 0; factor < graph_.factor_count; ++factor) {
    if (graph_.scope(factor).size() != 2) continue;
    const uint32_t columns = graph_.cardinalities[graph_.scope(factor)[1]];
    const Encoding& encoding = encodings_[graph_.factor_tables[factor]];
    if (encoding.size == 0) {
      const std::span table = graph_.table_of(factor, log_tables);
      const auto [lightest, heaviest] = weights[graph_.factor_tables[factor]];
      const auto [least, greatest] = std::ranges::minmax(table);
      const double constant = table[columns - 1];
      add_form(factor, table,
               std::max(heaviest * (constant - least), lightest * (constant - greatest)) <= kDeepestBand);
    }
    products_ += (encoding.reach == kDense ? 1.0 : columns) * encoding.size +
                 (graph_.factor_weight(factor) != 1 ? 4.0 * encoding.size : 0);
  }
}

double EdgeTables::send(uint32_t factor, bool from_first, const double* __restrict cavity, double* __restrict message,
                        double* scratch) const {
  const Encoding& encoding = encodings_[graph_.factor_tables[factor]];
  const size_t rows = graph_.cardinalities[graph_.scope(factor)[0]];
  const size_t columns = graph_.cardinalities[graph_.scope(factor)[1]];
  const double weight = graph_.factor_weight(factor);
  const double peak = weight * (weight < 0 ? encoding.least : encoding.greatest);
  const double* values = &values_[encoding.start];
  if (weight != 1) {
    for (size_t i = 0; i < encoding.size; ++i) scratch[i] = weight * logs_[encoding.start + i];
    core::exp_shifted({scratch, encoding.size}, peak, scratch);
    values = scratch;
  }
  if (encoding.reach != kDense) {
    std::fill_n(message, rows, values[0] * std::reduce(cavity, cavity + rows));
    for (size_t i = 1; i < encoding.size; ++i) {
      const auto difference = static_cast<ptrdiff_t>(i - 1) - encoding.reach;
      const double* const shifted = cavity + (from_first ? difference : -difference);
      const double excess = values[i] - values[0];
      for (size_t label = 0; label < rows; ++label) message[label] += excess * shifted[label];
    }
  } else if (from_first) {
    for (size_t column = 0; column < columns; ++column) message[column] = cavity[0] * values[column];
    for (size_t row = 1; row < rows; ++row) {
      for (size_t column = 0; column < columns; ++column)
        message[column] += cavity[row] * values[row * columns + column];
    }
  } else {
    for (size_t row = 0; row < rows; ++row) {
      message[row] = std::transform_reduce(cavity, cavity + columns, values + row * columns, 0.0);
    }
  }
  return peak;
}

}  // namespace mrf::belief_propagation
