// Multiplies two tables and eliminates some of their axes, without ever forming the product.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/elimination/algebra.h"
#include "core/elimination/axis.h"
#include "core/elimination/tiling.h"
#include "core/elimination/workspace.h"

namespace mrf::core {

// One shape, prepared for any number of runs. A large one runs on the workspace's threads, with a result that does not
// depend on their number.
class Contraction {
 public:
  // The result must be dense; the other two may have any strides.
  explicit Contraction(std::span<const Axis> axes);

  ScratchSize scratch_size() const;
  size_t bytes() const;

  // Returns the greatest entry of the result, which must not overlap the others.
  template <Algebra kAlgebra>
  double run(const double* left, const double* right, double* result, Workspace& workspace) const {
    if (tiling_ != nullptr) return run_tiled(kAlgebra, left, right, result, workspace);
    if (summed_.size() == 1) return run_listed<kAlgebra, 1>(left, right, result);
    if (summed_.size() == 2) return run_listed<kAlgebra, 2>(left, right, result);
    return run_listed<kAlgebra, 0>(left, right, result);
  }

  size_t result_size() const { return result_size_; }

  // About how long a sum of products takes on one thread.
  double seconds() const { return seconds_; }

 private:
  // kTerms is the number of terms in each sum, or 0 if it is not known when compiling.
  template <Algebra kAlgebra, size_t kTerms>
  double run_listed(const double* left, const double* right, double* result) const {
    double peak = kLogZero;
    for (const auto& kept : kept_) {
      const double* a = left + kept[kLeft];
      const double* b = right + kept[kRight];
      *result = fold<kAlgebra>(kTerms > 0 ? kTerms : summed_.size(), [&](size_t i) {
        return i == 0 ? times<kAlgebra>(*a, *b) : times<kAlgebra>(a[summed_[i][kLeft]], b[summed_[i][kRight]]);
      });
      peak = std::max(peak, *result++);
    }
    return peak;
  }

  double run_tiled(Algebra algebra, const double* left, const double* right, double* result,
                   Workspace& workspace) const;
  double join_parts(Algebra algebra, double* result, Workspace& workspace) const;

  size_t result_size_ = 1;
  double seconds_ = 0;

  // A small shape lists its offsets: for each entry of the result, and for each term.
  std::vector<std::array<size_t, 2>> kept_;
  std::vector<std::array<size_t, 2>> summed_;

  // A larger one has tiles. Where the result has too few to share out, each sum is cut into parts.
  std::unique_ptr<const Tiling> tiling_;
  size_t kept_tiles_ = 0;
  size_t summed_tiles_ = 0;
  bool shared_ = false;  // Among the threads.
  size_t grain_ = 1;     // The tiles of the result in one task.
  size_t parts_ = 1;
};

}  // namespace mrf::core
