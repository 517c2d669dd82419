// The graph that mrf_fit chooses, where its options have a selection.
#pragma once

#include "core/selection/selection.h"
#include "host/learning/merged_rows.h"
#include "host/learning/train.h"

namespace mrf::runtime {

// It points to the run and the rows.
class GraphChoice {
 public:
  GraphChoice(const TrainingRun& run, const Model& variables, const MergedRows& rows,
              const mrf_selection_options& options);

  std::span<const core::Edge> edges() const { return selection_.edges; }

  // The bootstrap comes now, after the fit, so that stopping it loses nothing else.
  void add_to(OwnedReport& report) const;

 private:
  const TrainingRun& run_;
  const MergedRows& rows_;
  uint32_t resample_count_;
  core::Criterion criterion_;
  core::Columns columns_;
  core::Selection selection_;
};

}  // namespace mrf::runtime
