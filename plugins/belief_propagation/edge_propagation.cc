#include "plugins/belief_propagation/edge_propagation.h"

#include <atomic>
#include <numeric>
#include <utility>

#include "core/elimination/domains.h"
#include "core/graph/factor_graph.h"
#include "core/log_space.h"
#include "core/pages.h"
#include "core/parallel.h"
#include "plugins/belief_propagation/sweeps.h"

namespace mrf::belief_propagation {
namespace {

constexpr const char* kTooStrong =
    "messages along single edges cannot hold zeros or such strong couplings between variables; set pairwise=false";

}  // namespace

// One thread's work on variables and edges. Every message has a mean of 1.
class EdgePropagation::Worker {
 public:
  Worker(const EdgePropagation& program, State& state, uint32_t worker)
      : program_(program),
        graph_(program.graph_),
        state_(state),
        product_(state.scratch[worker].data()),
        fresh_(product_ + program.most_states_),
        cavity_(fresh_ + 2 * program.most_states_),
        rest_(cavity_ + 2 * program.most_states_) {}

  // Multiplies what the variable has been sent into its belief, and returns the sum that it divided by.
  double gather(uint32_t variable) {
    const std::span belief = graph_.states_of(variable, state_.beliefs.data());
    const size_t states = belief.size();
    std::copy_n(graph_.states_of(variable, state_.own.data()).data(), states, product_);
    for (const uint32_t factor : program_.incidence_->factors_of(variable)) {
      if (graph_.scope(factor).size() < 2) continue;
      const double* const message = message_to(factor, graph_.scope(factor)[0] == variable);
      for (size_t state = 0; state < states; ++state) product_[state] *= message[state];
    }
    const double sum = std::reduce(product_, product_ + states);
    const double scale = 1 / sum;
    for (size_t state = 0; state < states; ++state) {
      const double probability = product_[state] * scale;
      product_[state] = std::abs(probability - std::exchange(belief[state], probability));
    }
    residual = std::max(residual, std::reduce(product_, product_ + states) / 2);
    return sum;
  }

  void send(uint32_t variable, bool forwards, double damping) {
    for (const uint32_t factor : program_.incidence_->factors_of(variable)) {
      const Scope scope = graph_.scope(factor);
      if (scope.size() < 2 || (std::min(scope[0], scope[1]) == variable) != forwards) continue;
      const bool from_first = scope[0] == variable;
      const size_t states = graph_.cardinalities[scope[from_first ? 1 : 0]];
      pass_through(factor, from_first);
      const double scale = (1 - damping) * static_cast<double>(states) / std::reduce(fresh_, fresh_ + states);
      double* const message = message_to(factor, !from_first);
      for (size_t state = 0; state < states; ++state) message[state] = damping * message[state] + scale * fresh_[state];
    }
  }

  // An edge's term in Bethe's log Z: the log of its table's sum under the cavities of both its variables.
  double log_sum_of_edge(uint32_t factor) {
    const double peak = pass_through(factor, true);
    const std::span belief = graph_.states_of(graph_.scope(factor)[1], state_.beliefs.data());
    const double* const received = message_to(factor, false);
    double sum = 0;
    for (size_t state = 0; state < belief.size(); ++state) sum += fresh_[state] * (belief[state] / received[state]);
    return peak + std::log(sum);
  }

  double residual = 0;  // The greatest total variation of a belief.

 private:
  double* message_to(uint32_t factor, bool first) const {
    return &state_.messages[program_.message_starts_[factor] +
                            (first ? 0 : graph_.cardinalities[graph_.scope(factor)[0]])];
  }

  double pass_through(uint32_t factor, bool from_first) {
    const std::span belief = graph_.states_of(graph_.scope(factor)[from_first ? 0 : 1], state_.beliefs.data());
    const double* const received = message_to(factor, from_first);
    for (size_t state = 0; state < belief.size(); ++state) cavity_[state] = belief[state] / received[state];
    std::fill(cavity_ + belief.size(), cavity_ + std::max(belief.size(), cavity_length_), 0.0);
    cavity_length_ = belief.size();
    return state_.tables.send(factor, from_first, cavity_, fresh_, rest_);
  }

