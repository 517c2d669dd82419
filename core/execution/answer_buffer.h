// The memory behind an answer. It is used again for the next, and is not cleared.
#pragma once

#include <memory>
#include <tuple>

#include "core/execution/outputs.h"

namespace mrf::core {

class AnswerBuffer {
 public:
  // Each gives an empty answer whose arrays lie here, until the next call.
  mrf_answer for_query(mrf_outputs outputs, const AnswerShape& shape);
  mrf_batch_answer for_batch(size_t row_count, const RowShape& shape);

 private:
  template <class T>
  struct Block {
    std::unique_ptr<T, void (*)(void*)> values = {nullptr, nullptr};
    size_t capacity = 0;
    size_t used = 0;
  };

  template <class Place>
  void lay_out(const Place& place);

  std::tuple<Block<double>, Block<int32_t>> blocks_;
};

}  // namespace mrf::core
