#include "core/executor.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "mrf/plugin/error.hpp"

namespace mrf::core {
uint32_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
}

#ifdef __SANITIZE_THREAD__

// ThreadSanitizer cannot see how a packaged TBB synchronises, so it gets plain threads.
struct Executor::Arena {
  explicit Arena(uint32_t /*threads*/) {}

  template <class Work>
  void run(uint32_t workers, const Work& work) {
    std::vector<std::jthread> others;
    for (uint32_t worker = 1; worker < workers; ++worker) others.emplace_back(work, worker);
    work(0);
  }
};

#else

namespace {

// TBB does not survive a fork: its threads are gone in the child, perhaps with its locks.
std::atomic<bool> tbb_has_started = false;
bool tbb_is_lost = false;

}  // namespace

struct Executor::Arena {
  // TBB prints a warning when it is asked for more threads than there are cores.
  explicit Arena(uint32_t threads) : arena(static_cast<int>(std::min(threads, usable_cores()))) {}

  // Isolation keeps a thread that waits for an inner loop from starting another step of the outer one. Where threads
  // cannot start, as under a cap on memory, the caller does the steps that are left.
  template <class Work>
  void run(uint32_t workers, const Work& work) {
    try {
      if (is_usable()) {
        return arena.execute([&] {
          tbb::this_task_arena::isolate(
              [&] { tbb::parallel_for(uint32_t{0}, workers, work, tbb::simple_partitioner()); });
        });
      }
    } catch (const std::exception&) {
      failed = true;
    }
    work(0);
  }

  // An arena that has failed to start would make its next caller wait for ever.
  bool is_usable() {
    if (tbb_is_lost) return false;
    if (!tbb_has_started && !tbb_has_started.exchange(true))
      pthread_atfork(nullptr, nullptr, [] { tbb_is_lost = true; });
    std::call_once(started, [&] { failed = to_status([&] { arena.initialize(); }, [](const char*) {}) != MRF_OK; });
    return !failed;
  }

  // A lost arena is left as it is.
  ~Arena() {
    if (tbb_is_lost) new (&arena) tbb::task_arena();
  }

  tbb::task_arena arena;
  std::once_flag started;
  std::atomic<bool> failed = false;
};

#endif

Executor::Executor(uint32_t threads)
    : threads_(threads > 0 ? threads : std::max(usable_cores(), 1U)), arena_(std::make_shared<Arena>(threads_)) {}

// Workers take runs of steps that shrink toward the end: neighbouring steps stay on one core, and none finishes late.
void Executor::parallel_for(uint64_t count, mrf_loop_body body, void* data) const {
  const auto workers = static_cast<uint32_t>(std::min<uint64_t>(threads_, count));
  std::atomic<uint64_t> next = 0;
  const auto work = [&](uint32_t worker) {
    for (uint64_t seen = 0; seen < count; seen = next.load(std::memory_order_relaxed)) {
      const uint64_t length = 1 + (count - seen) / (uint64_t{8} * workers);
      const uint64_t begin = next.fetch_add(length, std::memory_order_relaxed);
      for (uint64_t index = begin; index < std::min(begin + length, count); ++index) body(data, index, worker);
    }
  };
  if (workers > 1) {
    arena_->run(workers, work);
  } else {
    work(0);
  }
}

}  // namespace mrf::core
