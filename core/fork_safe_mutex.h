// A child process has only the thread that forked. A mutex that another thread held would stay locked there for ever.
#pragma once

#include <functional>
#include <list>
#include <mutex>

namespace mrf::core {

// A fork waits until it holds every one of these, so the child finds what they guard whole. So none may be held while
// a caller's function runs.
//
// Declare it after all that it guards.
class ForkSafeMutex : public std::mutex {
 public:
  // `in_child` runs there with the mutex held, to forget what the other threads were doing.
  explicit ForkSafeMutex(std::function<void()> in_child = nullptr);
  ~ForkSafeMutex();

 private:
  struct Registry;

  std::function<void()> in_child_;
  std::list<ForkSafeMutex*>::iterator place_;
};

// For `in_child`: makes a new one in its place, whatever threads were holding it or waiting on it.
template <class Lockable>
void renew(Lockable& lockable) {
  new (&lockable) Lockable();
}

}  // namespace mrf::core
