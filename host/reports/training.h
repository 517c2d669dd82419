// How a training run went, and how well a model explains rows. A figure that is not known is left out.
#pragma once

#include "host/reports/writer.h"
#include "mrf/fit.hpp"

namespace mrf::reports {

// `options` are those that it was trained with, and their `l2` is set.
void write_training_report(const TrainingReport& report, const TrainingOptions& options, Warnings warnings,
                           Writer& out);

// The same, with what only `fit` reports. `row_count` is before any were merged.
void write_fit_report(const Fitted& fitted, uint64_t row_count, const TrainingOptions& options, Warnings warnings,
                      Writer& out);

// The rows as the user gave them.
struct ScoredRows {
  uint64_t count = 0;
  bool pseudo = false;
  bool lists_each = false;
  std::span<const uint64_t> merged_into = {};  // Where each is among the scores. Empty: at its own place.
  bool measure = false;

  double score(const Scores& scores, size_t row) const {
    return scores.row_scores[merged_into.empty() ? row : merged_into[row]];
  }
};

// From 1 for the highest score. Equal scores share the better rank.
std::vector<uint64_t> ranks_of(const Scores& scores, const ScoredRows& rows);

void write_scores(const Scores& scores, const ScoredRows& rows, Warnings warnings, Writer& out);

}  // namespace mrf::reports
