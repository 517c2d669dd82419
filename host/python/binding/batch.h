// LogPartition over batches, for numpy and for XLA alike.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "mrfkit/log_partition.hpp"

namespace mrf::python {

// A contiguous array: the axes of a batch, and then the axes of one item.
template <class T>
struct Items {
  T* data;
  std::span<const int64_t> shape;
};

// The batch is that of the output. An operand has as many axes, and is repeated along each one whose length is 1.
class Batch {
 public:
  explicit Batch(std::span<const int64_t> shape) : shape_(shape) {}

  size_t size() const { return std::accumulate(shape_.begin(), shape_.end(), size_t{1}, std::multiplies()); }

  template <class T>
  void check(const Items<T>& operand, size_t item_length) const {
    const auto fits = [](int64_t wanted, int64_t found) { return found == wanted || found == 1; };
    if (operand.shape.size() != shape_.size() + 1 || static_cast<size_t>(operand.shape.back()) != item_length ||
        !std::equal(shape_.begin(), shape_.end(), operand.shape.begin(), fits)) {
      throw Error(MRF_INVALID, "an array's shape does not fit the network");
    }
  }

  template <class T>
  T* item(const Items<T>& operand, size_t index) const {
    size_t offset = 0;
    size_t stride = operand.shape.back();
    for (size_t axis = shape_.size(); axis-- > 0; index /= shape_[axis]) {
      if (operand.shape[axis] != 1) offset += index % shape_[axis] * stride;
      stride *= operand.shape[axis];
    }
    return operand.data + offset;
  }

 private:
  std::span<const int64_t> shape_;
};

template <class Real>
class BatchedLogPartition {
 public:
  // A sampler strays to log-values that are NaN or huge, or that make the evidence impossible, and must be able to come
  // back. So unless this is `strict`, such an item gives NaN, or samples that are all unobserved. Any other fault
  // throws.
  BatchedLogPartition(mrfkit::LogPartition function, Items<const Real> log_tables, Items<const int32_t> evidence,
                      bool strict, std::function<bool()> cancelled = nullptr)
      : function_(std::move(function)),
        log_tables_(log_tables),
        evidence_(evidence),
        strict_(strict),
        cancelled_(std::move(cancelled)) {}

  // `counts` has items of length zero if the gradient is not wanted.
  void evaluate(Items<Real> log_z, Items<Real> counts) {
    const Batch batch(log_z.shape);
    const size_t length = counts.shape.back();
    if (length > 0) batch.check(counts, function_.entry_total());
    for_each_item(batch, [&](size_t index, const double* log_tables, const int32_t* evidence) {
      log_z.data[index] = NAN;
      log_z.data[index] = function_.evaluate(log_tables, evidence, length > 0 ? counts.data + index * length : nullptr);
    });
  }

  // An item of `seeds` is two words, and one of `samples` is some assignments.
  void draw(Items<const uint32_t> seeds, Items<int32_t> samples) {
    const Batch batch(samples.shape.first(samples.shape.size() - 2));
    const size_t count = samples.shape[samples.shape.size() - 2];
    batch.check(seeds, 2);
    Batch(samples.shape.first(samples.shape.size() - 1)).check(samples, function_.variable_count());
    for_each_item(batch, [&](size_t index, const double* log_tables, const int32_t* evidence) {
      const uint32_t* words = batch.item(seeds, index);
      int32_t* assignments = samples.data + index * count * function_.variable_count();
      std::fill_n(assignments, count * function_.variable_count(), MRF_UNOBSERVED);
      function_.draw(log_tables, evidence, uint64_t{words[0]} << 32 | words[1], count, assignments);
    });
  }

 private:
  template <class Body>
  void for_each_item(const Batch& batch, const Body& body) {
    batch.check(log_tables_, function_.entry_total());
    batch.check(evidence_, function_.variable_count());
    for (size_t index = 0; index < batch.size() && !(cancelled_ && cancelled_()); ++index) {
      const double* log_tables = as_doubles(batch.item(log_tables_, index));
      try {
        body(index, log_tables, batch.item(evidence_, index));
      } catch (const Error& error) {
        if (strict_ || !function_.has_strayed(error, log_tables)) throw;
      }
    }
  }

  const double* as_doubles(const Real* log_tables) {
    if constexpr (std::is_same_v<Real, double>) {
      return log_tables;
    } else {
      if (std::exchange(widened_from_, log_tables) != log_tables) {
        widened_.assign(log_tables, log_tables + function_.entry_total());
      }
      return widened_.data();
    }
  }

  mrfkit::LogPartition function_;
  Items<const Real> log_tables_;
  Items<const int32_t> evidence_;
  bool strict_;
  std::function<bool()> cancelled_;
  const Real* widened_from_ = nullptr;
  std::vector<double> widened_;
};

}  // namespace mrf::python
