#include "plugins/chain/covariance.h"

#include <algorithm>

#include "plugins/chain/kernels.h"

namespace mrf::chain {

Covariance::Covariance(const Paths& paths)
    : link_(paths),
      unary_(paths.row_total),
      past_(paths.row_total),
      future_(paths.row_total),
      product_(paths.row_total) {}

double Covariance::bytes(const Paths& paths) {
  return static_cast<double>(sizeof(Covariance) + sizeof(double) * 4 * (paths.row_total + paths.largest_link));
}

void Covariance::add_product(const Posterior& posterior, Trellis& trellis, const double* direction, double* product) {
  const Paths& paths = trellis.paths;
  sum_unary_tables(paths, direction, unary_.data());
  forward(posterior, trellis, direction);
  for (Aligned* rows : {&trellis.marginals, &future_, &product_}) std::ranges::fill(*rows, 0.0);
  bool ends_path = true;
  for (auto segment = paths.segments.rbegin(); segment != paths.segments.rend(); ++segment) {
    trellis.enter(*segment);
    if (std::exchange(ends_path, segment->starts_path())) end_path(posterior, trellis, paths.steps[segment->last()]);
    if (segment->starts_path()) continue;
    link_.load(paths, *segment, direction);
    std::fill_n(trellis.pair_counts.begin(), segment->previous_states * padded(segment->states), 0.0);
    for (size_t t = segment->last(); t >= segment->first; --t) {
      step_back(posterior, trellis, paths.steps[t - 1], paths.steps[t]);
    }
    Link::add_counts(paths, *segment, trellis.pair_counts.data(), product);
  }
  for (const Step& step : paths.steps) {
    for (size_t at = step.row; at < step.row + step.states; ++at) {
      product_[at] = trellis.marginals[at] * past_[at] + future_[at];
    }
  }
  add_to_unary_tables(paths, product_.data(), product);
}

void Covariance::forward(const Posterior& posterior, Trellis& trellis, const double* direction) {
  const Paths& paths = trellis.paths;
  past_ = unary_;
  for (const Segment& segment : paths.segments) {
    trellis.enter(segment);
    if (segment.starts_path()) continue;
    link_.load(paths, segment, direction);
    for (size_t t = segment.first; t <= segment.last(); ++t) {
      const Step& previous = paths.steps[t - 1];
      for (uint32_t j = 0; j < segment.states; ++j) {
        const double total = posterior.weigh(previous, static_cast<int32_t>(j));
        if (total == 0) continue;
        for (size_t i = 0; i < previous.states; ++i) {
          past_[paths.steps[t].row + j] += trellis.weights[i] / total * (past_[previous.row + i] + link_.log(i, j));
        }
      }
    }
  }
}

void Covariance::end_path(const Posterior& posterior, Trellis& trellis, const Step& last) {
  const double total = posterior.weigh(last, MRF_UNOBSERVED);
  double* const marginal = &trellis.marginals[last.row];
  double mean = 0;
  for (size_t j = 0; j < last.states; ++j) mean += (marginal[j] = trellis.weights[j] / total) * past_[last.row + j];
  for (size_t j = 0; j < last.states; ++j) future_[last.row + j] = -mean * marginal[j];
}

// Given a step's state, the state before it does not depend on what follows.
void Covariance::step_back(const Posterior& posterior, Trellis& trellis, const Step& previous, const Step& step) {
  for (uint32_t j = 0; j < step.states; ++j) {
    const double marginal = trellis.marginals[step.row + j];
    if (marginal == 0) continue;
    const double total = posterior.weigh(previous, static_cast<int32_t>(j));
    for (size_t i = 0; i < previous.states; ++i) {
      const double chance = trellis.weights[i] / total;
      const double future = chance * (marginal * (link_.log(i, j) + unary_[step.row + j]) + future_[step.row + j]);
      trellis.marginals[previous.row + i] += chance * marginal;
      future_[previous.row + i] += future;
      trellis.pair_counts[i * padded(step.states) + j] += chance * marginal * past_[previous.row + i] + future;
    }
  }
}

}  // namespace mrf::chain