  const EdgePropagation& program_;
  const Graph graph_;
  State& state_;
  double* product_;
  double* fresh_;
  double* cavity_;  // With zeros on each side.
  double* rest_;
  size_t cavity_length_ = program_.most_states_;
};

// Clusters are more accurate, so they are kept for as long as their sweeps are quick.
bool EdgePropagation::suits(const plugin::Problem& problem, const Options& options) {
  constexpr double kLargeSweep = 1 << 23;
  if (options.pairwise == 0) return false;
  const Graph graph(problem.graph);
  double edges = 0;
  double work = 0;
  bool can = (problem.outputs & ~(MRF_MARGINALS | MRF_LOG_Z)) == 0;
  for (uint32_t factor = 0; can && factor < graph.factor_count; ++factor) {
    can = graph.scope(factor).size() <= 2;
    if (graph.scope(factor).size() < 2) continue;
    ++edges;
    work += 100 + static_cast<double>(graph.table_size(graph.scope(factor)));
  }
  if (options.pairwise && !can)
    throw Error(MRF_UNSUPPORTED, "pairwise=true gives only the marginals and log Z of a pairwise model");
  return options.pairwise ||
         (can && work >= kLargeSweep && edges >= graph.variable_count && options.cluster_size.value_or(1) == 1 &&
          !Settings(options, problem).bounds && problem.log_tables != nullptr &&
          EdgeTables::pull(graph, problem.log_tables) <= EdgeTables::kMostPull);
}

EdgePropagation::EdgePropagation(const plugin::Problem& problem, const Options& options)
    : problem_(problem), graph_(problem.graph), settings_(options, problem), most_states_(core::most_states(graph_)) {
  std::vector<bool> seen(graph_.table_count);
  for (uint32_t factor = 0; factor < graph_.factor_count; ++factor) {
    const Scope scope = graph_.scope(factor);
    if (scope.size() != 2) continue;
    const size_t states = size_t{graph_.cardinalities[scope[0]]} + graph_.cardinalities[scope[1]];
    message_total_ += states;
    sweep_seconds_ += 1e-9 * (100 + 6 * static_cast<double>(states));
    if (!seen[graph_.factor_tables[factor]]) edge_entries_ += static_cast<double>(graph_.table_size(scope));
    seen[graph_.factor_tables[factor]] = true;
  }
}

mrf_estimate EdgePropagation::estimate() const {
  auto cost = sized<mrf_estimate>();
  cost.kind = MRF_KIND_APPROXIMATE;
  cost.seconds = 1e-6 + 30 * sweep_seconds_;
  cost.program_bytes = 8.0 * graph_.variable_count + 16.0 * graph_.factor_count;
  cost.state_bytes = 8 * static_cast<double>(message_total_ + 2 * graph_.state_total()) + 32 * edge_entries_ +
                     56.0 * graph_.table_count + 8.0 * graph_.variable_count + 4096;
  cost.error = 0.02;
  return cost;
}

void EdgePropagation::compile() {
  constexpr uint32_t kMostRanges = 32;
  incidence_.emplace(graph_);
  range_length_ = std::max<uint32_t>(core::divide_up(graph_.variable_count, kMostRanges), 1024);
  std::vector<bool> are_joined(size_t{kMostRanges} * kMostRanges);
  core::FactorGraph ranges;
  for (uint32_t first = 0; first < graph_.variable_count; first += range_length_) ranges.add_variable(1);
  core::reserve_pages(message_starts_, graph_.factor_count);
  for (size_t factor = 0, start = 0; factor < graph_.factor_count; ++factor) {
    const Scope scope = graph_.scope(factor);
    message_starts_.push_back(start);
    if (scope.size() != 2) continue;
    start += size_t{graph_.cardinalities[scope[0]]} + graph_.cardinalities[scope[1]];
    const std::array ends = {scope[0] / range_length_, scope[1] / range_length_};
    if (ends[0] == ends[1] || are_joined[ends[0] * kMostRanges + ends[1]]) continue;
    are_joined[ends[0] * kMostRanges + ends[1]] = true;
    ranges.add_factor(ends);
  }
  const core::Partition colours = core::Network(ranges.view()).colouring();
  ranges_by_colour_.resize(colours.count);
  for (uint32_t range = 0; range < colours.part_of.size(); ++range)
    ranges_by_colour_[colours.part_of[range]].push_back(range);
}

EdgePropagation::State EdgePropagation::new_state(plugin::Context context) const {
  return {EdgeTables(graph_), core::vector_on_pages<double>(graph_.state_total()),
          core::vector_on_pages<double>(graph_.state_total()), core::vector_on_pages<double>(message_total_),
          std::vector<std::vector<double>>(context.threads())};
}

// Returns the log of what it took out of the variables' own tables. A state that no pull could raise to matter is
// dropped, so that no product is a slow, denormal number.
double EdgePropagation::load(State& state, const mrf_query& query) const {
  constexpr double kNegligible = EdgeTables::kMostPull + 50;
  if (EdgeTables::pull(graph_, query.log_tables) > EdgeTables::kMostPull) throw Error(MRF_UNSUPPORTED, kTooStrong);
  state.tables.assign(query.log_tables);
  for (auto& scratch : state.scratch) scratch.assign(5 * most_states_ + state.tables.scratch_size() + 8, 0);
  std::ranges::fill(state.messages, 1);
  std::ranges::fill(state.beliefs, 0);
  std::ranges::fill(state.own, 0);
  double log_scale = 0;
  for (uint32_t factor = 0; factor < graph_.factor_count; ++factor) {
    const Scope scope = graph_.scope(factor);
    if (scope.size() == 2) continue;
    double* sum = scope.empty() ? &log_scale : graph_.states_of(scope[0], state.own.data()).data();
    for (const double log : graph_.table_of(factor, query.log_tables))
      *sum++ += weighted_log(graph_.factor_weight(factor), log);
  }
  for (uint32_t variable = 0; variable < graph_.variable_count && log_scale != core::kLogZero; ++variable) {
    const std::span own = graph_.states_of(variable, state.own.data());
    const int32_t seen = query.evidence != nullptr ? query.evidence[variable] : MRF_UNOBSERVED;
    const double peak = seen >= 0 ? own[seen] : std::ranges::max(own);
    for (int32_t index = 0; double& log : own) {
      const bool is_kept = seen >= 0 ? index++ == seen : log > peak - kNegligible;
      log = is_kept ? log - peak : core::kLogZero;
    }
    log_scale += peak;
  }
  if (log_scale == core::kLogZero) throw_impossible();
  core::exp_shifted(state.own, 0, state.own.data());
  return log_scale;
}

// Returns the residual, or nothing if it was told to stop.
std::optional<double> EdgePropagation::sweep(plugin::Context context, State& state, bool forwards,
                                             double damping) const {
  constexpr uint32_t kVariablesBetweenChecks = 1024;
  std::vector<double> residuals(context.threads());
  std::atomic<bool> stopped = false;
  for (const std::vector<uint32_t>& ranges : ranges_by_colour_) {
    context.parallel_for(ranges.size(), [&](size_t index, uint32_t thread) {
      Worker worker(*this, state, thread);
      const uint32_t first = ranges[index] * range_length_;
      const uint32_t length = std::min(range_length_, graph_.variable_count - first);
      for (uint32_t step = 0; step < length; ++step) {
        if (step % kVariablesBetweenChecks == 0 && context.should_stop()) return void(stopped = true);
        const uint32_t variable = first + (forwards ? step : length - 1 - step);
        worker.gather(variable);
        worker.send(variable, forwards, damping);
      }
      residuals[thread] = std::max(residuals[thread], worker.residual);
    });
  }
  return stopped ? std::nullopt : std::optional(std::ranges::max(residuals) / (1 - damping));
}

// It brings every belief up to date.
double EdgePropagation::bethe_log_z(plugin::Context context, State& state) const {
  const auto sum_over = [&](size_t count, const auto& term) {
    return core::parallel_sum(context, count, 1024, [&](size_t begin, size_t end, uint32_t thread) {
      Worker worker(*this, state, thread);
      double sum = 0;
      for (size_t index = begin; index < end; ++index) sum += term(worker, index);
      return sum;
    });
  };
  const double of_variables = sum_over(
      graph_.variable_count, [](Worker& worker, uint32_t variable) { return std::log(worker.gather(variable)); });
  return of_variables + sum_over(graph_.factor_count, [&](Worker& worker, uint32_t factor) {
           return graph_.scope(factor).size() == 2 ? worker.log_sum_of_edge(factor) : 0;
         });
}

void EdgePropagation::run(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const {
  const double log_scale = load(state, query);
  const double affordable =
      problem_.time_limit / problem_.run_count / (sweep_seconds_ + 1e-9 * state.tables.products());
  const double most = settings_.max_sweeps.value_or(std::clamp(affordable, 100.0, 1000.0));
  Damper damper;
  Sweeps sweeps{Sweeps::kStopped};
  while (sweeps.end == Sweeps::kStopped) {
    const std::optional<double> there = sweep(context, state, true, sweeps.damping);
    const std::optional<double> back = there ? sweep(context, state, false, sweeps.damping) : std::nullopt;
    if (!back) break;
    sweeps.residual = std::max(*there, *back);
    if (++sweeps.count >= most) sweeps.end = Sweeps::kOutOfSweeps;
    if (sweeps.residual <= settings_.tolerance) sweeps.end = Sweeps::kConverged;
    sweeps.damping = settings_.damping.value_or(damper.after(sweeps.residual));
    context.progress("passing messages", sweeps.count / most);
  }
  if (sweeps.count == 0) throw Error(MRF_STOPPED, "stopped");
  answer.log_z = log_scale + bethe_log_z(context, state);
  if ((query.outputs & MRF_MARGINALS) != 0) std::ranges::copy(state.beliefs, answer.marginals);
  answer.outputs = query.outputs | MRF_LOG_Z;
  answer.quality = report(context, sweeps);
}

}  // namespace mrf::belief_propagation
