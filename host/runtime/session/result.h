// The memory behind an answer.
#pragma once

#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "core/execution/answer_buffer.h"
#include "host/runtime/session/stream.h"
#include "mrf/result.h"

struct mrf_result {
  // Makes room for what the query asks of the program. Memory from earlier answers is used again.
  void prepare(const mrf_query& query, const mrf::core::Program& program);

  // The same for a batch, within the memory limit.
  void prepare(size_t row_count, const mrf::core::RowShape& shape, uint64_t memory_limit);

  // Leaves no answer. A stream stays, so that a batch of samples that failed can be asked for again.
  void clear();

  mrf_answer answer = mrf::sized<mrf_answer>();
  mrf_batch_answer batch_answer = mrf::sized<mrf_batch_answer>();
  std::string backend;
  mrf::core::Notes notes;
  std::unique_ptr<mrf::runtime::Stream> stream;

 private:
  void lay_out(const mrf_query& query, const mrf::core::Program& program);

  // An empty answer with its arrays, and the program, outputs and sample count that they were laid out for.
  mrf_answer empty_answer_ = {};
  std::tuple<uint64_t, mrf_outputs, uint64_t> purpose_;
  mrf::core::AnswerBuffer room_;
};
