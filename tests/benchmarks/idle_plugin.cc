// A backend that does no work, so that all the time of a query to it is the host's. Its answer means nothing.
#include <string_view>

#include "mrf/plugin.hpp"

namespace {

class Idle {
 public:
  struct State {};

  Idle(const mrf::plugin::Problem& problem, mrf::plugin::Context /*context*/) : graph_(problem.graph) {
    problem.require_outputs_within(MRF_MARGINALS);
  }

  mrf_estimate estimate() const { return {.size = sizeof(mrf_estimate), .kind = MRF_KIND_EXACT}; }
  State new_state(mrf::plugin::Context /*context*/) const { return {}; }

  void run(mrf::plugin::Context /*context*/, State& /*state*/, const mrf_query& query, mrf_answer& answer) const {
    for (size_t variable = 0; variable < graph_.variable_count; ++variable) {
      answer.marginals[2 * variable + 1] = query.evidence[variable] == 1 ? 1 : 0;
      answer.marginals[2 * variable] = 1 - answer.marginals[2 * variable + 1];
    }
    answer.outputs = query.outputs;
    answer.quality = MRF_EXACT;
  }

 private:
  mrf::Graph graph_;
};

constexpr mrf_inference kInference = mrf::plugin::Inference<Idle>::interface();

const void* find(const char* id) { return std::string_view(id) == MRF_INFERENCE_ID ? &kInference : nullptr; }

}  // namespace

const mrf_plugin* mrf_plugin_entry() {
  static const mrf_plugin kPlugin = {sizeof(mrf_plugin), "idle", "1", "Does no work", nullptr, find};
  return &kPlugin;
}
