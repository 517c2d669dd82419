#include "core/training/pairwise_conditionals.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <numeric>

#include "core/log_space.h"

namespace mrf::core {
namespace {

constexpr size_t kMostColumns = 4096;
constexpr size_t kMostCellsPerEntry = 16;   // In a sparser network it is quicker to walk the factors.
constexpr size_t kLinesPerNormalising = 8;  // What that part of a row costs, in lines of the matrix.
constexpr double kMostLogOdds = 600;
constexpr double kPaddingLogOdds = -1000;

}  // namespace

std::optional<PairwiseConditionals> PairwiseConditionals::make(Context context, const Example& example) {
  const Graph graph(example.graph);
  size_t entries = 0;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (graph.scope(factor).size() > 2) return std::nullopt;
    entries += graph.table_size(graph.scope(factor));
  }
  if (example.base != nullptr && std::count(example.base, example.base + graph.entry_total(), kLogZero) > 0) {
    return std::nullopt;
  }
  PairwiseConditionals made(context, example);
  const size_t width = made.width_;
  if (width == 0 || width > kMostColumns || width * width > kMostCellsPerEntry * (entries + 64)) return std::nullopt;
  made.list_rows(example);
  return made;
}

PairwiseConditionals::PairwiseConditionals(Context context, const Example& example)
    : context_(context), graph_(example.graph) {
  lay_out_columns(example);
}

void PairwiseConditionals::lay_out_columns(const Example& example) {
  std::vector<size_t> state_counts(graph_.state_total());
  for (size_t index = 0; index < example.row_count; ++index) {
    const auto row = example.row(index);
    for (size_t variable = 0; variable < row.size(); ++variable) {
      if (row[variable] >= 0) ++state_counts[graph_.state_starts[variable] + row[variable]];
    }
  }
  for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
    const auto seen = graph_.states_of(variable, state_counts.data());
    defaults_.push_back(std::max_element(seen.begin(), seen.end()) - seen.begin());
  }

  std::vector<uint32_t> order(graph_.variable_count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](uint32_t a, uint32_t b) { return graph_.cardinalities[a] > graph_.cardinalities[b]; });
  columns_.assign(graph_.state_total(), kDefault);
  for (uint32_t layer = 0;; ++layer) {
    while (!order.empty() && graph_.cardinalities[order.back()] <= layer + 1) order.pop_back();
    if (order.empty()) break;
    for (const uint32_t variable : order) {
      columns_[graph_.state_starts[variable] + layer + (layer >= defaults_[variable] ? 1 : 0)] = width_++;
    }
    width_ = round_up(width_, kColumnStep);
    layer_starts_.push_back(width_);
  }
}

void PairwiseConditionals::list_rows(const Example& example) {
  const size_t bias = width_ * width_;
  blank_.assign(bias + width_, 0.0);
  observed_ = blank_;
  std::fill_n(&blank_[bias], width_, kPaddingLogOdds);
  for (const uint32_t column : columns_) {
    if (column != kDefault) blank_[bias + column] = 0;
  }

  std::vector<Row> rows;
  for (size_t index = 0; index < example.row_count; ++index) {
    const auto states = example.row(index);
    if (!is_complete(states)) continue;
    Row& row = rows.emplace_back(Row{{}, example.row_weight(index)});
    for (size_t variable = 0; variable < states.size(); ++variable) {
      const uint32_t column = columns_[graph_.state_starts[variable] + states[variable]];
      if (column != kDefault) row.columns.push_back(column);
    }
    for (const uint32_t line : row.columns) {
      observed_[bias + line] += row.weight;
      for (const uint32_t column : row.columns) observed_[line * width_ + column] += row.weight;
    }
    longest_row_ = std::max(longest_row_, row.columns.size() + 1);
  }
  pair_rows(std::move(rows));
  make_portions();
}

// Sorted with their commonest columns first, neighbouring rows have many lines in common.
void PairwiseConditionals::pair_rows(std::vector<Row> rows) {
  const double* state_counts = &observed_[width_ * width_];
  const auto commoner = [&](uint32_t a, uint32_t b) {
    return std::pair(state_counts[a], a) > std::pair(state_counts[b], b);
  };
  for (Row& row : rows) std::ranges::sort(row.columns, commoner);
  std::ranges::stable_sort(rows, [&](const Row& a, const Row& b) {
    return std::ranges::lexicographical_compare(a.columns, b.columns, commoner);
  });
  if (rows.size() % 2 == 1) rows.push_back({rows.back().columns, 0});

  for (size_t index = 0; index < rows.size(); index += 2) {
    const Row& first = rows[index];
    const Row& second = rows[index + 1];
    const size_t start = offsets_.size();
    offsets_.push_back(width_);  // The bias.
    std::ranges::set_intersection(first.columns, second.columns, std::back_inserter(offsets_), commoner);
    const auto shared = static_cast<uint32_t>(offsets_.size() - start - 1);
    std::ranges::set_difference(first.columns, second.columns, std::back_inserter(offsets_), commoner);
    std::ranges::set_difference(second.columns, first.columns, std::back_inserter(offsets_), commoner);
    const auto own = [&](const Row& row) { return static_cast<uint32_t>(row.columns.size()) - shared; };
    pairs_.push_back({start, shared + 1, own(first), own(second), first.weight, second.weight});
  }
  for (uint32_t& line : offsets_) line *= width_;
}

