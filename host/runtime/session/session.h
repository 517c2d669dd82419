// A query's way through the host: find the signature of its program, lease a state, and run it.
#pragma once

#include "core/fork_safe_mutex.h"
#include "host/runtime/model/model.h"
#include "host/runtime/session/live_backend.h"
#include "host/runtime/session/result.h"
#include "host/runtime/session/soft_evidence.h"

namespace mrf::runtime {

// Its requests have been checked.
class Session {
 public:
  Session(std::shared_ptr<Host> host, const mrf_model& model, const mrf_backend_options& options);

  const mrf_model& model() const { return model_; }
  LiveBackend& backend() const { return *backend_; }

  void run(const mrf_request& request, mrf_result& result) const;
  void infer_many(const mrf_batch_request& request, mrf_result& result) const;
  mrf_estimate estimate(const mrf_request& request) const;

 private:
  std::shared_ptr<const core::Structure> structure_with(Likelihoods likelihoods) const;
  mrf_table_promise table_promise(const double* log_tables, size_t sets, Likelihoods likelihoods) const;
  void continue_stream(const std::shared_ptr<Programs>& programs, core::Signature signature, mrf_query query,
                       Context context, mrf_result& result) const;

  static inline std::atomic<uint64_t> last_id_ = 0;

  uint64_t id_ = ++last_id_;
  mrf_model model_;
  std::shared_ptr<const core::Structure> structure_;
  std::shared_ptr<LiveBackend> backend_;

  mutable core::StructureIndex<std::vector<uint32_t>> with_likelihoods_;  // By their variables.
  mutable core::ForkSafeMutex mutex_;
};

}  // namespace mrf::runtime
