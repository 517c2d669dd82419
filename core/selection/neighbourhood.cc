#include "core/selection/neighbourhood.h"

#include <algorithm>
#include <numeric>

#include "core/log_space.h"

namespace mrf::core {
namespace {

constexpr size_t kPatternsAtOnce = 256;
constexpr double kGreatestLogOdds = 600;  // Only a trial step that will be refused comes near it.

}  // namespace

Neighbourhood::Neighbourhood(const Columns& columns, uint32_t column, Samples samples)
    : columns_(columns), column_(column), samples_(samples), line_starts_{width()}, pattern_of_(columns.row_count()) {
  const auto own = columns.cells(column);
  for (const std::vector<double>& weights : samples) {
    std::vector<double> by_state(width() + 2);
    for (size_t row = 0; row < own.size(); ++row) by_state[own[row]] += weights[row];
    counts_.push_back({.by_line = {by_state.begin() + 1, by_state.end() - 1}});
  }
  recount();
}

size_t Neighbourhood::add(uint32_t neighbour) {
  constexpr uint32_t kNew = UINT32_MAX;
  const auto own = columns_.cells(column_);
  const auto theirs = columns_.cells(neighbour);
  const size_t count = choices(neighbour);
  std::vector<uint32_t> numbers(pattern_count() * count, kNew);
  examples_.clear();
  for (uint32_t row = 0; row < theirs.size(); ++row) {
    uint32_t& number = numbers[pattern_of_[row] * count + theirs[row]];
    if (number == kNew) {
      number = examples_.size();
      examples_.push_back(row);
    }
    pattern_of_[row] = number;
  }
  const size_t stride = width() + 2;
  for (size_t sample = 0; sample < samples_.size(); ++sample) {
    std::vector<double> joint(count * stride);
    for (size_t row = 0; row < own.size(); ++row) joint[theirs[row] * stride + own[row]] += samples_[sample][row];
    for (size_t state = 0; state < columns_.states(neighbour); ++state) {
      std::copy_n(&joint[state * stride + 1], width(), std::back_inserter(counts_[sample].by_line));
    }
  }
  neighbours_.push_back(neighbour);
  line_starts_.push_back(line_total() + columns_.states(neighbour) * width());
  return line_starts_[neighbours_.size() - 1];
}

void Neighbourhood::recount() {
  if (!bundles_.empty() && bundles_.back().end == neighbours_.size()) return;
  const auto own = columns_.cells(column_);
  for (size_t sample = 0; sample < samples_.size(); ++sample) {
    std::vector<double>& by_pattern = counts_[sample].by_pattern;
    by_pattern.assign(pattern_count(), 0.0);
    for (size_t row = 0; row < own.size(); ++row) {
      if (own[row] <= width()) by_pattern[pattern_of_[row]] += samples_[sample][row];
    }
  }
  make_bundles();
}

// A table is worth its making only if it is much smaller than the list of patterns. The first has the bias too.
void Neighbourhood::make_bundles() {
  const size_t most = std::clamp<size_t>(pattern_count() / 4, 16, 256);
  bundles_ = {{0, 0, 0, 1, std::vector<uint16_t>(pattern_count())}};
  for (const uint32_t neighbour : neighbours_) {
    if (const Bundle& last = bundles_.back(); last.size > 1 && last.size * choices(neighbour) > most) {
      bundles_.push_back({last.end, last.end, last.table_start + last.size, 1, std::vector<uint16_t>(pattern_count())});
    }
    Bundle& bundle = bundles_.back();
    const auto cells = columns_.cells(neighbour);
    for (size_t pattern = 0; pattern < pattern_count(); ++pattern)
      bundle.codes[pattern] += cells[examples_[pattern]] * bundle.size;
    bundle.size *= choices(neighbour);
    ++bundle.end;
  }
}

// Each neighbour in turn makes a copy of the table so far for each of its states.
void Neighbourhood::fill_tables(const double* lines, Scratch& scratch) const {
  const size_t width = this->width();
  scratch.tables.assign((bundles_.back().table_start + bundles_.back().size) * width, 0.0);
  std::copy_n(lines, width, scratch.tables.begin());
  for (const Bundle& bundle : bundles_) {
    double* table = scratch.tables.data() + bundle.table_start * width;
    for (size_t place = bundle.begin, size = width; place < bundle.end; size *= choices(neighbours_[place++])) {
      const size_t states = columns_.states(neighbours_[place]);
      if (choices(neighbours_[place]) > states) std::copy_n(table, size, table + states * size);
      for (size_t state = states; state-- > 0;) {
        for (size_t k = 0; k < width; ++k) {
          const double log_odds = lines[line_starts_[place] + state * width + k];
          for (size_t i = k; i < size; i += width) table[state * size + i] = table[i] + log_odds;
        }
      }
    }
  }
}

// The transpose of that.
void Neighbourhood::add_table_slopes(Scratch& scratch, double* slopes) const {
  const size_t width = this->width();
  for (const Bundle& bundle : bundles_) {
    double* table = scratch.table_slopes.data() + bundle.table_start * width;
    for (size_t place = bundle.end, size = bundle.size * width; place-- > bundle.begin;) {
      size /= choices(neighbours_[place]);
      for (size_t state = 0; state < choices(neighbours_[place]); ++state) {
        for (size_t k = 0; state < columns_.states(neighbours_[place]) && k < width; ++k) {
          double sum = 0;
          for (size_t i = k; i < size; i += width) sum += table[state * size + i];
          slopes[line_starts_[place] + state * width + k] += sum;
        }
        for (size_t i = 0; state > 0 && i < size; ++i) table[i] += table[state * size + i];
      }
    }
  }
  for (size_t k = 0; k < width; ++k) slopes[k] += scratch.table_slopes[k];
}

// Leaves the odds of these patterns in the scratch, and for each the sum over all its states. False if they overflow.
template <size_t kWidth>
bool Neighbourhood::find_odds(size_t begin, size_t count, Scratch& scratch) const {
  const size_t width = kWidth > 0 ? kWidth : this->width();
  scratch.odds.assign(count * width, 0.0);
  scratch.sums.resize(count);
  double* odds = scratch.odds.data();
  for (const Bundle& bundle : bundles_) {
    const double* table = scratch.tables.data() + bundle.table_start * width;
    const uint16_t* codes = &bundle.codes[begin];
    for (size_t i = 0; i < count; ++i) {
      for (size_t k = 0; k < width; ++k) odds[i * width + k] += table[codes[i] * width + k];
    }
  }
  if (peak(scratch.odds) > kGreatestLogOdds) return false;
  exp_shifted(scratch.odds, 0, odds);
  for (size_t i = 0; i < count; ++i) scratch.sums[i] = std::accumulate(odds + i * width, odds + (i + 1) * width, 1.0);
  return true;
}

template <size_t kWidth>
double Neighbourhood::evaluate_patterns(const Counts& counts, bool wants_slopes, Scratch& scratch) const {
  const size_t width = kWidth > 0 ? kWidth : this->width();
  double sum = 0;
  for (size_t begin = 0; begin < pattern_count(); begin += kPatternsAtOnce) {
    const size_t count = std::min(kPatternsAtOnce, pattern_count() - begin);
    const double* weights = &counts.by_pattern[begin];
    if (!find_odds<kWidth>(begin, count, scratch)) return HUGE_VAL;
    sum += sum_weighted_logs(scratch.sums, weights);
    if (!wants_slopes) continue;
    double* expected = scratch.odds.data();
    for (size_t i = 0; i < count; ++i) {
      const double scale = weights[i] / scratch.sums[i];
      for (size_t k = 0; k < width; ++k) expected[i * width + k] *= scale;
    }
    for (const Bundle& bundle : bundles_) {
      double* table = scratch.table_slopes.data() + bundle.table_start * width;
      const uint16_t* codes = &bundle.codes[begin];
      for (size_t i = 0; i < count; ++i) {
        for (size_t k = 0; k < width; ++k) table[codes[i] * width + k] += expected[i * width + k];
      }
    }
  }
  return sum;
}

double Neighbourhood::evaluate(size_t sample, const double* lines, double* slopes, Scratch& scratch) const {
  const Counts& counts = counts_[sample];
  fill_tables(lines, scratch);
  scratch.table_slopes.assign(scratch.tables.size(), 0.0);
  const double normalisers = width() == 1 ? evaluate_patterns<1>(counts, slopes != nullptr, scratch)
                                          : evaluate_patterns<0>(counts, slopes != nullptr, scratch);
  if (slopes != nullptr) {
    std::ranges::transform(counts.by_line, slopes, std::negate());
    add_table_slopes(scratch, slopes);
  }
  return normalisers - std::inner_product(counts.by_line.begin(), counts.by_line.end(), lines, 0.0);
}

std::vector<float> Neighbourhood::probabilities(const double* lines, Scratch& scratch) const {
  fill_tables(lines, scratch);
  find_odds<0>(0, pattern_count(), scratch);
  std::vector<float> shares(scratch.odds.size());
  for (size_t pattern = 0, i = 0; pattern < pattern_count(); ++pattern) {
    for (size_t k = 0; k < width(); ++k, ++i) shares[i] = static_cast<float>(scratch.odds[i] / scratch.sums[pattern]);
  }
  return shares;
}

}  // namespace mrf::core
