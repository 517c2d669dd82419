// The one function that carries every framework: from log-tables and evidence to log Z and its gradient.
// It keeps to C++17 and the C API, since Stan programs compile it too. It is no part of the promised API.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "mrf/library.hpp"
#include "mrf/mrf.h"
#include "mrfkit/penalties.hpp"

namespace mrfkit {

// Assignments end to end, under one set of log-tables or under one each.
struct Rows {
  size_t count;
  const int32_t* evidence;
  const double* log_tables;
  bool tables_by_row = false;
  const double* weights = nullptr;  // With these, the counts are summed over the rows.
};

inline bool is_owed_to(const mrf::Error& error, const double* log_values, size_t count) {
  const auto is_valid = [](double value) { return value <= double{MRF_MAX_LOG_VALUE}; };
  return error.status() == MRF_IMPOSSIBLE ||
         (error.status() == MRF_INVALID && !std::all_of(log_values, log_values + count, is_valid));
}

// Cheap to make, and for one thread at a time. Log-tables and counts are by entry, and evidence is an assignment.
// A log-value may be as low as a double goes, unless the factors have weights.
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

  // Calls take(row, its log Z, its counts) for each row. The counts are null if they are not wanted, or are summed.
  // Impossible evidence gives -inf and zeros.
  template <class Take>
  void evaluate(const Rows& rows, bool wants_counts, const Take& take) {
    const mrf_outputs outputs = MRF_LOG_Z | (wants_counts ? MRF_COUNTS : 0);
    sums_.assign(wants_counts && rows.weights != nullptr ? entry_total() : 0, 0.0);
    const size_t set_count = rows.tables_by_row ? rows.count : 1;
    if (!may_have_penalties(rows.log_tables, set_count)) return evaluate_rows(rows, outputs, take);

    std::vector<Penalties> sets;
    adjusted_.resize(set_count * entry_total());
    for (size_t first = 0; first < adjusted_.size(); first += entry_total()) {
      sets.emplace_back(graph_, rows.log_tables + first).write(&adjusted_[first]);
    }
    Rows with_zeros = rows;
    with_zeros.log_tables = adjusted_.data();
    std::vector<size_t> doubtful;
    evaluate_rows(with_zeros, outputs, [&](size_t row, double log_z, const double* counts) {
      const Penalties& penalties = sets[rows.tables_by_row ? row : 0];
      penalties.suffice_for(log_z) ? take(row, penalties.log_z(log_z, counts), counts) : doubtful.push_back(row);
    });
    if (!doubtful.empty() && !sums_.empty()) sum_without(doubtful, with_zeros);
    for (const size_t row : doubtful) {
      const double log_z = evaluate_with_more(sets[rows.tables_by_row ? row : 0], row_of(rows, row));
      take(row, log_z, wants_counts && rows.weights == nullptr ? counts_.data() : nullptr);
    }
  }

  // After `evaluate` with weights.
  const std::vector<double>& summed_counts() const { return sums_; }

  // The Hessian of log Z times the direction, valid until the next call. It is null, and stands for zeros, if the
  // evidence is impossible or leaves nothing to sum.
  const double* hessian_product(const double* log_tables, const int32_t* evidence, const double* direction) {
    if (std::count(evidence, evidence + variable_count(), MRF_UNOBSERVED) == 0) return nullptr;
    mrf_request request = request_for(MRF_HESSIAN_PRODUCT, log_tables, evidence);
    request.direction = direction;
    if (!is_possible(run(request))) return nullptr;
    return (has_exact_counts() ? *mrf_result_answer(result_.get()) : accepted_answer()).hessian_product;
  }

  // Fills `count` assignments that agree with the evidence, which must be possible.
  void draw(const double* log_tables, const int32_t* evidence, uint64_t seed, size_t count, int32_t* samples) {
    if (count == 0) return;
    mrf_request request = request_for(MRF_SAMPLES, log_tables, evidence);
    request.sample_count = count;
    request.seed = seed;
    mrf::check(run(request));
    std::copy_n(accepted_answer().samples, count * variable_count(), samples);
  }

  // Writes the `count` best assignments, or as many as are possible.
  void find_best(const double* log_tables, const int32_t* evidence, size_t count, int32_t* best) {
    mrf_request request = request_for(MRF_BEST, log_tables, evidence);
    request.best_count = static_cast<uint32_t>(count);
    if (!is_possible(run(request))) return;
    const mrf_answer& answer = accepted_answer();
    std::copy_n(answer.best, answer.best_count * variable_count(), best);
  }

  // Whether a failure is owed to the log-tables, so that a sampler can go on from another point.
  bool has_strayed(const mrf::Error& error, const double* log_tables, size_t set_count = 1) const {
    return is_owed_to(error, log_tables, set_count * entry_total());
  }

 private:
  // Fewer rows would leave most of a backend's vector lanes idle.
  static constexpr size_t kLeastBatch = 4;

  // What a penalty costs would differ with each factor's weight.
  bool may_have_penalties(const double* log_tables, size_t set_count) const {
    return graph_.factor_weights == nullptr && Penalties::may_be_in(log_tables, set_count * entry_total());
  }

  Rows row_of(const Rows& rows, size_t row) const {
    return {1, rows.evidence + row * variable_count(), rows.log_tables + (rows.tables_by_row ? row * entry_total() : 0),
            false, rows.weights != nullptr ? rows.weights + row : nullptr};
  }

