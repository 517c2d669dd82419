// Gibbs sampling for hard models: exact draws of blocks and, on request, parallel tempering.
//
// With tempering a chain has a replica on each rung of a ladder, from beta = 1 to nearly 0, where it moves freely
// between modes. After each sweep neighbouring rungs offer to swap, the even and the odd pairs in turn, and accept with
// probability exp((beta - beta') (E' - E)), where E is a replica's log measure. Only the first rung is tallied.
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
  void aim(Context context, const Target& target) override;
  void put(uint32_t chain, const int32_t* assignment) override;
  void get(uint32_t chain, int32_t* assignment) const override;
  void seed(core::Random& random) override;
  void advance(Context context, uint64_t times, uint64_t thin, mrf_outputs kept) override;
  void end_segment(Context context, uint64_t sweeps, mrf_outputs kept, Tally& tally) override;

  // The beta of each rung. After a change, the chains must be aimed again and any new replicas put.
  std::span<const double> ladder() const { return betas_; }
  void set_ladder(std::span<const double> betas);

  // Builds the ladder. False, and still untempered, if it would take more than `most_rungs`.
  bool temper(Context context, uint32_t most_rungs);

 private:
  struct alignas(64) Chain {
    TableSums tables;
    std::vector<double> marginals;
    std::vector<std::vector<int32_t>> replicas;  // For each rung.
    core::Random random;
    uint64_t turn = 0;  // It picks the schedule, and the pairs that swap.
  };

  uint32_t rung_count() const { return betas_.size(); }
  void sweep(Chain& chain, mrf_outputs kept, uint32_t worker);
  void swap_replicas(Chain& chain) const;
  std::vector<double> trace_rung(Context context, uint32_t rung, const Heat& heat, const double* judge);
  void heat_rungs();

  const Program& program_;
  const Graph& graph_;
  std::span<const Schedule> schedules_;
  const int32_t* evidence_ = nullptr;
  Landscape landscape_;
  std::vector<double> betas_;
  std::vector<Heat> heats_;  // For each rung.
  bool heated_ = false;
  std::vector<Chain> chains_;
  std::vector<BlockScratch> scratch_;  // For each worker.
};

}  // namespace mrf::gibbs
