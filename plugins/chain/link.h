// The product of the pairwise factors that lead into a segment, as a matrix from the previous state to the next.
#pragma once

#include <vector>

#include "core/aligned.h"
#include "plugins/chain/paths.h"

namespace mrf::chain {

using Aligned = core::Aligned<double>;

// It holds one matrix at a time, so memory does not grow with the chain. Loading the values that it holds already
// costs only a comparison, so a shared table is exponentiated once for any number of runs.
class Link {
 public:
  explicit Link(const Paths& paths);

  void load(const Paths& paths, const Segment& segment, const double* log_tables);

  // Rows follow each other without padding. A few more values may be read past the last.
  const double* logs() const { return logs_.data(); }
  double log(size_t from, size_t to) const { return logs_[from * columns_ + to]; }

  // exp(logs - peak), with padded rows.
  struct Scaled {
    Aligned values;
    Aligned transposed;
    double peak = 0;
    double range = 0;  // From the least finite log up to the peak.
    bool has_zeros = false;
  };
  const Scaled& scaled();

  // Adds a matrix with padded rows to the counts of each of the segment's tables.
  static void add_counts(const Paths& paths, const Segment& segment, const double* matrix, double* counts);

 private:
  size_t rows_ = 0;
  size_t columns_ = 0;
  std::vector<double> logs_;
  std::vector<double> scratch_;
  Scaled scaled_;
  bool is_scaled_ = false;
};

}  // namespace mrf::chain
