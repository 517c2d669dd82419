// A state's chains, with whichever method they need: lanes, then blocks, then blocks with tempering.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "plugins/gibbs/block_chains.h"
#include "plugins/gibbs/starts.h"

namespace mrf::gibbs {

// Saved states hold these numbers.
enum class Method : uint32_t { kNeverRun = 0, kInLanes = 1, kInBlocks = 2 };

// All that a continued run needs besides the chains' assignments and their ladder.
struct Continuation {
  core::Random random;
  uint64_t runs = 0;  // Since the chains began.
  uint64_t thin = 1;  // Between samples.
  Method method = Method::kNeverRun;
  uint32_t next_chain = 0;  // To give a sample.
  bool mixing = false;      // Whether the chains passed their last test.
};

class Ensemble {
 public:
  // It makes the chains of the first method. Those of another are made when they are needed, which is seldom.
  Ensemble(const Program& program, uint32_t threads);

  bool has_chains() const { return (program_.problem.outputs & kFromChains) != 0; }
  Chains& chains() { return chains_for(continuation.method); }
  std::span<const double> ladder() const {
    return continuation.method == Method::kInBlocks ? blocks_->ladder() : kNoLadder;
  }

  // New chains, at `start` or else at random. Returns whether their starts are dispersed.
  bool begin(Context context, const Target& target, Starts& starts, const int32_t* start, double seconds);

  // The same chains, under tables that may have changed.
  void resume(Context context, const Target& target, Starts& starts);

  // Changes to the next method, if there is one that can make a useful number of sweeps in `seconds`.
  bool escalate(Context context, const Target& target, double seconds);

  // Changes to this method and ladder, or to the nearest that the program has room for. The chains must then be put.
  void switch_to(Method method, std::span<const double> betas);

  Continuation continuation;

 private:
  Chains& chains_for(Method method);

  const Program& program_;
  uint32_t threads_;
  std::unique_ptr<Chains> lanes_;
  std::optional<BlockChains> blocks_;
};

}  // namespace mrf::gibbs