// A portion has a matrix of its own to clear and to add up, which must be little beside its rows.
void PairwiseConditionals::make_portions() {
  const size_t count = std::bit_floor(std::clamp<size_t>(offsets_.size() / (128 * width_), 1, 32));
  const size_t work = offsets_.size() + 2 * kLinesPerNormalising * pairs_.size();
  for (size_t pair = 0; pair < pairs_.size(); ++pair) {
    const size_t before = pairs_[pair].start + 2 * kLinesPerNormalising * pair;
    if (before * count >= work * portions_.size()) portions_.push_back({pair, pair});
    ++portions_.back().end;
  }
}

// For a table t over (u, v), with defaults (0, 0):
//   bias[u = a] has t(a, 0) - t(0, 0), and bias[v = b] has t(0, b) - t(0, 0);
//   the coupling of the two, either way round, has t(a, b) - t(0, b) + t(0, 0) - t(a, 0).
template <class Visit>
void PairwiseConditionals::for_each_difference(const Visit& visit) const {
  const size_t bias = width_ * width_;
  static constexpr uint32_t kNoVariable[] = {kDefault};
  for (uint32_t factor = 0; factor < graph_.factor_count; ++factor) {
    const Scope scope = graph_.scope(factor);
    if (scope.empty()) continue;
    const std::span<const uint32_t> first = graph_.states_of(scope[0], columns_.data());
    const std::span<const uint32_t> second =
        scope.size() == 2 ? graph_.states_of(scope[1], columns_.data()) : kNoVariable;
    const size_t a0 = defaults_[scope[0]];
    const size_t b0 = scope.size() == 2 ? defaults_[scope[1]] : 0;
    const size_t table = graph_.table_starts[graph_.factor_tables[factor]];
    const auto entry = [&](size_t a, size_t b) { return table + a * second.size() + b; };
    for (size_t b = 0; b < second.size(); ++b) {
      if (b != b0) visit(bias + second[b], entry(a0, b), entry(a0, b0));
    }
    for (size_t a = 0; a < first.size(); ++a) {
      if (a == a0) continue;
      visit(bias + first[a], entry(a, b0), entry(a0, b0));
      for (size_t b = 0; b < second.size(); ++b) {
        if (b == b0) continue;
        for (const size_t cell : {first[a] * width_ + second[b], second[b] * width_ + first[a]}) {
          visit(cell, entry(a, b), entry(a0, b));
          visit(cell, entry(a0, b0), entry(a, b0));
        }
      }
    }
  }
}

// While no partial product can overflow, one that underflows cannot come back to matter either.
bool PairwiseConditionals::could_overflow() const {
  if (peak(matrix_) * static_cast<double>(longest_row_) <= kMostLogOdds) return false;
  std::vector<double> bounds(width_);
  for (size_t line = 0; line < matrix_.size(); line += width_) {
    for (size_t column = 0; column < width_; ++column) bounds[column] += std::max(matrix_[line + column], 0.0);
  }
  return peak(bounds) > kMostLogOdds;
}

std::optional<double> PairwiseConditionals::evaluate(const double* log_tables, double* gradient) {
  matrix_ = blank_;
  for_each_difference(
      [&](size_t cell, size_t plus, size_t minus) { matrix_[cell] += log_tables[plus] - log_tables[minus]; });
  if (could_overflow()) return std::nullopt;
  double loss = -std::inner_product(matrix_.begin(), matrix_.end(), observed_.begin(), 0.0);
  exp_shifted(matrix_, 0, matrix_.data());

  context_.parallel_for(portions_.size(), [&](size_t index, uint32_t /*worker*/) {
    context_.throw_if_stopped();
    Portion& portion = portions_[index];
    portion.expected.assign(matrix_.size() + 2 * width_, 0.0);
    const OddsRows rows = {layer_starts_, std::span(pairs_).subspan(portion.begin, portion.end - portion.begin),
                           offsets_.data()};
    portion.sum = sum_log_normalisers(rows, matrix_.data(), portion.expected.data(), &portion.expected[matrix_.size()]);
  });

  for (const Portion& portion : portions_) loss += portion.sum;
  parallel_ranges(context_, matrix_.size(), 1024, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    for (size_t cell = begin; cell < end; ++cell) matrix_[cell] = -observed_[cell];
    for (const Portion& portion : portions_) {
      for (size_t cell = begin; cell < end; ++cell) matrix_[cell] += portion.expected[cell];
    }
  });
  for_each_difference([&](size_t cell, size_t plus, size_t minus) {
    gradient[plus] += matrix_[cell];
    gradient[minus] -= matrix_[cell];
  });
  return loss;
}

}  // namespace mrf::core
