// What is asked about a case, and what comes back.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/random.h"
#include "mrf/plugin/inference.h"

namespace mrf::conformance {

struct Question {
  mrf_outputs outputs = MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS;
  std::vector<std::vector<uint32_t>> joints = {};
  std::vector<uint32_t> maximised = {};
  uint32_t best_count = 1;
  uint64_t sample_count = 0;
  uint64_t seed = 0;
  std::vector<int32_t> start = {};
  bool continues = false;

  std::map<std::string, double> options = {};  // A flag or a choice by its number.
  uint32_t threads = 1;
  uint64_t memory_limit = uint64_t{1} << 30;
  double time_limit = 60;
  double run_count = 1;
  mrf_table_promise table_promise = MRF_TABLES_VARY;
  std::vector<int32_t> promised_evidence = {};
  uint64_t batch_size = 0;
  bool longer_structs = false;  // As a newer host's are.

  // For a Hessian product. It follows from the seed, so that it fits a case that has been shrunk.
  std::vector<double> direction(size_t entry_total) const {
    core::Random random(seed);
    std::vector<double> values(entry_total);
    for (double& value : values) value = 2 * random.uniform() - 1;
    return values;
  }
};

struct Reply {
  mrf_answer answer = {};  // For its numbers; the arrays are below.
  std::vector<double> marginals = {};
  std::vector<double> marginal_errors = {};
  std::vector<double> counts = {};
  std::vector<double> joints = {};
  std::vector<int32_t> best = {};
  std::vector<double> best_log_measures = {};
  std::vector<int32_t> samples = {};
  std::vector<double> hessian_product = {};
};

// What each array holds before a run, so that an output left unwritten shows.
inline constexpr int32_t kUnwritten = -77;

}  // namespace mrf::conformance
