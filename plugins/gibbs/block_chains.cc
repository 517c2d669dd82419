#include "plugins/gibbs/block_chains.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace mrf::gibbs {
namespace {

// The chance of accepting a swap, for replicas `step` apart in beta that have these log measures.
double swap_chance(double step, double colder, double hotter) {
  return std::exp(std::min(step * (hotter - colder), 0.0));
}

double swap_rate(double step, std::span<const double> colder, std::span<const double> hotter) {
  double sum = 0;
  for (size_t i = 0; i < colder.size(); ++i) sum += swap_chance(step, colder[i], hotter[i]);
  return sum / static_cast<double>(colder.size());
}

}  // namespace

BlockChains::BlockChains(const Program& program, uint32_t threads)
    : Chains(program.sizes.block_chains),
      program_(program),
      graph_(program.graph),
      schedules_(program.schedules()),
      chains_(count(), {TableSums(program.sizes), std::vector<double>(graph_.state_total()), {}, core::Random()}),
      scratch_(threads, BlockScratch(graph_, schedules_)) {
  set_ladder(kNoLadder);
}

void BlockChains::set_ladder(std::span<const double> betas) {
  betas_.assign(betas.begin(), betas.end());
  tables_ready_ = false;
  for (Chain& chain : chains_) {
    chain.replicas.resize(betas.size());
    for (std::vector<int32_t>& replica : chain.replicas) replica.resize(graph_.variable_count);
  }
}

double BlockChains::sweep_seconds(mrf_outputs kept) const {
  const double once = mean_seconds(schedules_);
  const double swaps = temperature_count() > 1 ? temperature_count() * log_measure_seconds(graph_) : 0;
  return count() * (once * (temperature_count() + (kept != 0 ? 0.7 : 0)) + swaps + 10 * kNanosecond);
}

void BlockChains::seed(core::Random& random) {
  for (Chain& chain : chains_) {
    chain.random = split_stream(random);
    chain.turn = random();
  }
}

void BlockChains::set_target(Context /*context*/, const Target& target) {
  evidence_ = target.evidence;
  if (tables_ready_ && !program_.tables_may_change() && !target.is_annealed) return;
  shifted_.assign(graph_, target.log_tables, 1 / target.beta);
  temper_tables();
}

void BlockChains::temper_tables() {
  tempered_.resize(temperature_count());
  for (uint32_t level = 0; level < temperature_count(); ++level) {
    tempered_[level].assign(graph_, level == 0 ? shifted_.hard() : shifted_.soft(), betas_[level]);
  }
  tables_ready_ = true;
}

void BlockChains::put(uint32_t chain, const int32_t* assignment) {
  std::copy_n(assignment, graph_.variable_count, chains_[chain % count()].replicas[chain / count()].begin());
}

void BlockChains::get(uint32_t chain, int32_t* assignment) const {
  std::copy_n(chains_[chain % count()].replicas[chain / count()].begin(), graph_.variable_count, assignment);
}

void BlockChains::sweep(Chain& chain, mrf_outputs kept, uint32_t worker) {
  const Schedule& schedule = schedules_[chain.turn % schedules_.size()];
  for (uint32_t level = 0; level < temperature_count(); ++level) {
    const mrf_outputs recorded = level == 0 ? kept : 0;
    BlockSweep{graph_, schedule, tempered_[level], evidence_, scratch_[worker]}.draw(
        chain.replicas[level].data(), chain.random, (recorded & MRF_MARGINALS) != 0 ? chain.marginals.data() : nullptr,
        (recorded & MRF_COUNTS) != 0 ? chain.tables.counts.data() : nullptr);
  }
  swap_replicas(chain);
  ++chain.turn;
  if ((kept & MRF_JOINTS) == 0) return;
  program_.for_each_joint(
      [&](Scope scope, size_t start) { ++chain.tables.joints[start + graph_.entry(scope, chain.replicas[0].data())]; });
}

// At beta = 1 the zeros are hard, so a swap that would bring a replica at a zero there is refused.
void BlockChains::swap_replicas(Chain& chain) const {
  for (uint32_t level = chain.turn % 2; level + 1 < temperature_count(); level += 2) {
    const double colder = graph_.log_measure(tempered_[level].logs, chain.replicas[level].data());
    const double hotter = graph_.log_measure(tempered_[level].logs, chain.replicas[level + 1].data());
    if (chain.random.uniform() < swap_chance(betas_[level] - betas_[level + 1], colder, hotter)) {
      std::swap(chain.replicas[level], chain.replicas[level + 1]);
    }
  }
}

