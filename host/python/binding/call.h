// A call into the library, made without the GIL.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <optional>
#include <thread>
#include <type_traits>

#include "host/python/binding/binding.h"

namespace mrf::python {

// A host's log. Its messages wait until a call ends, so that no thread of the library or of XLA waits for the GIL.
void hold_message(mrf_log_level level, std::string_view message);

// The first exception from a signal handler or a callback cancels the work, and `run` raises it.
class Call {
 public:
  explicit Call(nb::handle progress = nb::none()) : progress_(progress) {}

  Monitor monitor();
  bool cancelled();

  template <class Body>
  std::invoke_result_t<Body> run(const Body& body) {
    if constexpr (std::is_void_v<decltype(body())>) {
      run([&] {
        body();
        return true;
      });
    } else {
      try {
        auto value = without_gil(body);
        finish();
        return value;
      } catch (const Error&) {
        finish();
        throw;
      }
    }
  }

  // The same, but if the work has a value to give after Ctrl-C, it returns that and leaves the exception in
  // `interrupt`.
  template <class Body>
  std::invoke_result_t<Body> run_past_interrupt(const Body& body, nb::object& interrupt) {
    std::optional<std::invoke_result_t<Body>> value;
    interrupt = nb::none();
    try {
      run([&] { value.emplace(body()); });
    } catch (const nb::python_error& error) {
      if (!value || !error.matches(PyExc_KeyboardInterrupt)) throw;
      interrupt = nb::borrow(error.value());
    }
    return std::move(*value);
  }

  // Runs `body` with the GIL, from any thread.
  template <class Body>
  void call_back(const Body& body) {
    const nb::gil_scoped_acquire acquire;
    try {
      if (!failed_) body();
    } catch (...) {
      failure_ = std::current_exception();
      failed_ = true;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  template <class Body>
  static auto without_gil(const Body& body) {
    const nb::gil_scoped_release release;
    return body();
  }

  void finish() const;

  nb::handle progress_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point last_poll_ = Clock::now();
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace mrf::python
