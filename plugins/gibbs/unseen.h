// The test for states that no chain ever visited. R-hat cannot see them: chains that all stand still agree perfectly.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/log_space.h"
#include "plugins/gibbs/block_sweep.h"
#include "plugins/gibbs/chains.h"
#include "plugins/gibbs/program.h"
#include "plugins/gibbs/starts.h"

namespace mrf::gibbs {

struct MissedState {
  uint32_t variable;
  uint32_t state;
};

// An unseen state is no fault if the zeros rule it out, or if its conditionals at the chains' present assignments show
// it to be rare; a rare one is then credited in the statistics with that probability. Any other was missed, and the
// first of those is returned. Where couplings are nearly deterministic, the conditionals are those of whole blocks.
class UnseenStates {
 public:
  explicit UnseenStates(const Program& program) : program_(program), graph_(program.graph) {}

  std::optional<MissedState> find_missed(Context context, const Target& target, const Chains& chains, Starts& starts,
                                         ChainStatistics& statistics);

 private:
  struct Unseen : MissedState {
    double least_log = 0;  // Of its conditional probability, over the chains that were looked at.
    double log_sum = core::kLogZero;
  };

  void list(const Target& target, const Starts& starts, const ChainStatistics& statistics);
  void find_single_conditionals(const Target& target);
  uint32_t evaluate_conditionals(const Target& target, const Chains& chains);

  const Program& program_;
  const Graph& graph_;
  // Most runs see every state, so these take their memory on first use, and then keep it.
  std::vector<Unseen> unseen_;
  std::vector<int32_t> assignment_;
  std::vector<double> logs_;  // By state.
  std::optional<BlockScratch> scratch_;
};

}  // namespace mrf::gibbs
