#include "core/fork_safe_mutex.h"

#include <pthread.h>

#include <algorithm>
#include <thread>

namespace mrf::core {

struct ForkSafeMutex::Registry {
  // It is never destroyed, since threads may still be at work as the process exits.
  static Registry& get() {
    static Registry& only = *new Registry();
    return only;
  }

  Registry() {
    pthread_atfork([] { get().lock_all(); }, [] { get().unlock_all(); },
                   [] {
                     for (const ForkSafeMutex* each : get().all) {
                       if (each->in_child_) each->in_child_();
                     }
                     get().unlock_all();
                   });
  }

  // A thread may hold one while it waits for another, or for the registry. So at one that stays busy, it lets all go.
  void lock_all() {
    const auto take = [](ForkSafeMutex* each) {
      for (int tries = 0; tries < 100; ++tries, std::this_thread::yield()) {
        if (each->try_lock()) return true;
      }
      return false;
    };
    for (;; std::this_thread::sleep_for(std::chrono::microseconds(100))) {
      mutex.lock();
      const auto busy = std::ranges::find_if_not(all, take);
      if (busy == all.end()) return;
      std::for_each(all.begin(), busy, [](ForkSafeMutex* each) { each->unlock(); });
      mutex.unlock();
    }
  }

  void unlock_all() {
    for (ForkSafeMutex* each : all) each->unlock();
    mutex.unlock();
  }

  std::mutex mutex;
  std::list<ForkSafeMutex*> all;
};

ForkSafeMutex::ForkSafeMutex(std::function<void()> in_child) : in_child_(std::move(in_child)) {
  Registry& registry = Registry::get();
  const std::scoped_lock held(registry.mutex);
  place_ = registry.all.insert(registry.all.end(), this);
}

ForkSafeMutex::~ForkSafeMutex() {
  Registry& registry = Registry::get();
  const std::scoped_lock held(registry.mutex);
  registry.all.erase(place_);
}

}  // namespace mrf::core
