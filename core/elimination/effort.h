// Counts the work of a search in steps of about a nanosecond, so that its course does not depend on a clock.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "mrf/plugin/context.hpp"

namespace mrf::core {

// A search has this many searchers side by side, whatever the number of threads.
inline constexpr size_t kSearchers = 2;

class Effort {
 public:
  // With a context, it throws within a few milliseconds of being told to stop.
  explicit Effort(std::optional<plugin::Context> context) : context_(context) {}

  double spent() const { return static_cast<double>(spent_); }

  void spend(uint64_t steps) {
    spent_ += steps;
    if (spent_ < next_poll_) return;
    next_poll_ = spent_ + kPollInterval;
    if (context_) context_->throw_if_stopped();
  }

  // Calls search(index, its own effort) for each index below kSearchers, and adds up what they spend.
  template <class Search>
  void spend_side_by_side(const Search& search) {
    std::array<uint64_t, kSearchers> costs{};
    const auto step = [&](size_t index, uint32_t /*worker*/) {
      Effort own(context_);
      search(index, own);
      costs[index] = own.spent_;
    };
    if (context_ && spent_ >= kParallelEffort) {
      context_->parallel_for(kSearchers, step);
    } else {
      for (size_t index = 0; index < kSearchers; ++index) step(index, 0);
    }
    for (const uint64_t cost : costs) spend(cost);
  }

 private:
  static constexpr uint64_t kPollInterval = 1'000'000;
  static constexpr uint64_t kParallelEffort = 300'000;  // A shorter search is not worth waking a thread for.

  std::optional<plugin::Context> context_;
  uint64_t spent_ = 0;
  uint64_t next_poll_ = kPollInterval;
};

}  // namespace mrf::core
