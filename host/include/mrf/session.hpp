// Queries on one model. session.h has the details of each call and field.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "mrf/batch.hpp"
#include "mrf/job.hpp"
#include "mrf/result.hpp"
#include "mrf/session.h"

namespace mrf {

// An empty array means none, or the model's own tables. Listing joints, a sample count or a direction asks for
// that output too.
struct Request {
  mrf_outputs outputs = 0;
  Assignment evidence = {};
  std::span<const double> log_tables = {};
  std::vector<std::vector<uint32_t>> joints = {};
  uint32_t best_count = 1;
  std::vector<uint32_t> maximised = {};
  uint64_t sample_count = 0;
  uint64_t seed = 0;
  Assignment start = {};
  bool continues = false;
  Monitor monitor = {};
  std::vector<Likelihood> likelihoods = {};
  std::span<const double> direction = {};
};

// Any number of threads may use one at once.
class Session {
 public:
  // Takes ownership.
  explicit Session(mrf_session* session)
      : session_(session), model_(std::make_shared<Model>(Model::copy_of(mrf_session_model(session)))) {}

  mrf_session* get() const { return session_.get(); }
  const Model& model() const { return *model_; }

  // Changes the backend, and its budget too.
  void use(const BackendOptions& options, const Monitor& monitor = {}) {
    const mrf_monitor watching = c_monitor(monitor);
    check(mrf_session_use(get(), CBackendOptions(options).get(), &watching));
  }

  // Keeps the budget, and an isolated session stays so.
  void use(const Text auto& backend, const std::vector<Setting>& settings = {}) {
    BackendOptions options = budget();
    options.name = backend;
    options.settings = settings;
    use(options);
  }

  BackendOptions budget() const {
    auto given = sized<mrf_backend_options>();
    check(mrf_session_budget(get(), &given));
    return {"auto", {}, given.memory_limit, given.time_limit, given.run_count, given.isolate != 0};
  }

  // All marginals, and log Z where the backend has it free.
  Result infer(const Evidence& evidence = {}) const { return run({.evidence = model().observe(evidence)}); }

  double log_z(const Evidence& evidence = {}) const {
    return run({.outputs = MRF_LOG_Z, .evidence = model().observe(evidence)}).log_z();
  }

  Result joint(const Names& variables, const Evidence& evidence = {}) const {
    return run({.evidence = model().observe(evidence), .joints = {model().variables(variables)}});
  }

  // The best assignment; or, with variables to maximise, theirs when the rest are summed out.
  Result best(const Evidence& evidence = {}, const Names& maximised = {}) const {
    return run({.outputs = MRF_BEST, .evidence = model().observe(evidence), .maximised = model().variables(maximised)});
  }

  Result sample(uint64_t count, const Evidence& evidence = {}, uint64_t seed = 0) const {
    return run({.outputs = MRF_SAMPLES, .evidence = model().observe(evidence), .sample_count = count, .seed = seed});
  }

  Result run(const Request& request) const {
    Result result;
    run(request, result);
    return result;
  }

  // Reuses the result's memory.
  void run(const Request& request, Result& result) const {
    const Graph graph = model().graph();
    check(mrf_session_run(get(), CRequest(request, model()).get(), result.result_.get()));
    if (result.model_ != model_) result.model_ = model_;
    result.sample_count_ = request.sample_count;
    result.joint_starts_.assign(1, 0);
    for (const auto& scope : request.joints) {
      result.joint_starts_.push_back(result.joint_starts_.back() + graph.table_size(scope));
    }
  }

  BatchResult infer_many(const BatchRequest& request) const {
    BatchResult result;
    infer_many(request, result);
    return result;
  }

  // Reuses the result's memory.
  void infer_many(const BatchRequest& request, BatchResult& result) const {
    const CBatchRequest asked(request, model());
    check(mrf_session_infer_many(get(), asked.get(), result.result_.get()));
    if (result.model_ != model_) result.model_ = model_;
    result.describe(request, asked.get()->row_count);
  }

  mrf_estimate estimate(const Request& request = {}) const {
    auto cost = sized<mrf_estimate>();
    check(mrf_session_estimate(get(), CRequest(request, model()).get(), &cost));
    return cost;
  }

  uint64_t worker_bytes() const { return mrf_session_worker_bytes(get()); }

 private:
  // A Request as the C API takes it. It points into it.
  class CRequest {
   public:
    CRequest(const Request& request, const Model& model)
        : monitor_(c_monitor(request.monitor)), likelihoods_(c_likelihoods(request.likelihoods, model, 1)) {
      const Graph graph = model.graph();
      for (const auto& scope : request.joints) {
        if (joint_starts_.empty()) joint_starts_.push_back(0);
        joint_scopes_.insert(joint_scopes_.end(), scope.begin(), scope.end());
        joint_starts_.push_back(joint_scopes_.size());
      }
      request_.outputs = request.outputs | (request.joints.empty() ? 0 : MRF_JOINTS) |
                         (request.sample_count > 0 ? MRF_SAMPLES : 0) |
                         (request.direction.empty() ? 0 : MRF_HESSIAN_PRODUCT);
      request_.evidence = c_values(request.evidence, graph.variable_count, "evidence");
      request_.log_tables = c_values(request.log_tables, graph.entry_total(), "log_tables");
      request_.joint_count = request.joints.size();
      request_.joint_starts = joint_starts_.data();
      request_.joint_scopes = joint_scopes_.data();
      request_.best_count = request.best_count;
      request_.maximised_count = request.maximised.size();
      request_.maximised = request.maximised.data();
      request_.sample_count = request.sample_count;
      request_.seed = request.seed;
      request_.start = c_values(request.start, graph.variable_count, "start");
      request_.continues = request.continues ? 1 : 0;
      request_.monitor = &monitor_;
      request_.likelihoods = likelihoods_.data();
      request_.likelihood_count = likelihoods_.size();
      request_.direction = c_values(request.direction, graph.entry_total(), "direction");
    }
    CRequest(const CRequest&) = delete;

    const mrf_request* get() const { return &request_; }

   private:
    mrf_monitor monitor_;
    std::vector<mrf_likelihood> likelihoods_;
    std::vector<uint64_t> joint_starts_;
    std::vector<uint32_t> joint_scopes_;
    mrf_request request_ = sized<mrf_request>();
  };

  Handle<mrf_session, mrf_session_free> session_;
  std::shared_ptr<const Model> model_;
};

}  // namespace mrf
