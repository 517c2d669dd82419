// The one function that carries every framework: from log-tables and evidence to log Z and its gradient.
// It keeps to C++17 and the C API, since Stan programs compile it too. It is no part of the promised API.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "mrf/library.hpp"
#include "mrf/mrf.h"

namespace mrfkit {

// Cheap to make, and for one thread at a time. Log-tables and counts are by entry, and evidence is an assignment.
class LogPartition {
 public:
  LogPartition(mrf_session* session, bool allow_approximate, const mrf_monitor* monitor = nullptr)
      : session_(session),
        graph_(*mrf_model_graph(mrf_session_model(session))),
        allow_approximate_(allow_approximate),
        monitor_(monitor),
        result_(mrf::made<mrf_result*>(mrf_result_new)) {}

  size_t variable_count() const { return graph_.variable_count; }
  size_t entry_total() const { return graph_.table_starts[graph_.table_count]; }

  // Refuses an approximate backend before it has spent its time. Every answer is checked as well.
  void check_backend(const int32_t* evidence) const {
    if (allow_approximate_) return;
    const mrf_request request = request_for(MRF_LOG_Z | MRF_COUNTS, nullptr, evidence);
    auto estimate = mrf::sized<mrf_estimate>();
    if (is_possible(mrf_session_estimate(session_, &request, &estimate)) && estimate.kind != MRF_KIND_EXACT) refuse();
  }

  // Returns log Z, and fills `counts` with its gradient unless that is null. Impossible evidence gives -inf and zeros.
  template <class Real>
  double evaluate(const double* log_tables, const int32_t* evidence, Real* counts) {
    if (counts != nullptr) std::fill_n(counts, entry_total(), Real{0});
    if (const double log_measure = complete_log_measure(log_tables, evidence); std::isfinite(log_measure)) {
      if (counts != nullptr) for_each_entry(evidence, [&](size_t entry) { ++counts[entry]; });
      return log_measure;
    }
    const mrf_request request = request_for(MRF_LOG_Z | (counts != nullptr ? MRF_COUNTS : 0), log_tables, evidence);
    if (!is_possible(mrf_session_run(session_, &request, result_.get()))) return -HUGE_VAL;
    const mrf_answer& answer = accepted_answer();
    if (counts != nullptr) std::copy_n(answer.counts, entry_total(), counts);
    return answer.log_z;
  }

  // Fills `count` assignments that agree with the evidence, which must be possible.
  void draw(const double* log_tables, const int32_t* evidence, uint64_t seed, size_t count, int32_t* samples) {
    if (count == 0) return;
    mrf_request request = request_for(MRF_SAMPLES, log_tables, evidence);
    request.sample_count = count;
    request.seed = seed;
    mrf::check(mrf_session_run(session_, &request, result_.get()));
    std::copy_n(accepted_answer().samples, count * variable_count(), samples);
  }

  // Whether a failure is owed to the log-tables, so that a sampler can go on from another point.
  bool has_strayed(const mrf::Error& error, const double* log_tables) const {
    const auto is_valid = [](double value) {
      return std::abs(value) <= double{MRF_MAX_LOG_VALUE} || value == -HUGE_VAL;
    };
    return error.status() == MRF_IMPOSSIBLE ||
           (error.status() == MRF_INVALID && !std::all_of(log_tables, log_tables + entry_total(), is_valid));
  }

 private:
  mrf_request request_for(mrf_outputs outputs, const double* log_tables, const int32_t* evidence) const {
    auto request = mrf::sized<mrf_request>();
    request.outputs = outputs;
    request.log_tables = log_tables;
    request.evidence = evidence;
    request.monitor = monitor_;
    return request;
  }

  static bool is_possible(mrf_status status) {
    if (status != MRF_IMPOSSIBLE) mrf::check(status);
    return status == MRF_OK;
  }

  const mrf_answer& accepted_answer() const {
    const mrf_answer& answer = *mrf_result_answer(result_.get());
    if (answer.quality != MRF_EXACT && !allow_approximate_) refuse();
    return answer;
  }

  [[noreturn]] static void refuse() {
    throw mrf::Error(MRF_UNSUPPORTED,
                     "the backend for this network is approximate, which would bias the posterior; name an exact "
                     "backend, or insist with allow_approximate");
  }

  // A row of data with nothing missing needs no backend. Any other gives NaN.
  double complete_log_measure(const double* log_tables, const int32_t* evidence) const {
    for (size_t variable = 0; variable < variable_count(); ++variable) {
      if (static_cast<uint32_t>(evidence[variable]) >= graph_.cardinalities[variable]) return NAN;
    }
    double sum = 0;
    for_each_entry(evidence, [&](size_t entry) { sum += log_tables[entry]; });
    return sum;
  }

  template <class Visit>
  void for_each_entry(const int32_t* assignment, const Visit& visit) const {
    for (uint32_t factor = 0; factor < graph_.factor_count; ++factor) {
      size_t entry = 0;
      for (uint64_t i = graph_.scope_starts[factor]; i < graph_.scope_starts[factor + 1]; ++i) {
        entry = entry * graph_.cardinalities[graph_.scopes[i]] + assignment[graph_.scopes[i]];
      }
      visit(graph_.table_starts[graph_.factor_tables[factor]] + entry);
    }
  }

  mrf_session* session_;
  const mrf_graph& graph_;
  bool allow_approximate_;
  const mrf_monitor* monitor_;
  mrf::Handle<mrf_result, mrf_result_free> result_;
};

}  // namespace mrfkit
