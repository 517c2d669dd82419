// Gibbs sampling: each variable, or block of variables, is redrawn in turn from its distribution given all the others.
#include "mrf/plugin.hpp"

#include <memory>

#include "core/search_effort.h"
#include "plugins/gibbs/sampler.h"
#include "plugins/gibbs/saved_state.h"

namespace mrf::gibbs {
namespace {

class Gibbs {
 public:
  static constexpr const char* kName = "gibbs";
  static constexpr const char* kVersion = MRF_VERSION;
  static constexpr const char* kSummary = "Gibbs sampling with standard errors, and annealing, for models of any width";
  static constexpr std::array kOptions = kDeclaredOptions;
  static constexpr bool kTakesFactorWeights = true;

  using State = std::unique_ptr<Sampler>;

  Gibbs(const plugin::Problem& problem, Context context)
      : problem_(core::with_default_effort(problem, context)), settings_(problem.options) {
    problem.require_outputs_within(kFromChains | kAnnealed);
    if ((problem.outputs & MRF_BEST) != 0 && (problem.best_count != 1 || problem.maximised_count > 0)) {
      throw Error(MRF_UNSUPPORTED, "annealing finds one best assignment of all the variables, and no more");
    }
    sizes_ = choose_sizes(problem_, settings_);
  }

  mrf_estimate estimate() const { return sizes_.estimate; }

  void compile(Context /*context*/) { program_ = std::make_unique<Program>(problem_, settings_, sizes_); }

  State new_state(Context context) const { return std::make_unique<Sampler>(*program_, context.threads()); }

  void run(Context context, State& state, const mrf_query& query, mrf_answer& answer) const {
    state->run(context, query, answer);
  }

  std::vector<uint8_t> save_state(const State& state) const { return save_chains(program_->graph, state->ensemble()); }
  void load_state(State& state, std::span<const uint8_t> bytes) const {
    load_chains(program_->graph, bytes, state->ensemble());
  }

 private:
  plugin::Problem problem_;
  Settings settings_;
  Sizes sizes_;
  std::unique_ptr<const Program> program_;
};

}  // namespace
}  // namespace mrf::gibbs

const mrf_plugin* mrf_plugin_entry() { return mrf::plugin::entry<mrf::gibbs::Gibbs>(); }
