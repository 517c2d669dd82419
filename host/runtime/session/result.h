// The memory behind an answer.
#pragma once

#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "host/runtime/session/stream.h"
#include "mrf/result.h"

struct mrf_result {
  // Makes room for what the request asks of the program. Memory from earlier answers is used again.
  void prepare(const mrf_request& request, const mrf::runtime::Program& program);

  // Leaves no answer. A stream stays, so that a batch that failed can be asked for again.
  void clear();

  mrf_answer answer = mrf::sized<mrf_answer>();
  std::string backend;
  mrf::runtime::Notes notes;
  std::unique_ptr<mrf::runtime::Stream> stream;

 private:
  void lay_out(const mrf_request& request, const mrf::runtime::Program& program);

  // An empty answer with its arrays, and the program, outputs and sample count that they were laid out for.
  mrf_answer room_ = {};
  std::tuple<uint64_t, mrf_outputs, uint64_t> purpose_;
  std::vector<double> numbers_;
  std::vector<int32_t> states_;
};
