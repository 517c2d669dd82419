// The backend for sequences: exact inference where the pairwise factors form paths.
#include "mrf/plugin.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/log_space.h"
#include "plugins/chain/best.h"
#include "plugins/chain/covariance.h"
#include "plugins/chain/lanes.h"
#include "plugins/chain/posterior.h"

namespace mrf::chain {
namespace {

constexpr mrf_outputs kSums = MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS | MRF_SAMPLES | MRF_HESSIAN_PRODUCT;

class Chain {
 public:
  static constexpr const char* kName = "chain";
  static constexpr const char* kVersion = MRF_VERSION;
  static constexpr const char* kSummary = "Exact inference on sequences, by forward-backward and Viterbi";

  struct State {
    Trellis trellis;
    BestAssignments best;
    std::vector<int32_t> evidence;       // For joints.
    std::optional<core::Random> random;  // Once it has sampled.
    Aligned lane_scratch;
    std::optional<Covariance> covariance;
  };

  Chain(const plugin::Problem& problem, plugin::Context /*context*/)
      : problem_(supported(problem)), graph_(problem.graph), paths_(graph_) {
    lanes_ = plan_lanes(problem, paths_, estimate());
  }

  mrf_estimate estimate() const {
    auto cost = sized<mrf_estimate>();
    cost.kind = MRF_KIND_EXACT;
    double passes = wants(kSums) ? 1 : 0;
    for (uint32_t index = 0; wants(MRF_JOINTS) && index < problem_.joint_count; ++index) {
      const Scope scope = problem_.joint(index);
      if (!scope.empty()) passes += static_cast<double>(graph_.table_size(scope.first(scope.size() - 1)));
    }
    if (wants(MRF_BEST)) passes += 0.25 + 0.25 * problem_.best_count;
    if (wants(MRF_HESSIAN_PRODUCT)) passes += 8;
    cost.seconds = passes * seconds_per_pass();
    cost.program_bytes = 48.0 * graph_.variable_count + 16.0 * graph_.factor_count;
    cost.state_bytes = Trellis::bytes(paths_) + BestAssignments::bytes(best_count()) + 4.0 * graph_.variable_count;
    if (wants(MRF_HESSIAN_PRODUCT)) cost.state_bytes += Covariance::bytes(paths_);
    if (lanes_ == nullptr) return cost;
    cost.seconds = lanes_->seconds_per_row();
    cost.program_bytes += lanes_->program_bytes();
    cost.state_bytes += 8 * static_cast<double>(lanes_->scratch_size());
    return cost;
  }

  State new_state(plugin::Context /*context*/) const {
    return {Trellis(paths_),
            BestAssignments(best_count()),
            std::vector<int32_t>(wants(MRF_JOINTS) ? graph_.variable_count : 0),
            std::nullopt,
            Aligned(lanes_ != nullptr ? lanes_->scratch_size() : 0),
            wants(MRF_HESSIAN_PRODUCT) ? std::make_optional<Covariance>(paths_) : std::nullopt};
  }

