// All that a program is made for. Queries with one signature share a program.
#pragma once

#include <vector>

#include "core/execution/structure.h"

namespace mrf::core {

// How much use a program is to expect.
struct Workload {
  double run_count = 1;
  double seconds_per_run = 0;
  uint32_t state_count = 1;
  uint32_t batch_size = 0;  // As in mrf_problem.

  bool operator==(const Workload&) const = default;
};

// Its fields are those of an mrf_problem. An empty vector stands for none.
struct Signature {
  const Structure* structure = nullptr;
  mrf_outputs outputs = 0;
  mrf_table_promise table_promise = MRF_TABLES_VARY;
  Workload workload = {};
  uint32_t best_count = 0;
  bool wants_exact = false;
  std::vector<uint64_t> joint_starts = {};
  std::vector<uint32_t> joint_scopes = {};
  std::vector<uint32_t> maximised = {};
  std::vector<int32_t> evidence = {};

  bool operator==(const Signature&) const = default;

  struct Hash {
    size_t operator()(const Signature& signature) const;
  };

  // Promises the variables that an assignment observes, though not their states.
  void promise_variables(const int32_t* assignment);

  // It points into the signature and its structure.
  mrf_problem problem(uint64_t memory_limit) const;
};

}  // namespace mrf::core
