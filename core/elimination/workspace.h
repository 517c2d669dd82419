// The scratch memory and the threads with which tables are worked on.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/elimination/underflow.h"
#include "core/parallel.h"

namespace mrf::core {

// The scratch that contractions need, in entries.
struct ScratchSize {
  size_t shared = 0;
  size_t per_worker = 0;
  bool parallel = false;  // Without it, there is room for one worker, and the others are not used.

  void cover(const ScratchSize& other) {
    shared = std::max(shared, other.shared);
    per_worker = std::max(per_worker, other.per_worker);
    parallel |= other.parallel;
  }
  size_t total(uint32_t threads) const { return shared + per_worker * (parallel ? threads : 1); }
};

struct Workspace {
  plugin::Context context;
  double* scratch;  // Best aligned to a cache line.
  ScratchSize size;
  bool interruptible = true;  // Whether a loop throws when the context says to stop, leaving its table half written.
  UnderflowWatch underflow = {};  // Hears from the other threads; the caller begins and checks on its own.

  uint32_t workers() const { return size.parallel ? context.threads() : 1; }
  double* scratch_of(uint32_t worker) const { return scratch + size.shared + worker * size.per_worker; }

  // Calls task(index, worker) for each index below `count`.
  template <class Task>
  void for_each_task(size_t count, const Task& task) {
    const auto watched = [&](size_t index, uint32_t worker) {
      if (interruptible) context.throw_if_stopped();
      UnderflowWatch::begin();
      task(index, worker);
      underflow.check();
    };
    underflow.check();
    if (size.parallel) return context.parallel_for(count, watched);
    for (size_t index = 0; index < count; ++index) watched(index, 0);
  }

  // Calls body(begin, end) on ranges that cover a table of `entries`.
  template <class Body>
  void for_each_range(size_t entries, const Body& body) {
    constexpr size_t kGrain = 1 << 15;
    if (entries <= kGrain) return body(0, entries);
    for_each_task(divide_up(entries, kGrain), [&](size_t range, uint32_t /*worker*/) {
      body(range * kGrain, std::min(entries, (range + 1) * kGrain));
    });
  }
};

}  // namespace mrf::core
