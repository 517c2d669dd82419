// Parallel loops whose results do not depend on the number of threads: the work is cut by its size alone, and partial
// results are combined in order.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>

#include "mrf/plugin/context.hpp"

namespace mrf::core {

using plugin::Context;

constexpr size_t divide_up(size_t count, size_t step) { return (count + step - 1) / step; }
constexpr size_t round_up(size_t count, size_t step) { return divide_up(count, step) * step; }

// For work that is itself one step of a parallel loop: the same context, with one thread.
class SerialContext {
 public:
  explicit SerialContext(Context context) : copy_(*context.get()) { copy_.threads = 1; }

  Context get() const { return Context(&copy_); }

 private:
  mrf_context copy_;
};

// Calls body(begin, end, worker) on consecutive ranges of `grain` indices.
template <class Body>
void parallel_ranges(Context context, size_t count, size_t grain, const Body& body) {
  context.parallel_for(divide_up(count, grain), [&](size_t range, uint32_t worker) {
    body(range * grain, std::min(count, (range + 1) * grain), worker);
  });
}

// The sum of term(begin, end, worker) over consecutive ranges of at least `grain` indices.
template <class Term>
double parallel_sum(Context context, size_t count, size_t grain, const Term& term) {
  std::array<double, 256> sums;
  grain = std::max(grain, divide_up(count, sums.size()));
  parallel_ranges(context, count, grain,
                  [&](size_t begin, size_t end, uint32_t worker) { sums[begin / grain] = term(begin, end, worker); });
  return std::accumulate(sums.begin(), sums.begin() + divide_up(count, grain), 0.0);
}

}  // namespace mrf::core