  template <class Take>
  void evaluate_rows(const Rows& rows, mrf_outputs outputs, const Take& take) {
    if (rows.count >= kLeastBatch) return evaluate_batch(rows, outputs, take);
    for (size_t row = 0; row < rows.count; ++row) {
      const Rows one = row_of(rows, row);
      const auto take_one = [&](size_t /*first*/, double log_z, const double* counts) { take(row, log_z, counts); };
      // Only a batch spares a complete row the backend.
      const bool is_complete = std::count(one.evidence, one.evidence + variable_count(), MRF_UNOBSERVED) == 0;
      is_complete ? evaluate_batch(one, outputs, take_one) : evaluate_alone(one, outputs, take_one);
    }
  }

  void sum_without(const std::vector<size_t>& left_out, Rows rows) {
    std::vector<double> weights(rows.weights, rows.weights + rows.count);
    for (const size_t row : left_out) weights[row] = 0;
    rows.weights = weights.data();
    std::fill(sums_.begin(), sums_.end(), 0.0);
    evaluate_rows(rows, MRF_LOG_Z | MRF_COUNTS, [](size_t /*row*/, double /*log_z*/, const double* /*counts*/) {});
  }

  // Keeps more penalties until they suffice for the row. Returns its log Z, and leaves its counts in `counts_`.
  double evaluate_with_more(Penalties penalties, const Rows& row) {
    double found = 0;
    do {
      penalties.keep_more();
      penalties.write(adjusted_.data());
      evaluate_rows({1, row.evidence, adjusted_.data()}, MRF_LOG_Z | MRF_COUNTS,
                    [&](size_t /*row*/, double log_z, const double* counts) {
                      found = log_z;
                      counts_.assign(counts, counts + entry_total());
                    });
    } while (!penalties.suffice_for(found));
    for (size_t entry = 0; entry < sums_.size(); ++entry) sums_[entry] += *row.weights * counts_[entry];
    return penalties.log_z(found, counts_.data());
  }

  // For outputs that do not change when a table is shifted.
  mrf_status run(mrf_request request) {
    if (!may_have_penalties(request.log_tables, 1)) {
      return mrf_session_run(session_, &request, result_.get());
    }
    const bool maximises = request.outputs == MRF_BEST;
    Penalties penalties(graph_, request.log_tables);
    adjusted_.resize(entry_total());
    request.log_tables = adjusted_.data();
    request.outputs |= maximises ? 0 : MRF_LOG_Z;
    for (;; penalties.keep_more()) {
      penalties.write(adjusted_.data());
      const mrf_status status = mrf_session_run(session_, &request, result_.get());
      double found = -HUGE_VAL;
      if (is_possible(status)) {
        const mrf_answer& answer = *mrf_result_answer(result_.get());
        if (!maximises) found = answer.log_z;
        if (maximises && answer.best_count == request.best_count)
          found = answer.best_log_measures[answer.best_count - 1];
      }
      if (penalties.suffice_for(found)) return status;
    }
  }

  template <class Take>
  void evaluate_batch(const Rows& rows, mrf_outputs outputs, const Take& take) {
    auto request = mrf::sized<mrf_batch_request>();
    request.outputs = outputs;
    request.row_count = rows.count;
    request.evidence = rows.evidence;
    request.log_tables = rows.log_tables;
    request.tables_by_row = rows.tables_by_row ? 1 : 0;
    request.weights = rows.weights;
    request.allows_impossible = 1;
    request.monitor = monitor_;
    mrf::check(mrf_session_infer_many(session_, &request, result_.get()));
    const mrf_batch_answer& answer = *mrf_result_batch_answer(result_.get());
    accept(answer.quality);
    const bool by_row = (outputs & MRF_COUNTS) != 0 && rows.weights == nullptr;
    for (size_t row = 0; row < rows.count; ++row) {
      take(row, answer.log_z[row], by_row ? answer.counts + row * entry_total() : nullptr);
    }
    for (size_t entry = 0; !by_row && entry < sums_.size(); ++entry) sums_[entry] += answer.counts[entry];
  }

  template <class Take>
  void evaluate_alone(const Rows& row, mrf_outputs outputs, const Take& take) {
    const bool by_row = (outputs & MRF_COUNTS) != 0 && row.weights == nullptr;
    const mrf_request request = request_for(outputs, row.log_tables, row.evidence);
    if (!is_possible(mrf_session_run(session_, &request, result_.get()))) {
      return take(0, -HUGE_VAL, by_row ? std::vector<double>(entry_total()).data() : nullptr);
    }
    const mrf_answer& answer = accepted_answer();
    take(0, answer.log_z, by_row ? answer.counts : nullptr);
    for (size_t entry = 0; !by_row && entry < sums_.size(); ++entry)
      sums_[entry] += *row.weights * answer.counts[entry];
  }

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
    accept(answer.quality);
    return answer;
  }

  // Then differences of them are good to about ten digits, and bias nothing.
  bool has_exact_counts() const {
    double value = 0;
    for (uint32_t index = 0; const char* name = mrf_result_diagnostic(result_.get(), index, &value); ++index) {
      if (std::string_view(name) == "counts_are_exact") return value != 0;
    }
    return false;
  }

  void accept(mrf_quality quality) const {
    if (quality != MRF_EXACT && !allow_approximate_) refuse();
  }

  [[noreturn]] static void refuse() {
    throw mrf::Error(MRF_UNSUPPORTED,
                     "the backend for this network is approximate, which would bias the posterior; name an exact "
                     "backend, or insist with allow_approximate");
  }

  mrf_session* session_;
  const mrf_graph& graph_;
  bool allow_approximate_;
  const mrf_monitor* monitor_;
  mrf::Handle<mrf_result, mrf_result_free> result_;
  std::vector<double> sums_;
  std::vector<double> adjusted_;  // The log-tables, as their penalties leave them.
  std::vector<double> counts_;
};

}  // namespace mrfkit
