#include "core/execution/answer_buffer.h"

#include <cstdlib>

#include "core/pages.h"

namespace mrf::core {

// `place` calls take(array, length) for each array. It runs once to measure, and again if the blocks had to grow.
template <class Place>
void AnswerBuffer::lay_out(const Place& place) {
  const auto take = [&]<class T>(T*& array, size_t length) {
    auto& block = std::get<Block<T>>(blocks_);
    array = block.used < block.capacity ? block.values.get() + block.used : nullptr;
    block.used += length;
  };
  const auto grow = [&]<class T>(Block<T>& block) {
    if (block.used < block.capacity) return false;
    block.capacity = 0;
    block.values.reset();
    // One to spare, so that an array of no values is not null.
    block.values = {static_cast<T*>(allocate_pages((block.used + 1) * sizeof(T))), std::free};
    block.capacity = block.used + 1;
    return true;
  };
  auto& [numbers, states] = blocks_;
  for (bool grew = true; grew;) {
    numbers.used = states.used = 0;
    place(take);
    grew = grow(numbers);
    grew |= grow(states);
  }
}

mrf_answer AnswerBuffer::for_query(mrf_outputs outputs, const AnswerShape& shape) {
  auto answer = sized<mrf_answer>();
  lay_out([&](const auto& take) {
    for_each_array(answer, shape, [&](mrf_outputs output, auto*& array, size_t length, const char* /*name*/) {
      if ((outputs & output) != 0) take(array, length);
    });
  });
  return answer;
}

mrf_batch_answer AnswerBuffer::for_batch(size_t row_count, const RowShape& shape) {
  auto answer = sized<mrf_batch_answer>();
  lay_out([&](const auto& take) {
    for_each_row_array(shape, [&](auto array, size_t length) {
      if (length > 0) take(answer.*array, row_count * length);
    });
    if (shape.summed_counts > 0) take(answer.counts, shape.summed_counts);
  });
  return answer;
}

}  // namespace mrf::core
