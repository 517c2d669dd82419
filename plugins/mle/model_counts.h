// The expected counts of a table's model with nothing observed, for tables that keep changing.
#pragma once

#include <optional>

#include "core/training/evaluator.h"

namespace mrf::mle {

// It keeps one state, so a sampler's chains go on from one call to the next.
class ModelCounts {
 public:
  // Plans for about `run_count` calls.
  ModelCounts(core::Context context, const plugin::Job& job, double run_count);

  mrf_kind kind() const { return kind_; }

  void count(const double* log_tables, double* counts);
  void transfer(core::Archive& archive) { core::transfer_chains(context_, lease(), archive); }

 private:
  const core::Lease& lease();

  core::Context context_;
  uint64_t seed_;
  std::shared_ptr<const core::Structure> structure_;
  core::Signature signature_;
  core::ProgramCache cache_;
  mrf_kind kind_;
  std::optional<core::Lease> lease_;
};

}  // namespace mrf::mle
