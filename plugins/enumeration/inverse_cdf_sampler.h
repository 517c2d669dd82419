// Draws samples from a range of assignments whose total measure is known.
#pragma once

#include <span>
#include <vector>

#include "core/random.h"
#include "plugins/enumeration/walk.h"

namespace mrf::enumeration {

// Inverts the cumulative distribution at uniform points that are made in rising order, so one walk serves them all and
// none is stored. The samples come out sorted.
class InverseCdfSampler {
 public:
  // `values` is scratch for one block.
  InverseCdfSampler(const AssignmentTree& tree, const Tables& tables, double log_mass, core::Random random,
                    int32_t* samples, uint64_t count, std::span<double> values);

  void leaf(const Block& block);

  // Rounding can leave the last points just past the end.
  void finish();

 private:
  void next_point();
  void emit(uint64_t number);

  const AssignmentTree& tree_;
  const Tables& tables_;
  double log_mass_;
  core::Random random_;
  int32_t* samples_;
  uint64_t left_;
  std::span<double> values_;
  double point_ = 0;
  double cumulative_ = 0;
  uint64_t last_possible_ = 0;
};

}  // namespace mrf::enumeration
