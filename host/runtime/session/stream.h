// A run of requests that continue one another, and the state that it goes through.
#pragma once

#include <memory>
#include <optional>

#include "host/runtime/session/program_cache.h"

namespace mrf::runtime {

class Stream {
 public:
  Stream(const mrf_request& request, const Graph& graph, const ProgramCache& programs)
      : lineage_(programs.lineage()), signature_(request, same_evidence(request), graph) {}

  // Whether the request asks the same session for more of it.
  bool is_continued_by(const mrf_request& request, const ProgramCache& programs) const {
    return lineage_ == programs.lineage() && signature_.matches(request, same_evidence(request));
  }

  // The state of the last request; or a fresh one, if the backend has changed or the tables break its promises.
  const ProgramCache::Lease& lease_for(const mrf_request& request, std::shared_ptr<ProgramCache> programs,
                                       Context context) {
    if (lease_ && programs_ == programs && lease_->serves(request)) return *lease_;
    lease_.reset();
    if (std::exchange(has_begun_, false)) ++restarts_;
    programs_ = std::move(programs);
    return lease_.emplace(*programs_, request, context);
  }

  // Each fresh state gets another seed, or the stream would repeat its samples.
  uint64_t seed(uint64_t given) const { return restart_seed(given, restarts_); }

  bool has_begun() const { return has_begun_; }
  void note_answer() { has_begun_ = true; }

 private:
  static Promises same_evidence(const mrf_request& request) {
    return {MRF_TABLES_VARY, request.evidence != nullptr ? EvidencePromise::kStates : EvidencePromise::kNothing};
  }

  uint64_t lineage_;
  Signature signature_;
  std::shared_ptr<ProgramCache> programs_;
  std::optional<ProgramCache::Lease> lease_;
  bool has_begun_ = false;  // In the state that is leased.
  uint64_t restarts_ = 0;
};

}  // namespace mrf::runtime
