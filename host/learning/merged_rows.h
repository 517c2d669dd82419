// A caller's rows, checked against a model's variables, with equal ones merged.
#pragma once

#include <string>
#include <vector>

#include "core/training/distinct_rows.h"
#include "host/runtime/model/model.h"
#include "mrf/fit.h"
#include "mrf/plugin/context.hpp"

namespace mrf::runtime {

class MergedRows {
 public:
  // A row of no weight is only worth keeping for a score of its own. It points to the caller's lines and source.
  MergedRows(const Model& model, const mrf_rows* rows, bool keep_weightless);

  // As the option of mrf_fit.
  void reweight(plugin::Context context, double identity);

  size_t count() const { return distinct_.weights.size(); }
  std::span<const int32_t> states() const { return distinct_.states; }
  std::span<const double> weights() const { return distinct_.weights; }
  std::span<const int32_t> row(size_t index) const { return states().subspan(index * width_, width_); }

  // With `keep_weightless`: for each of the caller's rows, the one that it was merged into.
  const std::vector<size_t>& merged_into() const { return merged_into_; }

  // Throws MRF_IMPOSSIBLE, with the row's place and, if one factor is to blame, its states.
  [[noreturn]] void refuse_as_impossible(const Model& model, size_t index) const;

  // The same for the first row of some weight that one factor forbids, if there is one.
  void refuse_forbidden(const Model& model) const;

 private:
  std::string place(size_t given_index) const;

  mrf_rows given_;
  size_t width_;
  core::DistinctRows distinct_;
  std::vector<size_t> first_given_;
  std::vector<size_t> merged_into_;
  std::vector<uint64_t> copies_;
};

// One row with nothing observed, which stands for rows that are elsewhere.
MergedRows blank_row(const Model& model, double weight);

}  // namespace mrf::runtime
