// Exact inference by elimination along a tree. docs/junction-tree.md tells how the parts fit together.
#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "core/elimination/domains.h"
#include "core/log_space.h"
#include "core/units.h"
#include "mrf/plugin.hpp"
#include "plugins/junction_tree/plan.h"
#include "plugins/junction_tree/run.h"

namespace mrf::junction_tree {
namespace {

using core::kBeliefs;

// Sums, samples, Hessian products and the best assignment each have a plan of their own. All but the last give log Z.
std::vector<mrf_outputs> group_outputs(mrf_outputs outputs) {
  std::vector<mrf_outputs> groups;
  if ((outputs & kBeliefs) != 0 || (outputs & (MRF_LOG_Z | MRF_SAMPLES | MRF_HESSIAN_PRODUCT)) == MRF_LOG_Z) {
    groups.push_back((outputs & kBeliefs) | MRF_LOG_Z);
  }
  for (const mrf_outputs output : {MRF_SAMPLES, MRF_HESSIAN_PRODUCT, MRF_BEST}) {
    if ((outputs & output) != 0) groups.push_back(output);
  }
  return groups;
}

class JunctionTree {
 public:
  static constexpr const char* kName = "junction_tree";
  static constexpr const char* kVersion = MRF_VERSION;
  static constexpr const char* kSummary = "Exact inference along a tree of cliques, for models of moderate width";

  enum Option : size_t { kEffort };
  static constexpr std::array kOptions = {
      plugin::real_option("effort", "1", 0, 1000, "How hard to search for a cheap plan, as a multiple of the usual"),
  };

  using State = junction_tree::State;

  JunctionTree(const plugin::Problem& problem, plugin::Context context)
      : problem_(problem), graph_(problem.graph), threads_(context.threads()) {
    problem.require_outputs_within(MRF_LOG_Z | kBeliefs | MRF_BEST | MRF_SAMPLES | MRF_HESSIAN_PRODUCT);
    if ((problem.outputs & MRF_BEST) != 0 && problem.best_count > 1) {
      throw Error(MRF_UNSUPPORTED, "it gives only the one best assignment");
    }
    // Only a plan can say how much memory would do, so a little is taken for one whatever the limit.
    constexpr double kFreePlanningBytes = 16 << 20;
    const double planning = planning_bytes(problem);
    if (planning > std::max(static_cast<double>(problem.memory_limit), kFreePlanningBytes)) {
      throw Error(MRF_TOO_LARGE, "it needs " + core::say_bytes_needed(planning) +
                                     " of memory just to plan, and more to run; the limit is " +
                                     core::say_bytes(static_cast<double>(problem.memory_limit)));
    }
    domains_.emplace(graph_, problem.evidence, problem.table_promise != MRF_TABLES_VARY ? problem.log_tables : nullptr);
    if (domains_->impossible()) return;
    const std::vector<mrf_outputs> groups = group_outputs(problem.outputs);
    for (const mrf_outputs outputs : groups) {
      const Plan& plan = plans_.emplace_back(make_plan(
          {problem, *domains_, context, outputs, problem.options[kEffort].number, static_cast<double>(groups.size())}));
      arena_size_ = std::max(arena_size_, plan.arena_size);
      if (plan.schedule) scratch_.cover(plan.schedule->scratch);
    }
    const mrf_estimate cost = estimate();
    if (cost.program_bytes + problem.state_count * cost.state_bytes > static_cast<double>(problem.memory_limit)) {
      scratch_.parallel = false;
    }
  }

  mrf_estimate estimate() const {
    auto cost = sized<mrf_estimate>();
    cost.kind = MRF_KIND_EXACT;
    cost.program_bytes = static_cast<double>(sizeof *this + (domains_ ? domains_->bytes() : 0));
    cost.state_bytes = state_bytes(problem_, arena_size_ + static_cast<double>(scratch_.total(threads_)));
    for (const Plan& plan : plans_) {
      cost.seconds += plan.seconds;
      cost.program_bytes += plan.program_bytes;
    }
    return cost;
  }

