// People forbid an entry with a log-value such as -1e4 or -1e30. That range is slow for a backend, or past its limit.
//
// So each table is shifted to a peak of 0, and the entries far below it are first taken as zeros. An assignment with
// such a penalty has a measure under exp(-penalty), so all of them together have under exp(-penalty) times the number
// of assignments. If that is nothing beside the Z that was found, the answer stands. If not, more penalties are kept.
//
// Any that are then past the limit are scaled down, to a size that still outweighs all ordinary entries. The same
// assignments remain, in the same proportions, and their counts say what to take from log Z.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "mrf/mrf.h"

namespace mrfkit {

class Penalties {
 public:
  // Every call pays for this loop, so it takes two values at a time. As integers, the values from -kLeast down to -inf
  // are a range, and one lies in it if subtracting its end borrows while subtracting its start does not.
  static bool may_be_in(const double* log_values, size_t count) {
    using Pair = uint64_t __attribute__((vector_size(16)));
    const auto bits = [](double first, double second) {
      const std::array values = {first, second};
      Pair pair;
      std::memcpy(&pair, values.data(), sizeof pair);
      return pair;
    };
    const Pair start = bits(-kLeast, -kLeast);
    const Pair end = bits(-HUGE_VAL, -HUGE_VAL);
    Pair pair = bits(count > 0 ? log_values[count - 1] : 0, 0);
    Pair found = (pair - end) & ~(pair - start);
    for (size_t at = 0; at + 2 <= count; at += 2) {
      std::memcpy(&pair, log_values + at, sizeof pair);
      found |= (pair - end) & ~(pair - start);
    }
    return (found[0] | found[1]) >> 63 != 0;
  }

  Penalties(const mrf_graph& graph, const double* log_tables)
      : graph_(graph), log_tables_(log_tables), peaks_(graph.table_count) {
    for (uint32_t table = 0; table < graph.table_count; ++table) {
      double peak = -HUGE_VAL;
      for (size_t at = graph.table_starts[table]; at < graph.table_starts[table + 1]; ++at) {
        peak = std::max(peak, log_tables[at]);
      }
      peaks_[table] = peak == -HUGE_VAL ? 0 : peak;
    }
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) shift_ += peaks_[graph.factor_tables[factor]];
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      log_assignments_ += std::log(graph.cardinalities[variable]);
    }
    cut_ = least_above(std::max(kLeast, 2 * log_assignments_));
  }

  // The tables for the backend.
  void write(double* log_tables) const {
    for_each_gap([&](uint32_t table, size_t at, double gap) {
      log_tables[at] = gap >= cut_ ? -HUGE_VAL : -scaled(table, at, gap);
    });
  }

  // Whether the zeros have left out nothing that matters beside this log measure, which is under those tables.
  bool suffice_for(double log_measure) const {
    if (cut_ == HUGE_VAL || log_measure == -HUGE_VAL) return cut_ == HUGE_VAL;
    return cut_ > log_assignments_ + kNegligible + (are_scaled() ? greatest_ * graph_.factor_count : -log_measure);
  }

  // Takes the penalties of the next size.
  void keep_more() {
    cut_ = least_above(cut_ <= kLimit ? kLimit : kSeparation * cut_);
    std::vector<double> ranges(graph_.table_count);
    for_each_gap([&](uint32_t table, size_t /*at*/, double gap) {
      if (gap < cut_) greatest_ = std::max(greatest_, gap);
      if (gap <= kOrdinary) ranges[table] = std::max(ranges[table], gap + std::abs(ordinary_peak(table)));
    });
    outweighing_ = log_assignments_ + kNegligible;
    for (uint32_t factor = 0; factor < graph_.factor_count; ++factor)
      outweighing_ += ranges[graph_.factor_tables[factor]];
  }

  // The true log Z, from the backend's. The counts are needed only after `keep_more`.
  double log_z(double found, const double* counts) const {
    if (are_scaled()) {
      for_each_gap([&](uint32_t table, size_t at, double gap) {
        if (gap < cut_ && counts[at] > 0) found -= counts[at] * (gap - scaled(table, at, gap));
      });
    }
    return found + shift_;
  }

 private:
  static constexpr double kLeast = 1000;
  static constexpr double kOrdinary = 1e6;  // Gaps up to this are never scaled.
  static constexpr double kLimit = MRF_MAX_LOG_VALUE;
  static constexpr double kSeparation = 1000;  // Between penalties of different sizes.
  static constexpr double kNegligible = 40;    // exp(-40) is under a double's rounding.

  // Calls visit(table, entry, how far it lies below the table's peak).
  template <class Visit>
  void for_each_gap(const Visit& visit) const {
    for (uint32_t table = 0; table < graph_.table_count; ++table) {
      const double peak = peaks_[table];
      for (size_t at = graph_.table_starts[table], end = graph_.table_starts[table + 1]; at < end; ++at) {
        visit(table, at, peak - log_tables_[at]);
      }
    }
  }

  double least_above(double bound) const {
    double least = HUGE_VAL;
    for_each_gap(
        [&](uint32_t /*table*/, size_t /*at*/, double gap) { least = gap > bound ? std::min(least, gap) : least; });
    return least;
  }

  bool are_scaled() const { return greatest_ > kLimit; }

  double ordinary_peak(uint32_t table) const { return std::abs(peaks_[table]) <= kOrdinary ? peaks_[table] : 0; }

  // Only the penalty's own part of a gap is scaled, since rounding has taken an ordinary peak out of their sum.
  double scaled(uint32_t table, size_t at, double gap) const {
    if (!are_scaled() || !(gap > kOrdinary)) return gap;
    const double penalty = (peaks_[table] - ordinary_peak(table)) - log_tables_[at];
    const double most = std::min(kLimit - kOrdinary, kSeparation * outweighing_);
    return ordinary_peak(table) + std::min(most, std::max(outweighing_, penalty / greatest_ * most));
  }

  const mrf_graph& graph_;
  const double* log_tables_;
  std::vector<double> peaks_;  // By table.
  double shift_ = 0;
  double log_assignments_ = 0;
  double cut_ = HUGE_VAL;   // Gaps from this on are zeros.
  double greatest_ = 0;     // Of the gaps that `keep_more` has kept.
  double outweighing_ = 0;  // More than the ordinary entries can make up.
};

}  // namespace mrfkit
