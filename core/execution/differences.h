// Hessian products from a backend that gives only counts: (counts(tables + h v) - counts(tables - h v)) / 2h.
#pragma once

#include <functional>

#include "mrf/plugin/inference.hpp"

namespace mrf::core {

// What the backend is asked in place of a problem that has Hessian products.
mrf_problem problem_of_differences(mrf_problem problem);

// The backend's estimate for that problem, with the further runs and their arrays.
mrf_estimate estimate_of_differences(mrf_estimate estimate, const mrf_graph& graph);

// Answers all of the query through `run`, which knows nothing of Hessian products. The answer is never exact.
void answer_by_differences(const Graph& graph, mrf_kind kind, plugin::Context context, const mrf_query& query,
                           mrf_answer& answer, const std::function<void(const mrf_query&, mrf_answer&)>& run);

}  // namespace mrf::core
