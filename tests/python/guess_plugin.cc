// An approximate backend that says the same of every model: log Z is 0, and all states are equally likely.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "mrf/plugin.hpp"

namespace {

class Guess {
 public:
  static constexpr const char* kName = "guess";
  static constexpr const char* kVersion = "1.0";
  static constexpr const char* kSummary = "Guesses";
  static constexpr std::array kOptions = {
      mrf::plugin::flag_option("wait", "false", "Wait until told to stop"),
      mrf::plugin::flag_option("crash", "false", "End the process"),
      mrf::plugin::flag_option("kinked", "false", "Take each factor's greatest entry")};

  struct State {};

  Guess(const mrf::plugin::Problem& problem, mrf::plugin::Context /*context*/)
      : graph_(problem.graph),
        waits_(problem.options[0].number != 0),
        crashes_(problem.options[1].number != 0),
        is_kinked_(problem.options[2].number != 0) {
    problem.require_outputs_within(MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS);
  }

  mrf_estimate estimate() const { return {.size = sizeof(mrf_estimate), .kind = MRF_KIND_APPROXIMATE, .error = 1}; }

  State new_state(mrf::plugin::Context /*context*/) const { return {}; }

  void run(mrf::plugin::Context context, State& /*state*/, const mrf_query& query, mrf_answer& answer) const {
    if (crashes_) std::_Exit(1);
    context.progress("guessing", 0);
    while (waits_) {
      context.throw_if_stopped();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    for (uint32_t variable = 0; answer.marginals != nullptr && variable < graph_.variable_count; ++variable) {
      const auto marginal = graph_.states_of(variable, answer.marginals);
      std::fill(marginal.begin(), marginal.end(), 1.0 / graph_.cardinalities[variable]);
    }
    if (answer.counts != nullptr) std::fill_n(answer.counts, graph_.entry_total(), 0.0);
    for (uint32_t factor = 0; is_kinked_ && factor < graph_.factor_count; ++factor) {
      const auto table = graph_.table_of(factor, query.log_tables);
      const auto greatest = std::ranges::max_element(table);
      answer.log_z += *greatest;
      if (answer.counts != nullptr) ++graph_.table_of(factor, answer.counts)[greatest - table.begin()];
    }
    answer.outputs = query.outputs;
    answer.quality = MRF_UNCONVERGED;
    context.warn("It is only a guess.");
  }

 private:
  mrf::Graph graph_;
  bool waits_;
  bool crashes_;
  bool is_kinked_;
};

}  // namespace

const mrf_plugin* mrf_plugin_entry() { return mrf::plugin::entry<Guess>(); }