  State new_state(plugin::Context context) const {
    if (std::any_of(plans_.begin(), plans_.end(), [](const Plan& plan) { return !plan.schedule; })) {
      throw Error(MRF_TOO_LARGE, "the model is too large for exact inference in this memory and time");
    }
    return {core::Arena(static_cast<size_t>(arena_size_) + scratch_.total(threads_), context), scratch_,
            std::vector<int32_t>(graph_.variable_count)};
  }

  void run(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const {
    if (domains_->impossible()) throw_impossible();
    const bool samples = (query.outputs & MRF_SAMPLES) != 0;
    if (samples && (query.continues == 0 || state.stream.begun == 0)) state.stream = {query.seed, 0, 1};

    answer.outputs = 0;
    for (const Plan& plan : plans_) {
      const mrf_outputs gives = plan.outputs == MRF_BEST ? plan.outputs : (plan.outputs & query.outputs) | MRF_LOG_Z;
      if ((gives & query.outputs & ~answer.outputs) == 0) continue;
      // Maxima alone need no exp, so logs are the faster.
      const bool logs = plan.outputs == MRF_BEST && problem_.maximised_count == 0;
      const double log_measure = run_plan(plan, logs, {*domains_, context, state, query, answer});
      if (log_measure == core::kLogZero) throw_impossible();
      if (plan.outputs == MRF_BEST) {
        finish_best(log_measure, state, answer);
      } else {
        answer.log_z = log_measure;
      }
      answer.outputs |= gives;
      context.diagnose("width", plan.width);
      if (plan.slices > 1) context.diagnose("slices", plan.slices);
    }
    if ((query.outputs & MRF_MARGINALS) != 0 && query.evidence != nullptr) make_certain(query.evidence, answer);
    if (samples) state.stream.drawn += query.sample_count;
    answer.quality = MRF_EXACT;
  }

  // A plan in lanes takes the whole batch or none of it.
  void run_batch(plugin::Context context, State& state, const mrf_batch& batch, mrf_batch_answer& answer) const {
    for (const Plan& plan : plans_) {
      if (plan.lanes != nullptr) plan.lanes->run(context, state.arena.data(), batch, answer);
    }
  }

  static std::vector<uint8_t> save_state(const State& state) {
    std::vector<uint8_t> bytes(sizeof state.stream);
    std::memcpy(bytes.data(), &state.stream, bytes.size());
    return bytes;
  }

  static void load_state(State& state, std::span<const uint8_t> bytes) {
    if (bytes.size() != sizeof state.stream) throw Error(MRF_INVALID, "the saved state is not one of junction_tree's");
    std::memcpy(&state.stream, bytes.data(), bytes.size());
  }

 private:
  // Rounding can leave an observed state a hair off 1.
  void make_certain(const int32_t* evidence, mrf_answer& answer) const {
    for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
      if (evidence[variable] >= 0) graph_.states_of(variable, answer.marginals)[evidence[variable]] = 1;
    }
  }

  void finish_best(double log_measure, State& state, mrf_answer& answer) const {
    answer.best_count = 1;
    answer.best_log_measures[0] = log_measure;
    if (problem_.maximised_count == 0) return;
    std::copy_n(answer.best, graph_.variable_count, state.slice.begin());
    std::fill_n(answer.best, graph_.variable_count, MRF_UNOBSERVED);
    for (const uint32_t variable : Scope(problem_.maximised, problem_.maximised_count)) {
      answer.best[variable] = state.slice[variable];
    }
  }

  plugin::Problem problem_;
  Graph graph_;
  std::optional<core::Domains> domains_;
  uint32_t threads_;
  std::vector<Plan> plans_;
  double arena_size_ = 0;
  core::ScratchSize scratch_;
};

}  // namespace
}  // namespace mrf::junction_tree

const mrf_plugin* mrf_plugin_entry() { return mrf::plugin::entry<mrf::junction_tree::JunctionTree>(); }
