// Where chains begin: at assignments of positive measure that agree with the evidence.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "plugins/gibbs/chains.h"
#include "plugins/gibbs/program.h"
#include "plugins/gibbs/start_search.h"

namespace mrf::gibbs {

class Starts {
 public:
  using Take = std::function<void(uint32_t chain, const int32_t* assignment)>;

  explicit Starts(const Program& program);

  // Throws MRF_IMPOSSIBLE if the zeros plainly rule the evidence out.
  void set_target(const Target& target);

  // Throws MRF_INVALID for a start that no chain could be at.
  void check(const int32_t* start) const;

  // Gives `start` to every chain or, if it is null, starts of several kinds, to find different modes if there are any.
  // Those come in pairs with their states in opposite order. `seconds` bounds the search; it throws if that finds
  // nothing. Returns whether each chain has a start of its own.
  bool place(Context context, const int32_t* start, uint32_t count, double seconds, core::Random& random,
             const Take& take);

  // Moves the chains that changed tables have left on a zero.
  void repair_chains(Context context, Chains& chains, core::Random& random);

  // False if it is proved that the variable cannot be in the state. `near` is any assignment.
  bool may_hold(Context context, uint32_t variable, uint32_t state, const int32_t* near, int64_t& effort);
  bool plainly_forbids(uint32_t variable, uint32_t state) const {
    return has_zeros_ && !search_.allows(variable, state);
  }

 private:
  void propose(uint32_t chain, core::Random& random);
  void grow_preferred(core::Random& random);
  void repair_or_throw(Context context, double seconds, core::Random& random);

  const Graph& graph_;
  const Incidence& incidence_;
  Target target_;
  bool has_zeros_ = false;
  StartSearch search_;
  std::vector<int32_t> preferred_states_;
  std::vector<int32_t> assignment_;
  std::vector<int32_t> attempt_;
  std::vector<uint32_t> by_degree_;  // The variables, from the one in the most factors down.
  std::vector<double> logs_;
  const core::Random fixed_random_;  // For searches that must not disturb the chains' streams.
};

}  // namespace mrf::gibbs