void BlockChains::advance(Context context, uint64_t times, uint64_t thin, mrf_outputs kept) {
  share_work(context, count(), sweep_seconds(kept) * times * thin, [&](size_t chain, uint32_t worker) {
    for (uint64_t time = 0; time < times; ++time) {
      for (uint64_t step = 1; step <= thin; ++step) sweep(chains_[chain], step == thin ? kept : 0, worker);
    }
  });
}

// Sweeps one replica of each chain for a while, and returns the log measures that it passed through, under
// `log_tables`. A stop cuts the trace short, which spoils only the spacing of the ladder.
std::vector<double> BlockChains::trace_replica(Context context, uint32_t level, const TemperedTables& tempered,
                                               const double* log_tables) {
  constexpr size_t kUnmeasured = 8;
  constexpr size_t kMeasured = 16;
  const size_t each = std::max<size_t>(kMeasured, 8 * kMeasured / count());
  std::vector<double> trace(count() * each);
  context.parallel_for(count(), [&](size_t index, uint32_t worker) {
    Chain& chain = chains_[index];
    int32_t* const replica = chain.replicas[level].data();
    for (size_t step = 0; step < kUnmeasured + each && !context.should_stop(); ++step) {
      const Schedule& schedule = schedules_[step % schedules_.size()];
      BlockSweep{graph_, schedule, tempered, evidence_, scratch_[worker]}.draw(replica, chain.random);
      if (step >= kUnmeasured) trace[index * each + step - kUnmeasured] = graph_.log_measure(log_tables, replica);
    }
  });
  return trace;
}

// The ladder is built by cooling from beta = 0, since a replica that starts cold may be trapped. A step shrinks until
// the replicas at its ends would swap often enough, and grows where they swap easily.
bool BlockChains::temper(Context context, uint32_t most_temperatures) {
  constexpr double kLeastSwapRate = 0.35;
  tables_ready_ = false;
  TemperedTables tempered;
  const auto add_temperature = [&](double beta) {
    for (Chain& chain : chains_) chain.replicas.push_back(chain.replicas.back());
    betas_.push_back(beta);
    tempered.assign(graph_, shifted_.soft(), beta);
    return trace_replica(context, temperature_count() - 1, tempered, shifted_.soft());
  };
  std::vector<double> hotter = add_temperature(0);
  double step = 2 / (1 + shifted_.widest_range() * std::sqrt(graph_.factor_count));
  for (uint32_t tries = 0;
       tries < 3 * most_temperatures && temperature_count() <= most_temperatures && !context.should_stop(); ++tries) {
    const double beta = betas_.back();
    if (beta + step >= 1) {
      const double rate = swap_rate(1 - beta, trace_replica(context, 0, tempered_[0], shifted_.hard()),
                                    trace_replica(context, temperature_count() - 1, tempered, shifted_.hard()));
      if (rate >= kLeastSwapRate / 2) {
        std::reverse(betas_.begin() + 1, betas_.end());
        for (Chain& chain : chains_) std::reverse(chain.replicas.begin() + 1, chain.replicas.end());
        temper_tables();
        return true;
      }
      step = (1 - beta) / 2;
    }
    std::vector<double> colder = add_temperature(beta + step);
    if (const double rate = swap_rate(step, colder, hotter); rate >= kLeastSwapRate) {
      hotter = std::move(colder);
      step *= 0.6 + 1.4 * rate;
    } else {
      for (Chain& chain : chains_) chain.replicas.pop_back();
      betas_.pop_back();
      tempered.assign(graph_, shifted_.soft(), beta);
      step *= 0.6;
    }
  }
  set_ladder(kNoLadder);
  temper_tables();
  return false;
}

void BlockChains::end_segment(Context /*context*/, uint64_t sweeps, mrf_outputs kept, ChainStatistics& statistics) {
  for (Chain& chain : chains_) {
    if ((kept & kTables) != 0) chain.tables.drain_into(statistics.tables);
    for (size_t state = 0; (kept & MRF_MARGINALS) != 0 && state < chain.marginals.size(); ++state) {
      const double visits = std::exchange(chain.marginals[state], 0);
      statistics.visits[state] += visits;
      statistics.squares[state] += visits * visits / static_cast<double>(sweeps);
    }
  }
  for (uint32_t factor = 0; (kept & MRF_COUNTS) != 0 && factor < graph_.factor_count; ++factor) {
    if (graph_.scope(factor).empty())
      graph_.table_of(factor, statistics.tables.counts.data())[0] += static_cast<double>(sweeps * count());
  }
}

}  // namespace mrf::gibbs
