// A problem with weighted factors, as it is put to a backend that takes only plain tables.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "core/graph/unweighted_graph.h"
#include "mrf/plugin/inference.hpp"

namespace mrf::core {

// Most backends are only asked for an estimate. So large tables are not written out until a run needs them, and the
// backend plans without typical ones.
class UnweightedProblem {
 public:
  // Throws, naming the backend, if the tables alone are over the memory limit.
  UnweightedProblem(const mrf_problem& weighted, std::string_view backend);

  const mrf_problem& problem() const { return problem_; }

  // The backend's estimate for that problem, with the work and the memory of the tables.
  mrf_estimate estimate_from(mrf_estimate estimate) const;

  // Answers a query on the weighted graph through `run`, which knows only the other.
  void answer(const mrf_query& query, mrf_answer& answer,
              const std::function<void(const mrf_query&, mrf_answer&)>& run) const;

  // The same rows for the backend; or nothing, if they have to go one at a time.
  std::optional<mrf_batch> batch_for(mrf_batch batch) const;

 private:
  bool keeps_tables() const { return problem_.table_promise == MRF_TABLES_CONSTANT; }

  std::optional<UnweightedGraph> graph_;
  std::vector<double> log_tables_;
  mrf_problem problem_;
  double program_bytes_ = 0;
  double state_bytes_ = 0;
};

}  // namespace mrf::core
