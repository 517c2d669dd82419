// The multinomial regression of one column on a few others.
#pragma once

#include "core/selection/columns.h"

namespace mrf::core {

// Its parameters are lines, each with a log odds for every state but the first. One line is the bias, and then each
// neighbour has one for each of its states. A row adds up the lines that it selects, and a gap selects none.
//
// Rows that agree on all neighbours have one pattern, and are evaluated once. In a sparse graph there are few patterns,
// however many rows there are. Neighbours are also taken in bundles, with a table of the summed lines for all their
// combinations, so that a pattern looks up one line for each bundle.
class Neighbourhood {
 public:
  // Each sample has a weight for each row.
  using Samples = std::span<const std::vector<double>>;

  struct Scratch {
    std::vector<double> tables;
    std::vector<double> table_slopes;
    std::vector<double> odds;
    std::vector<double> sums;
  };

  Neighbourhood(const Columns& columns, uint32_t column, Samples samples);

  size_t width() const { return columns_.states(column_) - 1; }  // Of a line.
  size_t line_total() const { return line_starts_.back(); }
  size_t pattern_count() const { return examples_.size(); }
  std::span<const uint32_t> patterns() const { return pattern_of_; }  // By row.

  // Returns where the neighbour's lines start. `recount` must follow, after one or many.
  size_t add(uint32_t neighbour);
  void recount();

  // The negative log-likelihood of a sample, or infinity if the odds overflow. It overwrites `slopes`, unless they are
  // null.
  double evaluate(size_t sample, const double* lines, double* slopes, Scratch& scratch) const;

  // A line for each pattern.
  std::vector<float> probabilities(const double* lines, Scratch& scratch) const;

 private:
  struct Bundle {
    size_t begin;  // Among the neighbours.
    size_t end;
    size_t table_start;           // In lines.
    size_t size;                  // The combinations.
    std::vector<uint16_t> codes;  // By pattern: its combination.
  };

  struct Counts {
    std::vector<double> by_pattern = {};
    std::vector<double> by_line;  // How often each line and each state are in one row.
  };

  size_t choices(uint32_t neighbour) const {
    return columns_.states(neighbour) + (columns_.has_gaps(neighbour) ? 1 : 0);
  }
  void make_bundles();
  void fill_tables(const double* lines, Scratch& scratch) const;
  void add_table_slopes(Scratch& scratch, double* slopes) const;
  template <size_t kWidth>
  bool find_odds(size_t begin, size_t count, Scratch& scratch) const;
  template <size_t kWidth>
  double evaluate_patterns(const Counts& counts, bool wants_slopes, Scratch& scratch) const;

  const Columns& columns_;
  uint32_t column_;
  Samples samples_;
  std::vector<uint32_t> neighbours_;
  std::vector<size_t> line_starts_;  // In numbers, for each neighbour and for the end.
  std::vector<uint32_t> pattern_of_;
  std::vector<uint32_t> examples_ = {0};  // By pattern: a row that has it.
  std::vector<Bundle> bundles_;
  std::vector<Counts> counts_;  // By sample.
};

}  // namespace mrf::core
