// A model's parameters as a trainer sees them: one vector of weights, and a linear map from it to the log-tables.
#pragma once

#include <vector>

#include "core/graph/unweighted_graph.h"
#include "host/learning/merged_rows.h"
#include "host/runtime/model/model.h"

namespace mrf::runtime {

// The named weights come first, and then the entries of the plain tables that are not zero. Table t has attribute t.
// Trainers take no factor weights, so a weighted factor has a table of its own, whose attribute has that value.
class LinearForm {
 public:
  explicit LinearForm(const Model& model);
  LinearForm(const LinearForm&) = delete;

  const mrf_features* features() const { return &features_; }

  // It points to this and to the rows.
  mrf_example example(const MergedRows& rows) const;

  // The weights that match another model: a named one by its name, and an entry by the names of its variables and
  // states. The rest are zero.
  std::vector<double> weights_like(const Model& other) const;

  std::vector<double> own_weights() const;
  Model model_at(std::span<const double> weights) const;

 private:
  void add_term(uint32_t entry, uint32_t weight, double coefficient);

  const Model& model_;
  Graph graph_;
  core::UnweightedGraph unweighted_;
  std::vector<double> base_;
  std::vector<double> unweighted_base_;
  std::vector<uint64_t> term_starts_ = {0};
  std::vector<uint32_t> entries_;
  std::vector<uint32_t> weights_;
  std::vector<double> coefficients_;
  std::vector<uint64_t> attribute_starts_;
  std::vector<uint32_t> attributes_;
  std::vector<double> values_;
  mrf_features features_ = sized<mrf_features>();
};

}  // namespace mrf::runtime
