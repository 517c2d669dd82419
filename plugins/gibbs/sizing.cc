#include "plugins/gibbs/sizing.h"

#include <algorithm>
#include <cmath>

#include "core/graph/unweighted_graph.h"
#include "core/log_space.h"
#include "plugins/gibbs/coupling.h"
#include "plugins/gibbs/lane_kernels.h"

namespace mrf::gibbs {
namespace {

// The totals that memory and time follow from.
struct GraphTotals {
  explicit GraphTotals(const Graph& graph)
      : variables(graph.variable_count),
        factors(graph.factor_count),
        states(static_cast<double>(graph.state_total())),
        entries(static_cast<double>(graph.entry_total())),
        links(static_cast<double>(graph.scope_starts[graph.factor_count])) {
    std::vector<uint8_t> seen(graph.table_count);
    std::vector<uint32_t> degrees(graph.variable_count);  // At least the size of the blanket.
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
      const Scope scope = graph.scope(factor);
      const auto arity = static_cast<double>(scope.size());
      terms += arity * (arity - 1);
      for (const uint32_t variable : scope) degrees[variable] += scope.size() - 1;
      if (std::exchange(seen[graph.factor_tables[factor]], 1) == 0 && arity > 1) {
        weight_entries += arity * static_cast<double>(graph.table_size(scope));
      }
    }
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      most_states = std::max(most_states, graph.cardinalities[variable]);
      most_neighbours = std::max(most_neighbours, degrees[variable]);
      row_weights += (1.0 + degrees[variable]) * graph.cardinalities[variable];
    }
  }

  bool all_looked_up() const { return most_states <= 2 && most_neighbours <= 4; }

  double variables, factors, states, entries, links;
  double terms = 0;
  double weight_entries = 0;
  double row_weights = 0;  // That a sweep multiplies.
  uint32_t most_states = 1;
  uint32_t most_neighbours = 0;
};

double schedule_bytes(const GraphTotals& totals) {
  return 56 * totals.variables + 24 * totals.links + 12 * totals.terms;
}

// Of blocks. A sweep of all chains cannot be stopped, so a few must fit the time, even in the logs that a hub needs.
uint32_t affordable_chains(const plugin::Problem& problem, const GraphTotals& totals) {
  if (totals.most_neighbours < kLargeHub || problem.run_count > 1) return 8;
  return static_cast<uint32_t>(std::clamp(problem.time_limit / (6 * 60 * kNanosecond * totals.row_weights), 2.0, 8.0));
}

double pack_count(uint32_t chains) { return core::divide_up(chains, lane_width(chains)); }

// Fills in the estimate's bytes, and returns those of the program and all its states.
double count_bytes(const plugin::Problem& problem, const GraphTotals& totals, Sizes& sizes) {
  const double table_sums = 8.0 * static_cast<double>(sizes.count_total + sizes.joint_total);
  const double shifted_tables = 16 * totals.entries + 8 * totals.factors;
  double program = 1024 + 8 * totals.variables + 4 * totals.links + 4 * totals.factors;
  double state =
      4096 + 50 * totals.states + 48 * totals.variables + 6 * totals.factors + table_sums;  // Statistics and search.
  if (sizes.lane_chains > 0) {
    const double width = lane_width(sizes.lane_chains);
    const double chunks =
        std::min(totals.variables / 16, 128.0 * (totals.most_neighbours + 1) + totals.variables / 256) +
        2 * (totals.most_neighbours + 1.0);
    program += std::min(4 * totals.terms, 4 * chunks * chunks) + 600 * std::min(chunks, totals.variables);
    program +=
        24 * totals.variables + (totals.all_looked_up() ? 16 * totals.terms : 60 * totals.links + 28 * totals.terms);
    state += 65 * totals.variables + (totals.all_looked_up() ? 0 : 4 * (totals.weight_entries + totals.states));
    const double by_state = (problem.outputs & kFromChains) != 0 ? 5 * width + 8 : width;
    state += 4 * totals.links + 8 * totals.factors;
    state += pack_count(sizes.lane_chains) *
             (by_state * (totals.states - totals.variables) + (width + 8) * totals.variables +
              192 * std::min(chunks, totals.variables) + table_sums);
  }
  const bool anneals = (problem.outputs & MRF_LOG_Z) != 0;
  if (anneals || sizes.block_chains > 0 || sizes.blockings > 0) {
    program += schedule_bytes(totals) * std::max(sizes.blockings, 1U) + sizes.block_bytes;
    state += shifted_tables + 8 * totals.entries;
  }
  if (anneals) state += shifted_tables + 8 * totals.entries + 4 * kWalkers * totals.variables;
  if (sizes.block_chains > 0) {
    state +=
        sizes.block_chains * (256 + 8 * totals.states + table_sums + sizes.temperatures * (4 * totals.variables + 48));
    state += sizes.temperatures * 8 * totals.entries;
  }
  if ((problem.outputs & MRF_BEST) != 0) {
    if ((problem.outputs & kFromChains) != 0) state *= 2;  // A search has chains of its own.
    state += shifted_tables + 4 * totals.variables * std::max(sizes.lane_chains, sizes.block_chains);
  }
  sizes.estimate.program_bytes = program;
  sizes.estimate.state_bytes = state;
  return program + problem.state_count * state;
}

