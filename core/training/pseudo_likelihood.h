// The negative pseudo-log-likelihood of a table's rows, as a loss.
#pragma once

#include "core/training/conditionals.h"
#include "core/training/objective.h"
#include "core/training/pairwise_conditionals.h"

namespace mrf::core {

class PseudoLikelihood : public Loss {
 public:
  PseudoLikelihood(Context context, const Features& features, const Example& example);

  // The gradient may be empty.
  double evaluate(std::span<const double> weights, std::span<double> gradient) override;

 private:
  // Walks the factors, for any network and any rows. Adds to `slopes_`.
  double evaluate_rows(std::span<const size_t> rows);

  Context context_;
  Features features_;
  Example example_;
  Conditionals conditionals_;
  std::optional<PairwiseConditionals> pairwise_;
  std::vector<size_t> rows_;  // The complete ones first.
  size_t complete_count_;
  std::vector<double> log_tables_;
  std::vector<double> slopes_;  // By entry.
  std::vector<std::vector<double>> portion_slopes_;
};

}  // namespace mrf::core
