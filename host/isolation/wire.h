// The structs of the inference interface as messages, and back.
#pragma once

#include <vector>

#include "host/runtime/call.h"
#include "libmrf/worker.pb.h"
#include "mrf/plugin/inference.hpp"

namespace mrf::runtime {

// The host's half. It trusts nothing that a worker sends: a plugin may have overwritten any of the worker's memory.

void encode(const plugin::Problem& problem, proto::Problem& message);
void encode(const plugin::Problem& problem, const mrf_query& query, const mrf_answer& room, proto::Query& message);
mrf_estimate decode(const proto::Estimate& message);
void decode(const proto::Result& message, const plugin::Problem& problem, const mrf_query& query, mrf_answer& answer);

void encode(const plugin::Problem& problem, const mrf_batch& batch, proto::WorkerRequest& message);
void decode(const proto::WorkerReply& message, const Graph& graph, const mrf_batch& batch, mrf_batch_answer& answer);

// Of the arrays of a query and of its answer.
double array_bytes(const plugin::Problem& problem, const mrf_query& query);
double array_bytes(const Graph& graph, const mrf_batch& batch);

// The worker's half.

// A problem, and all that it points to.
class DecodedProblem {
 public:
  explicit DecodedProblem(proto::Problem message);
  DecodedProblem(const DecodedProblem&) = delete;

  const mrf_problem& get() const { return problem_; }

 private:
  proto::Problem message_;
  std::vector<uint64_t> state_starts_;
  mrf_graph graph_;
  mrf_problem problem_;
};

// It points into the message and the problem.
mrf_query decode(const proto::Query& message, const mrf_problem& problem);
mrf_batch decode_batch(const proto::WorkerRequest& message, const mrf_problem& problem);

void encode(const mrf_estimate& estimate, proto::Estimate& message);
void encode(const plugin::Problem& problem, const mrf_query& query, const mrf_answer& answer, proto::Result& message);
void encode(const Graph& graph, const mrf_batch& batch, const mrf_batch_answer& answer, proto::WorkerReply& message);
void encode(const Notes& notes, proto::Result& message);

}  // namespace mrf::runtime
