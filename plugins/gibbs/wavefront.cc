#include "plugins/gibbs/wavefront.h"

#include <functional>
#include <queue>
#include <utility>

namespace mrf::gibbs {

std::vector<Phase> plan_wavefront(const LanePlan& plan, uint32_t sweeps, uint32_t parts) {
  const size_t count = plan.chunks.size();
  std::vector<uint32_t> left(count, sweeps);
  std::vector<uint32_t> awaited(count);  // The neighbours whose turn it is.
  using Placed = std::pair<float, uint32_t>;
  std::priority_queue<Placed, std::vector<Placed>, std::greater<>> ready;
  const auto offer = [&](uint32_t chunk) {
    if (awaited[chunk] == 0 && left[chunk] > 0) ready.emplace(plan.chunks[chunk].position, chunk);
  };
  for (uint32_t chunk = 0; chunk < count; ++chunk) {
    for (const uint32_t other : plan.neighbours[chunk]) awaited[chunk] += other < chunk ? 1 : 0;
    offer(chunk);
  }

  std::vector<Phase> phases;
  while (!ready.empty()) {
    const double shift = phases.size() % 2 == 0 ? 0 : 0.5;
    const auto part_of = [&](uint32_t chunk) {
      return static_cast<uint32_t>(plan.chunks[chunk].position * parts + shift) % parts;
    };
    Phase& phase = phases.emplace_back(parts);
    std::vector<uint32_t> told_later;
    while (!ready.empty()) {
      const uint32_t chunk = ready.top().second;
      ready.pop();
      phase[part_of(chunk)].push_back(chunk);
      --left[chunk];
      awaited[chunk] = plan.neighbours[chunk].size();
      offer(chunk);
      for (const uint32_t other : plan.neighbours[chunk]) {
        if (part_of(other) != part_of(chunk)) {
          told_later.push_back(other);
        } else if (--awaited[other] == 0) {
          offer(other);
        }
      }
    }
    for (const uint32_t chunk : told_later) {
      if (--awaited[chunk] == 0) offer(chunk);
    }
  }
  return phases;
}

}  // namespace mrf::gibbs
