// A run of queries that continue one another, and the state that it goes through.
#pragma once

#include <optional>
#include <utility>

#include "host/runtime/session/backend.h"

namespace mrf::runtime {

class Stream {
 public:
  // `question` has all the evidence, and no workload and no promise about the tables.
  Stream(uint64_t session_id, core::Signature question)
      : session_id_(session_id), question_(std::move(question)), structure_(question_.structure->shared_from_this()) {}

  // Whether a query asks the same session for more of it.
  bool is_continued_by(uint64_t session_id, const core::Signature& question) const {
    return session_id_ == session_id && question_ == question;
  }

  // Whether the last query's state can serve another, which it cannot if the backend or the promise has changed.
  bool holds_state_for(const std::shared_ptr<Programs>& programs, mrf_table_promise promise) const {
    return lease_ && programs_ == programs && lease_->signature().table_promise == promise;
  }

  void restart(std::shared_ptr<Programs> programs, const core::Signature& signature, const int32_t* evidence,
               Context context) {
    lease_.reset();
    if (std::exchange(has_begun_, false)) ++restarts_;
    programs_ = std::move(programs);
    lease_.emplace(programs_->cache, signature, evidence, context, core::Lease::kLasting);
  }

  const core::Lease& lease() const { return *lease_; }

  // Each fresh state gets another seed, or the stream would repeat its samples.
  uint64_t seed(uint64_t given) const { return core::restart_seed(given, restarts_); }

  bool has_begun() const { return has_begun_; }
  void note_answer() { has_begun_ = true; }

 private:
  uint64_t session_id_;
  core::Signature question_;
  std::shared_ptr<const core::Structure> structure_;
  std::shared_ptr<Programs> programs_;
  std::optional<core::Lease> lease_;
  bool has_begun_ = false;  // In the state that is leased.
  uint64_t restarts_ = 0;
};

}  // namespace mrf::runtime
