#include "core/training/pseudo_likelihood.h"

#include <algorithm>
#include <numeric>

namespace mrf::core {

PseudoLikelihood::PseudoLikelihood(Context context, const Features& features, const Example& example)
    : context_(context),
      features_(features),
      example_(example),
      conditionals_(Graph(example.graph)),
      pairwise_(PairwiseConditionals::make(context, example)),
      rows_(example.row_count),
      log_tables_(Graph(example.graph).entry_total()) {
  std::iota(rows_.begin(), rows_.end(), 0);
  const auto complete = [&](size_t row) { return is_complete(example.row(row)); };
  complete_count_ = std::stable_partition(rows_.begin(), rows_.end(), complete) - rows_.begin();
}

double PseudoLikelihood::evaluate(std::span<const double> weights, std::span<double> gradient) {
  fill_tables(features_, example_, weights, log_tables_);
  slopes_.assign(log_tables_.size(), 0.0);
  const std::optional<double> quick =
      pairwise_ ? pairwise_->evaluate(log_tables_.data(), slopes_.data()) : std::nullopt;
  const double loss = quick.value_or(0) + evaluate_rows(std::span(rows_).subspan(quick ? complete_count_ : 0));
  if (!gradient.empty()) {
    std::fill(gradient.begin(), gradient.end(), 0.0);
    add_gradient(features_, example_, slopes_, gradient);
  }
  return loss;
}

double PseudoLikelihood::evaluate_rows(std::span<const size_t> rows) {
  if (rows.empty()) return 0;
  const size_t affordable = std::clamp<size_t>((size_t{8} << 20) / (slopes_.size() + 1), 2, 32);
  const size_t grain = std::max<size_t>(divide_up(rows.size(), affordable), 64);
  portion_slopes_.resize(divide_up(rows.size(), grain));
  const double loss = parallel_sum(context_, rows.size(), grain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    std::vector<double>& slopes = portion_slopes_[begin / grain];
    slopes.assign(slopes_.size(), 0.0);
    Conditionals::Scratch scratch;
    double sum = 0;
    double weight = 0;
    const std::function<void(const Conditionals::Distribution&)> add_slopes = [&](const auto& distribution) {
      distribution.probabilities[distribution.seen] -= 1;
      distribution.for_each_entry(
          [&](size_t state, size_t entry) { slopes[entry] += weight * distribution.probabilities[state]; });
    };
    for (size_t at = begin; at < end; ++at) {
      if (at % 64 == 0) context_.throw_if_stopped();
      weight = example_.row_weight(rows[at]);
      sum -= weight *
             conditionals_.log_probability(log_tables_.data(), example_.row(rows[at]).data(), scratch, add_slopes);
    }
    return sum;
  });
  for (const std::vector<double>& slopes : portion_slopes_) {
    for (size_t entry = 0; entry < slopes.size(); ++entry) slopes_[entry] += slopes[entry];
  }
  return loss;
}

}  // namespace mrf::core
