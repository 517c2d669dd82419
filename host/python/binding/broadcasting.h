// Arrays of items that broadcast together, as numpy and XLA give them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "mrf/plugin/error.hpp"

namespace mrf::python {

inline size_t volume(std::span<const int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies());
}

// A contiguous array: the axes of a batch, and then the axis of one item.
template <class T>
struct Items {
  Items(T* values, std::span<const int64_t> axes)
      : data(values), shape(axes), count(axes.empty() ? 1 : volume(axes.first(axes.size() - 1))) {}

  size_t length() const { return shape.back(); }
  T* operator[](size_t index) const { return data + index * length(); }

  T* data;
  std::span<const int64_t> shape;
  size_t count;
};

// The batch is that of the output. An operand has as many axes, and is repeated along each one whose length is 1.
class Batch {
 public:
  explicit Batch(std::span<const int64_t> shape) : shape_(shape), size_(volume(shape)) {}

  size_t size() const { return size_; }

  template <class T>
  void check(const Items<T>& operand, size_t item_length) const {
    const auto fits = [](int64_t wanted, int64_t found) { return found == wanted || found == 1; };
    if (operand.shape.size() != shape_.size() + 1 || operand.length() != item_length ||
        !std::equal(shape_.begin(), shape_.end(), operand.shape.begin(), fits)) {
      throw Error(MRF_INVALID, "an array's shape does not fit the network");
    }
  }

  // Which of the operand's items an item of the batch has.
  template <class T>
  size_t index_in(const Items<T>& operand, size_t item) const {
    if (operand.count == size_ || operand.count == 1) return operand.count == 1 ? 0 : item;
    size_t index = 0;
    size_t stride = 1;
    for (size_t axis = shape_.size(); axis-- > 0; item /= shape_[axis]) {
      if (operand.shape[axis] != 1) index += item % shape_[axis] * stride;
      stride *= operand.shape[axis];
    }
    return index;
  }

  template <class T>
  T* item(const Items<T>& operand, size_t item) const {
    return operand[index_in(operand, item)];
  }

  // For each of the operand's items, those of the batch that have it.
  template <class T>
  std::vector<std::vector<size_t>> group_by(const Items<T>& operand) const {
    std::vector<std::vector<size_t>> groups(size_ > 0 ? operand.count : 0);
    for (auto& group : groups) group.reserve(size_ / operand.count);
    for (size_t item = 0; item < size_; ++item) groups[index_in(operand, item)].push_back(item);
    return groups;
  }

  // The operand's values for these items of the batch, end to end. They are copied only where they must be.
  template <class T, class Wanted>
  const Wanted* gather(const Items<const T>& operand, std::span<const size_t> items, std::vector<Wanted>& copy) const {
    if constexpr (std::is_same_v<T, Wanted>) {
      const bool in_turn = operand.count == size_ && items.back() - items.front() + 1 == items.size();
      if (in_turn || items.size() == 1) return item(operand, items.front());
    }
    copy.resize(items.size() * operand.length());
    for (size_t i = 0; i < items.size(); ++i) {
      std::copy_n(item(operand, items[i]), operand.length(), copy.data() + i * operand.length());
    }
    return copy.data();
  }

 private:
  std::span<const int64_t> shape_;
  size_t size_;
};

}  // namespace mrf::python
