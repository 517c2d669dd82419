// The answer to a query. Asking for a part that it does not have is MRF_INVALID.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mrf/model.hpp"
#include "mrf/result.h"

namespace mrf {

inline namespace detail {

// What the result of one query and that of a batch have in common.
class AnyResult {
 public:
  std::string_view backend() const { return mrf_result_backend(result_.get()); }

  std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    while (const char* warning = mrf_result_warning(result_.get(), all.size())) all.emplace_back(warning);
    return all;
  }

  std::vector<std::pair<std::string, double>> diagnostics() const {
    std::vector<std::pair<std::string, double>> all;
    double value = 0;
    while (const char* name = mrf_result_diagnostic(result_.get(), all.size(), &value)) all.emplace_back(name, value);
    return all;
  }

  const Model& model() const {
    require(model_ != nullptr, "model");
    return *model_;
  }

 protected:
  static void require(bool present, const char* part) {
    if (!present) throw Error(MRF_INVALID, std::string("the result has no ") + part);
  }

  Handle<mrf_result, mrf_result_free> result_{made<mrf_result*>(mrf_result_new)};
  std::shared_ptr<const Model> model_;
};

}  // namespace detail

class Result : public AnyResult {
 public:
  const mrf_answer& answer() const { return *mrf_result_answer(result_.get()); }
  bool has(mrf_outputs outputs) const { return (answer().outputs & outputs) == outputs; }
  mrf_quality quality() const { return answer().quality; }

  double log_z() const { return with(MRF_LOG_Z, "log Z").log_z; }

  std::span<const double> marginal(uint32_t variable) const {
    return by_state(variable, with(MRF_MARGINALS, "marginals").marginals);
  }
  double marginal(const std::string& variable, const std::string& state) const {
    const uint32_t number = model().variable(variable);
    return marginal(number)[model().state(number, state)];
  }
  std::span<const double> standard_errors(uint32_t variable) const {
    return by_state(variable, with(MRF_MARGINAL_ERRORS, "standard errors").marginal_errors);
  }

  // By entry, like the model's log-tables.
  std::span<const double> counts() const { return {with(MRF_COUNTS, "counts").counts, model().graph().entry_total()}; }
  std::span<const double> hessian_product() const {
    return {with(MRF_HESSIAN_PRODUCT, "Hessian product").hessian_product, model().graph().entry_total()};
  }

  // The last variable runs fastest.
  std::span<const double> joint(size_t index = 0) const {
    const double* joints = with(MRF_JOINTS, "joints").joints;
    require(index + 1 < joint_starts_.size(), "joint with that number");
    return {joints + joint_starts_[index], joints + joint_starts_[index + 1]};
  }

  // There are answer().best_count of them.
  std::span<const int32_t> best(size_t rank = 0) const { return row(with_best(rank).best, rank); }
  double best_log_measure(size_t rank = 0) const { return with_best(rank).best_log_measures[rank]; }
  std::string_view best_state(const std::string& variable) const {
    const uint32_t number = model().variable(variable);
    return model().state_name(number, best()[number]);
  }

  size_t sample_count() const { return has(MRF_SAMPLES) ? sample_count_ : 0; }
  std::span<const int32_t> sample(size_t index) const {
    require(index < sample_count(), "sample with that number");
    return row(answer().samples, index);
  }

 private:
  friend class Session;

  const mrf_answer& with(mrf_outputs output, const char* part) const {
    require(has(output), part);
    return answer();
  }

  const mrf_answer& with_best(size_t rank) const {
    require(rank < with(MRF_BEST, "best assignment").best_count, "assignment of that rank");
    return answer();
  }

  std::span<const double> by_state(uint32_t variable, const double* values) const {
    require(variable < model().graph().variable_count, "variable with that number");
    return model().graph().states_of(variable, values);
  }

  std::span<const int32_t> row(const int32_t* assignments, size_t index) const {
    const size_t length = model().graph().variable_count;
    return {assignments + index * length, length};
  }

  std::vector<size_t> joint_starts_;
  size_t sample_count_ = 0;
};

}  // namespace mrf
