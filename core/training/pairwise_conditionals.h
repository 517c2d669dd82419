// The pseudo-likelihood of complete rows, fast, for a dense network with no zeros and no scope wider than two.
#pragma once

#include <optional>
#include <vector>

#include "core/aligned.h"
#include "core/parallel.h"
#include "core/training/feature_map.h"
#include "core/training/odds_kernel.h"

namespace mrf::core {

// Call each variable's commonest state its default, and give every other state a column. The log odds of column c
// against its variable's default, given the rest of a row, are
//
//   bias[c] + the sum of coupling[a][c] over the columns a that the row has,
//
// where the bias and the couplings are differences of log-table entries. So a row costs a few lines of one matrix, and
// its defaults cost nothing. With the matrix exponentiated beforehand the odds are products, and a row needs no exp.
//
// Layer k of the columns has the k-th other state of each variable, the variables with most states first. The states of
// one variable then lie in the same lane of several vectors.
class PairwiseConditionals {
 public:
  // Gives nothing for a network that it does not suit.
  static std::optional<PairwiseConditionals> make(Context context, const Example& example);

  // The negative pseudo-log-likelihood, whose slopes by entry it adds to `gradient`. It gives nothing, and adds
  // nothing, if the odds could overflow.
  std::optional<double> evaluate(const double* log_tables, double* gradient);

 private:
  // A line for each column, and a last one for the bias.
  using Matrix = Aligned<double>;

  struct Row {
    std::vector<uint32_t> columns;
    double weight;
  };

  struct Portion {
    size_t begin;
    size_t end;
    double sum = 0;
    Matrix expected = {};  // And two more lines, for scratch.
  };

  static constexpr uint32_t kDefault = UINT32_MAX;

  PairwiseConditionals(Context context, const Example& example);
  void lay_out_columns(const Example& example);
  void list_rows(const Example& example);
  void pair_rows(std::vector<Row> rows);
  void make_portions();
  bool could_overflow() const;

  // Calls visit(cell, plus, minus) for each difference of two entries that is a part of a cell of the matrix.
  template <class Visit>
  void for_each_difference(const Visit& visit) const;

  Context context_;
  Graph graph_;
  std::vector<uint32_t> defaults_;  // By variable.
  std::vector<uint32_t> columns_;   // By state.
  std::vector<uint32_t> layer_starts_ = {0};
  size_t width_ = 0;

  std::vector<RowPair> pairs_;
  std::vector<uint32_t> offsets_;
  size_t longest_row_ = 0;
  std::vector<Portion> portions_;

  Matrix blank_;     // Zero, but for the bias of the padding, whose odds are zero.
  Matrix observed_;  // How often a line and a column are in one row.
  Matrix matrix_;
};

}  // namespace mrf::core
