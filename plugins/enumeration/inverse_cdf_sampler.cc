#include "plugins/enumeration/inverse_cdf_sampler.h"

namespace mrf::enumeration {

InverseCdfSampler::InverseCdfSampler(const AssignmentTree& tree, const Tables& tables, double log_mass,
                                     core::Random random, int32_t* samples, uint64_t count, std::span<double> values)
    : tree_(tree),
      tables_(tables),
      log_mass_(log_mass),
      random_(random),
      samples_(samples),
      left_(count),
      values_(values) {
  next_point();
}

// The least of n uniform points on [p, 1] is 1 - (1 - p) U^(1/n).
void InverseCdfSampler::next_point() {
  if (left_ > 0) point_ -= (1 - point_) * std::expm1(std::log1p(-random_.uniform()) / static_cast<double>(left_));
}

void InverseCdfSampler::emit(uint64_t number) {
  std::copy(tables_.evidence.begin(), tables_.evidence.end(), samples_);
  tree_.decode(number, samples_);
  samples_ += tables_.evidence.size();
  --left_;
  next_point();
}

void InverseCdfSampler::leaf(const Block& block) {
  if (left_ == 0) return;
  const double mass = core::exp_shifted(block.logs, log_mass_ - block.offset, values_.data());
  if (mass == 0) return;
  const double end = cumulative_ + mass;
  for (size_t i = 0; left_ > 0 && point_ < end && i < values_.size(); ++i) {
    cumulative_ += values_[i];
    while (left_ > 0 && point_ < cumulative_ && values_[i] > 0) emit(block.first + i);
  }
  cumulative_ = end;
  const auto last = std::find_if(values_.rbegin(), values_.rend(), [](double value) { return value > 0; });
  last_possible_ = block.first + (values_.rend() - last - 1);
}

void InverseCdfSampler::finish() {
  while (left_ > 0) emit(last_possible_);
}

}  // namespace mrf::enumeration
