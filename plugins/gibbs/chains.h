// A set of independent Markov chains. Lanes are the fastest; blocks mix on the hardest models.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/parallel.h"
#include "core/random.h"
#include "mrf/plugin/query.h"
#include "plugins/gibbs/conditional.h"
#include "plugins/gibbs/statistics.h"

namespace mrf::gibbs {

using plugin::Context;

// Times are guessed from operation counts and never read from a clock, so that a seed fixes the result.
inline constexpr double kNanosecond = 1e-9;

// Lanes are fastest when they are asked for a multiple of this many sweeps.
inline constexpr uint64_t kWaveSweeps = 16;

// As Context::parallel_for, but on the caller's thread if all the steps together take too few `seconds` to share.
template <class Body>
void share_work(Context context, size_t count, double seconds, const Body& body) {
  constexpr double kWorthSharing = 30e-6;
  if (seconds >= kWorthSharing) return context.parallel_for(count, body);
  for (size_t index = 0; index < count; ++index) body(index, uint32_t{0});
}

class Chains {
 public:
  explicit Chains(uint32_t count) : count_(count) {}
  virtual ~Chains() = default;

  uint32_t count() const { return count_; }

  // For one sweep of all chains on one thread, with `kept` among MRF_MARGINALS, MRF_COUNTS and MRF_JOINTS recorded.
  virtual double sweep_seconds(mrf_outputs kept) const = 0;

  // The target must outlive the sweeps, and every chain must be at an assignment that it allows.
  virtual void set_target(Context context, const Target& target) = 0;

  // With tempering, the numbers from count() on are those of the chains' replicas, from the coldest to the hottest.
  virtual void put(uint32_t chain, const int32_t* assignment) = 0;
  virtual void get(uint32_t chain, int32_t* assignment) const = 0;

  // Begins new random streams. Each series of sweeps does, so that a saved state need hold only `random`.
  virtual void seed(core::Random& random) = 0;

  // Makes `thin` sweeps and records the last, so many `times`.
  virtual void advance(Context context, uint64_t times, uint64_t thin, mrf_outputs kept) = 0;

  // Moves what the last `sweeps` kept sweeps saw into the statistics.
  virtual void end_segment(Context context, uint64_t sweeps, mrf_outputs kept, ChainStatistics& statistics) = 0;

 private:
  uint32_t count_;
};

// A new stream, whose state is drawn from another.
inline core::Random split_stream(core::Random& random) {
  return std::bit_cast<core::Random>(std::array{random(), random(), random(), random()});
}

}  // namespace mrf::gibbs
