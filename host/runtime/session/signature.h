// All about a request that a program is made for. Requests with one signature share a program.
#pragma once

#include <vector>

#include "host/runtime/model/model.h"
#include "host/runtime/session/budget.h"
#include "mrf/session.h"

namespace mrf::runtime {

// How much of a request's evidence a program may rely on.
enum class EvidencePromise { kNothing, kVariables, kStates };

struct Promises {
  mrf_table_promise tables;
  EvidencePromise evidence;

  bool operator==(const Promises&) const = default;
};

class Signature {
 public:
  Signature(const mrf_request& request, Promises promises, const Graph& graph);

  Promises promises() const { return promises_; }
  bool matches(const mrf_request& request, Promises promises) const;

  // A request with these outputs, and with no evidence or tables. It points into the signature.
  mrf_request request() const;

  // It points into the signature and the model.
  mrf_problem problem(const mrf_model& model, const Budget& budget) const;

 private:
  int32_t promised(int32_t state) const;

  mrf_outputs outputs_;
  uint32_t best_count_;
  Promises promises_;
  std::vector<uint64_t> joint_starts_;
  std::vector<uint32_t> joint_scopes_;
  std::vector<uint32_t> maximised_;
  std::vector<int32_t> evidence_;
};

}  // namespace mrf::runtime
