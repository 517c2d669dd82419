// The same query on many rows. session.h has the details of each field.
#pragma once

#include "mrf/job.hpp"
#include "mrf/result.hpp"
#include "mrf/session.h"

namespace mrf {

// Soft evidence: a value for each state of the variable. In a batch it may have them for each row in turn.
struct Likelihood {
  uint32_t variable = 0;
  std::vector<double> values = {};
};

// An empty array means none, or the model's own tables.
struct BatchRequest {
  mrf_outputs outputs = 0;
  uint64_t row_count = 0;                   // 0: as many as the evidence has.
  std::span<const int32_t> evidence = {};   // Assignments end to end.
  std::span<const double> log_tables = {};  // One set, or one for each row.
  std::vector<Likelihood> likelihoods = {};
  std::vector<uint32_t> queried = {};
  std::vector<uint32_t> maximised = {};
  std::span<const double> weights = {};
  uint64_t seed = 0;
  bool allows_impossible = false;
  Monitor monitor = {};
};

// Asking for a part that it does not have is MRF_INVALID.
class BatchResult : public AnyResult {
 public:
  const mrf_batch_answer& answer() const { return *mrf_result_batch_answer(result_.get()); }
  bool has(mrf_outputs outputs) const { return (answer().outputs & outputs) == outputs; }
  mrf_quality quality() const { return answer().quality; }

  size_t row_count() const { return answer().outputs != 0 ? row_count_ : 0; }
  bool is_possible(size_t row) const { return with(0, "row", row).statuses[row] == MRF_OK; }

  double log_z(size_t row) const { return with(MRF_LOG_Z, "log Z", row).log_z[row]; }

  std::span<const double> marginal(size_t row, uint32_t variable) const {
    const double* marginals = with(MRF_MARGINALS, "marginals", row).marginals + row * marginal_total_;
    return {marginals + marginal_start(variable), model().graph().cardinalities[variable]};
  }

  double marginal(size_t row, const std::string& variable, const std::string& state) const {
    const uint32_t number = model().variable(variable);
    return marginal(row, number)[model().state(number, state)];
  }

  // How many marginals a row has in answer().marginals, and where a variable's begin among them.
  size_t marginal_total() const { return marginal_total_; }
  size_t marginal_start(uint32_t variable) const {
    require(variable < marginal_starts_.size() && marginal_starts_[variable] != kNotQueried,
            "marginal of that variable");
    return marginal_starts_[variable];
  }

  // By entry. The first is for a request without weights, and the second for one with them.
  std::span<const double> counts(size_t row) const {
    require(!is_summed_, "counts for each row");
    const size_t length = model().graph().entry_total();
    return {with(MRF_COUNTS, "counts", row).counts + row * length, length};
  }

  std::span<const double> summed_counts() const {
    require(is_summed_ && has(MRF_COUNTS), "summed counts");
    return {answer().counts, model().graph().entry_total()};
  }

  std::span<const int32_t> best(size_t row) const {
    const size_t length = model().graph().variable_count;
    return {with(MRF_BEST, "best assignment", row).best + row * length, length};
  }

  double best_log_measure(size_t row) const { return with(MRF_BEST, "best assignment", row).best_log_measures[row]; }

 private:
  friend class Session;

  static constexpr size_t kNotQueried = SIZE_MAX;

  const mrf_batch_answer& with(mrf_outputs output, const char* part, size_t row) const {
    require(has(output), part);
    require(row < row_count(), "row with that number");
    return answer();
  }

  void describe(const BatchRequest& request, size_t row_count) {
    const Graph graph = model().graph();
    row_count_ = row_count;
    is_summed_ = !request.weights.empty();
    marginal_starts_.assign(graph.state_starts, graph.state_starts + graph.variable_count);
    marginal_total_ = graph.state_total();
    if (request.queried.empty() || !has(MRF_MARGINALS)) return;
    marginal_starts_.assign(graph.variable_count, kNotQueried);
    marginal_total_ = 0;
    for (const uint32_t variable : request.queried) {
      marginal_starts_[variable] = marginal_total_;
      marginal_total_ += graph.cardinalities[variable];
    }
  }

  size_t row_count_ = 0;
  bool is_summed_ = false;
  std::vector<size_t> marginal_starts_;
  size_t marginal_total_ = 0;
};

inline namespace detail {

// Null for no values.
template <class Array>
auto c_values(const Array& values, size_t length, const char* name) -> decltype(values.data()) {
  if (values.empty()) return nullptr;
  if (values.size() == length) return values.data();
  throw Error(MRF_INVALID, std::string(name) + " has " + std::to_string(values.size()) +
                               " values and the model needs " + std::to_string(length));
}

// They point into the given ones.
inline std::vector<mrf_likelihood> c_likelihoods(const std::vector<Likelihood>& given, const Model& model,
                                                 size_t row_count) {
  std::vector<mrf_likelihood> all;
  for (const auto& [variable, values] : given) {
    const Graph graph = model.graph();
    const size_t states = variable < graph.variable_count ? graph.cardinalities[variable] : values.size();
    if (values.size() != states && values.size() != states * row_count) {
      throw Error(MRF_INVALID, "the likelihood of \"" + std::string(model.variable_name(variable)) + "\" has " +
                                   std::to_string(values.size()) + " values, and it has " + std::to_string(states) +
                                   " states");
    }
    all.push_back({variable, values.size() != states ? 1 : 0, values.data()});
  }
  return all;
}

// A BatchRequest as the C API takes it. It points into it.
class CBatchRequest {
 public:
  CBatchRequest(const BatchRequest& request, const Model& model) : monitor_(c_monitor(request.monitor)) {
    const Graph graph = model.graph();
    const size_t rows = request.row_count > 0 || graph.variable_count == 0
                            ? request.row_count
                            : request.evidence.size() / graph.variable_count;
    const bool by_row = request.log_tables.size() > graph.entry_total();
    likelihoods_ = c_likelihoods(request.likelihoods, model, rows);
    request_.outputs = request.outputs;
    request_.row_count = rows;
    request_.evidence = c_values(request.evidence, rows * graph.variable_count, "evidence");
    request_.log_tables = c_values(request.log_tables, (by_row ? rows : 1) * graph.entry_total(), "log_tables");
    request_.tables_by_row = by_row ? 1 : 0;
    request_.likelihoods = likelihoods_.data();
    request_.likelihood_count = likelihoods_.size();
    request_.queried = request.queried.data();
    request_.queried_count = request.queried.size();
    request_.maximised = request.maximised.data();
    request_.maximised_count = request.maximised.size();
    request_.weights = c_values(request.weights, rows, "weights");
    request_.seed = request.seed;
    request_.allows_impossible = request.allows_impossible ? 1 : 0;
    request_.monitor = &monitor_;
  }
  CBatchRequest(const CBatchRequest&) = delete;

  const mrf_batch_request* get() const { return &request_; }

 private:
  mrf_monitor monitor_;
  std::vector<mrf_likelihood> likelihoods_;
  mrf_batch_request request_ = sized<mrf_batch_request>();
};

}  // namespace detail
}  // namespace mrf
