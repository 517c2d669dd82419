#include "core/training/inverse_hessian.h"

#include <cmath>
#include <numeric>

#include "core/training/float_vectors.h"

namespace mrf::core {

// A long memory saves iterations, so it is as long as stays cheap beside an evaluation.
InverseHessian::InverseHessian(Context context, std::vector<float> diagonal)
    : context_(context),
      diagonal_(std::move(diagonal)),
      capacity_(std::clamp<size_t>(400'000 / (diagonal_.size() + 1), 8, 200)) {}

void InverseHessian::forget() {
  pairs_.clear();
  block_ = {};
  scale_ = 1;
}

InverseHessian::Pair InverseHessian::blank_pair() {
  if (pairs_.size() < capacity_) return {std::vector<float>(diagonal_.size()), std::vector<float>(diagonal_.size())};
  Pair oldest = std::move(pairs_.front());
  pairs_.erase(pairs_.begin());
  for (Pair& pair : pairs_) pair.products.erase(pair.products.begin());
  return oldest;
}

// A range of doubles stays in the fastest cache while the pairs stream past it.
template <class Measure>
std::vector<double> InverseHessian::sum_over_ranges(size_t count, const Measure& measure) const {
  constexpr size_t kRange = 1024;
  std::vector<double> parts(count * divide_up(diagonal_.size(), kRange));
  parallel_ranges(context_, diagonal_.size(), kRange, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    measure(begin, end, parts.data() + begin / kRange * count);
  });
  std::vector<double> totals(count);
  for (size_t first = 0; first < parts.size(); first += count) {
    for (size_t k = 0; k < count; ++k) totals[k] += parts[first + k];
  }
  return totals;
}

template <class Vector>
std::vector<double> InverseHessian::in_block(const Vector& vector) const {
  std::vector<double> part;
  for (const uint32_t weight : block_.weights()) part.push_back(vector[weight]);
  return part;
}

bool InverseHessian::learn(Pair pair) {
  const size_t count = pairs_.size();
  pair.products = sum_over_ranges(count + 2, [&](size_t begin, size_t end, double* sums) {
    std::vector<double> range(&pair.change[begin], pair.change.data() + end);
    for (size_t k = 0; k < count; ++k) sums[k] = dot_floats(range, &pairs_[k].step[begin]);
    sums[count] = dot_floats(range, &pair.step[begin]);
    for (const uint32_t weight : block_.weights_within(begin, end)) range[weight - begin] = 0;
    for (double& value : range) value *= value;
    sums[count + 1] = dot_floats(range, &diagonal_[begin]);
  });
  const std::vector<double> change = in_block(pair.change);
  std::vector<double> solved = change;
  block_.solve(solved);
  const double scale =
      pair.products[count] / std::inner_product(change.begin(), change.end(), solved.begin(), pair.products[count + 1]);
  if (!(scale > 0) || !std::isnormal(scale)) return false;
  scale_ = scale;
  pair.products.pop_back();
  pairs_.push_back(std::move(pair));
  return true;
}

void InverseHessian::apply(std::span<double> vector) const {
  const size_t count = pairs_.size();
  std::vector<double> a = sum_over_ranges(count, [&](size_t begin, size_t end, double* sums) {
    const auto range = vector.subspan(begin, end - begin);
    for (size_t k = 0; k < count; ++k) sums[k] = dot_floats(range, &pairs_[k].step[begin]);
  });
  for (size_t j = count; j-- > 0;) {
    a[j] /= pairs_[j].products[j];
    for (size_t i = 0; i < j; ++i) a[i] -= a[j] * pairs_[j].products[i];
  }

  const std::span<const uint32_t> block = block_.weights();
  std::vector<double> solved = in_block(vector);
  for (size_t k = 0; k < count; ++k) {
    for (size_t i = 0; i < block.size(); ++i) solved[i] -= a[k] * pairs_[k].change[block[i]];
  }
  block_.solve(solved);

  std::vector<double> b = sum_over_ranges(count, [&](size_t begin, size_t end, double* sums) {
    const auto range = vector.subspan(begin, end - begin);
    for (size_t k = 0; k < count; ++k) add_floats(range, -a[k], &pairs_[k].change[begin]);
    for (size_t i = begin; i < end; ++i) vector[i] *= scale_ * diagonal_[i];
    for (const uint32_t& weight : block_.weights_within(begin, end))
      vector[weight] = scale_ * solved[&weight - block.data()];
    for (size_t k = 0; k < count; ++k) sums[k] = dot_floats(range, &pairs_[k].change[begin]);
  });
  for (size_t i = 0; i < count; ++i) {
    const std::vector<double>& products = pairs_[i].products;
    b[i] = a[i] - std::inner_product(b.data(), &b[i], products.begin(), b[i]) / products[i];
  }

  sum_over_ranges(0, [&](size_t begin, size_t end, double* /*sums*/) {
    const auto range = vector.subspan(begin, end - begin);
    for (size_t k = 0; k < count; ++k) add_floats(range, b[k], &pairs_[k].step[begin]);
  });
}

void InverseHessian::transfer(Archive& archive) {
  block_.transfer(archive, diagonal_.size());
  uint64_t count = pairs_.size();
  archive(count, scale_);
  Archive::require(count <= capacity_ && scale_ > 0 && std::isfinite(scale_));
  pairs_.resize(count);
  for (size_t k = 0; k < count; ++k) {
    archive.numbers(pairs_[k].step, diagonal_.size());
    archive.numbers(pairs_[k].change, diagonal_.size());
    archive.numbers(pairs_[k].products, k + 1);
    Archive::require(pairs_[k].products[k] > 0);
  }
}

}  // namespace mrf::core