// Over some of the factors that join variables: the shares that are nearly deterministic, and at least strong.
std::pair<double, double> sample_couplings(const Graph& graph, const double* log_tables) {
  constexpr uint32_t kSampled = 512;
  constexpr size_t kMostEntries = 1 << 18;
  double joining = 0;
  double deterministic = 0;
  double strong = 0;
  size_t entries = 0;
  for (uint32_t i = 0; log_tables != nullptr && i < std::min(kSampled, graph.factor_count); ++i) {
    const uint32_t factor = graph.factor_count <= kSampled ? i : uint64_t{i} * 2654435761 % graph.factor_count;
    const size_t size = graph.table_size(graph.scope(factor));
    if (graph.scope(factor).size() < 2 || entries + size > kMostEntries) continue;
    entries += size;
    const float strength =
        coupling_strength(graph, factor, log_tables) * static_cast<float>(std::abs(graph.factor_weight(factor)));
    ++joining;
    deterministic += strength >= kNearlyDeterministic ? 1 : 0;
    strong += strength >= kStrongCoupling ? 1 : 0;
  }
  return {deterministic / std::max(joining, 1.0), strong / std::max(joining, 1.0)};
}

double lane_sweep_seconds(const GraphTotals& totals) {
  if (totals.all_looked_up()) return 3 * totals.variables * kNanosecond;
  const bool has_log_odds = totals.most_states <= 2 && totals.terms <= totals.links;
  return (has_log_odds ? 20 * totals.variables + 0.8 * totals.terms : 2 * totals.row_weights) * kNanosecond;
}

// Lanes cannot cross zeros between variables, and are slow where a table's rows do not fit a vector.
bool searches_better_in_blocks(const plugin::Problem& problem, const GraphTotals& totals) {
  if (totals.most_states > kLanes / 2) return true;
  const Graph graph(problem.graph);
  const double* const log_tables = problem.log_tables;
  std::vector<bool> seen(graph.table_count);
  for (uint32_t factor = 0; log_tables != nullptr && factor < graph.factor_count; ++factor) {
    if (graph.scope(factor).size() < 2 || seen[graph.factor_tables[factor]]) continue;
    seen[graph.factor_tables[factor]] = true;
    if (std::ranges::count(graph.table_of(factor, log_tables), core::kLogZero) > 0) return true;
  }
  return false;
}

// Only lanes take factor weights. Blocks mix better, so where plain tables are small the host is left to make them.
void require_reason_for_weights(const plugin::Problem& problem, const Settings& settings, const GraphTotals& totals) {
  const bool suits_lanes = (problem.outputs & (MRF_COUNTS | MRF_LOG_Z)) == 0 && totals.most_states <= kMostLaneStates;
  if (suits_lanes &&
      (settings.plain || core::UnweightedGraph::entry_total_for(Graph(problem.graph)) > core::kFewPlainEntries)) {
    return;
  }
  throw Error(MRF_UNSUPPORTED, "it needs plain tables for this");
}

// The autocorrelation time is guessed from the couplings. Nearly deterministic ones may make it endless.
void guess_time_and_error(const plugin::Problem& problem, const Settings& settings, const GraphTotals& totals,
                          Sizes& sizes) {
  const auto [deterministic, strong] = sample_couplings(Graph(problem.graph), problem.log_tables);
  const bool in_lanes = sizes.lane_chains > 0 && (deterministic == 0 || sizes.block_chains == 0);
  const double chains = std::max(1U, in_lanes ? sizes.lane_chains : sizes.block_chains);
  const double block_sweep = (30 * totals.variables + 8 * totals.row_weights) * kNanosecond;
  const double lane_sweep = lane_sweep_seconds(totals);
  const double sweep = kNanosecond + (in_lanes ? pack_count(sizes.lane_chains) * lane_sweep : chains * block_sweep);
  const double autocorrelation = 4 + 100 * strong + 1000 * deterministic;
  const double budget = problem.time_limit / problem.run_count;

  const bool training = is_training_step(problem, problem.outputs);
  const double needed =
      training ? kStepSweeps : 256 + autocorrelation / (4 * std::pow(settings.probability_error, 2) * chains);
  const double sweeps = settings.sweeps ? *settings.sweeps : std::max(1.0, std::min(needed, budget / sweep));
  double& seconds = sizes.estimate.seconds;
  if ((problem.outputs & kFromChains) != 0) seconds += sweeps * sweep * settings.thin.value_or(1);
  if (problem.outputs == MRF_BEST && sizes.searches_in_lanes) {
    const double affordable = budget / (kNanosecond + pack_count(sizes.lane_chains) * lane_sweep);
    const double annealed = settings.sweeps.value_or(std::min(affordable, 1e3 * totals.variables));
    // Nothing beats it on spins, once they have some hundred sweeps.
    seconds = budget * annealed / affordable;
    sizes.estimate.error = std::min(0.5, (totals.most_states <= 2 ? 1e-4 : 1e-3) * (1 + 300 / (annealed + 1e-9)));
    return;
  }
  if ((problem.outputs & kAnnealed) != 0) {
    seconds +=
        settings.sweeps ? 8 * kWalkers * sweeps * block_sweep : std::min(budget, 1e4 * totals.variables * block_sweep);
  }

  // Steps that need only counts average their noise away. A log Z that is annealed afresh at each step does not.
  const bool needs_steady_log_z = training && (problem.outputs & MRF_LOG_Z) != 0;
  const double draws = sweeps * chains * (training ? problem.run_count : 1);
  const double error = 0.5 * std::sqrt(autocorrelation / draws) + 0.05 * strong + 0.25 * deterministic;
  sizes.estimate.error = needs_steady_log_z ? 0.5 : std::min(0.5, error);
}

}  // namespace