  void run(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const {
    state.trellis.context = context;
    state.trellis.log_tables = query.log_tables;
    answer.outputs = query.outputs;
    answer.quality = MRF_EXACT;
    if ((query.outputs & kSums) != 0) sum(state, query, answer);
    if ((query.outputs & MRF_JOINTS) != 0) fill_joints(state, query, answer);
    if ((query.outputs & MRF_BEST) != 0) {
      state.best.find(state.trellis, state.trellis.gather(query.evidence), answer);
      if (answer.best_count == 0) throw_impossible();
    }
  }

  void run_batch(plugin::Context context, State& state, const mrf_batch& batch, mrf_batch_answer& answer) const {
    if (lanes_ != nullptr) lanes_->run(context, state.lane_scratch.data(), batch, answer);
  }

  // One byte says whether a random stream follows.
  std::vector<uint8_t> save_state(const State& state) const {
    std::vector<uint8_t> bytes(1 + sizeof(core::Random));
    bytes[0] = state.random.has_value() ? 1 : 0;
    if (state.random) std::memcpy(&bytes[1], &*state.random, sizeof(core::Random));
    return bytes;
  }

  void load_state(State& state, std::span<const uint8_t> bytes) const {
    if (bytes.size() != 1 + sizeof(core::Random)) throw Error(MRF_INVALID, "the saved state is not this backend's");
    state.random.reset();
    if (bytes[0] != 0) std::memcpy(&state.random.emplace(), &bytes[1], sizeof(core::Random));
  }

 private:
  static const plugin::Problem& supported(const plugin::Problem& problem) {
    problem.require_outputs_within(kSums | MRF_BEST);
    if ((problem.outputs & MRF_BEST) != 0 && problem.maximised_count != 0 &&
        problem.maximised_count != problem.graph->variable_count) {
      throw Error(MRF_UNSUPPORTED, "it does not maximise some variables while it sums others");
    }
    return problem;
  }

  bool wants(mrf_outputs outputs) const { return (problem_.outputs & outputs) != 0; }
  uint32_t best_count() const { return wants(MRF_BEST) ? std::max(problem_.best_count, 1U) : 0; }

  // A link is multiplied at each step, and exponentiated only where its tables change.
  double seconds_per_pass() const {
    double nanoseconds = 50;
    std::span<const Transition> loaded;
    for (const Segment& segment : paths_.segments) {
      const auto width = static_cast<double>(padded(segment.states));
      const double entries = segment.previous_states * width;
      nanoseconds += segment.count * (15 + 1.5 * width + 0.13 * entries);
      if (segment.starts_path()) continue;
      const auto tables = paths_.transitions[segment.first];
      if (!loaded.empty() && !std::ranges::equal(tables, loaded)) nanoseconds += 60 + 5 * entries;
      loaded = tables;
    }
    return 1e-9 * nanoseconds;
  }

  void sum(State& state, const mrf_query& query, mrf_answer& answer) const {
    const Posterior posterior(state.trellis, query.evidence);
    if (posterior.log_z() == core::kLogZero) throw_impossible();
    answer.log_z = posterior.log_z();
    answer.outputs |= MRF_LOG_Z;

    if ((query.outputs & MRF_SAMPLES) != 0) {
      if (query.continues == 0 || !state.random) state.random.emplace(query.seed);
      posterior.draw(*state.random, query.sample_count, answer.samples);
    }
    if ((query.outputs & MRF_HESSIAN_PRODUCT) != 0) {
      std::fill_n(answer.hessian_product, graph_.entry_total(), 0.0);
      state.covariance->add_product(posterior, state.trellis, query.direction, answer.hessian_product);
    }
    if ((query.outputs & (MRF_MARGINALS | MRF_COUNTS)) == 0) return;
    double* counts = (query.outputs & MRF_COUNTS) != 0 ? answer.counts : nullptr;
    if (counts != nullptr) std::fill_n(counts, graph_.entry_total(), 0.0);
    posterior.smooth(counts);
    if ((query.outputs & MRF_MARGINALS) == 0) return;
    for (const Step& step : paths_.steps) {
      std::copy_n(&state.trellis.marginals[step.row], step.states,
                  graph_.states_of(step.variable, answer.marginals).data());
    }
  }

  void fill_joints(State& state, const mrf_query& query, const mrf_answer& answer) const {
    for (size_t variable = 0; variable < state.evidence.size(); ++variable) {
      state.evidence[variable] = query.evidence != nullptr ? query.evidence[variable] : MRF_UNOBSERVED;
    }
    double* joint = answer.joints;
    for (uint32_t index = 0; index < problem_.joint_count; ++index) {
      fill_joint(state.trellis, graph_, problem_.joint(index), answer.log_z, state.evidence.data(), joint);
      joint += graph_.table_size(problem_.joint(index));
    }
  }

  plugin::Problem problem_;
  Graph graph_;
  Paths paths_;
  std::unique_ptr<const core::LanePlan> lanes_;
};

}  // namespace
}  // namespace mrf::chain

const mrf_plugin* mrf_plugin_entry() { return mrf::plugin::entry<mrf::chain::Chain>(); }
