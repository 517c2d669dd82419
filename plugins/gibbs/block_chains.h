// Gibbs sampling for hard models: exact draws of blocks and, on request, parallel tempering.
//
// With tempering a chain has a replica at each temperature of a ladder, from beta = 1 to nearly 0, where it moves
// freely between modes. After each sweep, swaps are proposed between neighbouring temperatures, the even and the odd
// pairs in turn, and accepted with probability exp((beta - beta') (E' - E)), where E is a replica's log measure. Only
// the replica at beta = 1 is recorded.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "plugins/gibbs/block_sweep.h"
#include "plugins/gibbs/chains.h"
#include "plugins/gibbs/program.h"

namespace mrf::gibbs {

// The betas of chains that are not tempered.
inline constexpr std::array kNoLadder = {1.0};

class BlockChains final : public Chains {
 public:
  BlockChains(const Program& program, uint32_t threads);

  double sweep_seconds(mrf_outputs kept) const override;
  void set_target(Context context, const Target& target) override;
  void put(uint32_t chain, const int32_t* assignment) override;
  void get(uint32_t chain, int32_t* assignment) const override;
  void seed(core::Random& random) override;
  void advance(Context context, uint64_t times, uint64_t thin, mrf_outputs kept) override;
  void end_segment(Context context, uint64_t sweeps, mrf_outputs kept, ChainStatistics& statistics) override;

  // The inverse temperatures. After a change, the target must be set again and any new replicas put.
  std::span<const double> ladder() const { return betas_; }
  void set_ladder(std::span<const double> betas);

  // Builds the ladder. False, and still untempered, if it would take more than `most_temperatures`.
  bool temper(Context context, uint32_t most_temperatures);

 private:
  struct alignas(64) Chain {
    TableSums tables;
    std::vector<double> marginals;
    std::vector<std::vector<int32_t>> replicas;  // For each temperature.
    core::Random random;
    uint64_t turn = 0;  // It picks the schedule, and the pairs that swap.
  };

  uint32_t temperature_count() const { return betas_.size(); }
  void sweep(Chain& chain, mrf_outputs kept, uint32_t worker);
  void swap_replicas(Chain& chain) const;
  std::vector<double> trace_replica(Context context, uint32_t level, const TemperedTables& tempered,
                                    const double* log_tables);
  void temper_tables();

  const Program& program_;
  const Graph& graph_;
  std::span<const Schedule> schedules_;
  const int32_t* evidence_ = nullptr;
  ShiftedTables shifted_;
  std::vector<double> betas_;
  std::vector<TemperedTables> tempered_;  // For each temperature.
  bool tables_ready_ = false;
  std::vector<Chain> chains_;
  std::vector<BlockScratch> scratch_;  // For each worker.
};

}  // namespace mrf::gibbs