uint32_t lane_width(uint32_t chains) { return chains >= 4 && has_vector_lanes() ? kLanes : 1; }

// It starts from all that might help, and gives up the least useful part until the rest fits.
Sizes choose_sizes(const plugin::Problem& problem, const Settings& settings) {
  const Graph graph(problem.graph);
  const GraphTotals totals(graph);
  if (std::max({totals.entries, totals.weight_entries + totals.states, totals.terms + totals.links,
                kLanes * totals.variables}) > INT32_MAX) {
    throw Error(MRF_UNSUPPORTED, "the model has more than 2^27 variables, or its tables more than 2^31 entries in all");
  }
  const bool is_weighted = graph.factor_weights != nullptr;
  if (is_weighted) require_reason_for_weights(problem, settings, totals);
  Sizes sizes;
  sizes.estimate.kind = MRF_KIND_STOCHASTIC;
  if ((problem.outputs & MRF_COUNTS) != 0) sizes.count_total = graph.entry_total();
  if ((problem.outputs & MRF_JOINTS) != 0) sizes.joint_total = problem.joint_total();
  const bool fits_lanes = totals.most_states <= kMostLaneStates;
  const bool samples = (problem.outputs & kFromChains) != 0;
  const bool searches = (problem.outputs & MRF_BEST) != 0;
  const bool wants_blocks = !settings.plain && !is_weighted;
  sizes.searches_in_lanes = searches && fits_lanes && !(wants_blocks && searches_better_in_blocks(problem, totals));
  if ((samples && fits_lanes) || sizes.searches_in_lanes) {
    sizes.lane_chains = settings.chains.value_or(has_vector_lanes() ? 2 * kLanes : 8);
  }
  if ((samples && (wants_blocks || !fits_lanes)) || (searches && !sizes.searches_in_lanes)) {
    sizes.block_chains = settings.chains.value_or(affordable_chains(problem, totals));
  }
  if (samples && wants_blocks && !is_training_step(problem, problem.outputs))
    sizes.temperatures = settings.max_temperatures;

  // Even plain chains are checked with the help of blocks. Planning them cannot be stopped, so it gets little time. A
  // search in lanes only ends with them, and can do without.
  const bool needs_blocks = problem.outputs != MRF_BEST || !sizes.searches_in_lanes;
  const double affordable =
      (needs_blocks ? 0.15 : 0.01) * problem.time_limit / (400 * kNanosecond * (totals.links + 1));
  sizes.blockings = static_cast<uint32_t>(std::clamp(affordable, needs_blocks ? 1.0 : 0.0, settings.plain ? 1.0 : 4.0));
  if (is_weighted) sizes.blockings = 0;
  sizes.block_bytes = sizes.blockings * (totals.variables * 32 * settings.block_entries + 16 * totals.weight_entries);
  sizes.block_bytes = std::min(sizes.block_bytes, 4e9);

  while (count_bytes(problem, totals, sizes) > static_cast<double>(problem.memory_limit)) {
    if (sizes.block_bytes > static_cast<double>(problem.memory_limit) / 8) {
      sizes.block_bytes /= 2;
    } else if (sizes.temperatures > 1) {
      sizes.temperatures = sizes.temperatures * 3 / 4;
    } else if (sizes.blockings > 1) {
      --sizes.blockings;
    } else if (sizes.lane_chains > 0 && sizes.block_chains > 0) {
      sizes.block_chains = 0;
      sizes.searches_in_lanes = searches;
    } else if (sizes.blockings == 1) {
      sizes.blockings = 0;
      sizes.block_bytes = 0;
    } else if (!settings.chains && sizes.lane_chains + sizes.block_chains > 1) {
      sizes.lane_chains /= 2;
      sizes.block_chains /= 2;
    } else {
      break;
    }
  }
  guess_time_and_error(problem, settings, totals, sizes);
  return sizes;
}

}  // namespace mrf::gibbs
