#include "host/python/binding/call.h"
#include "core/fork_safe_mutex.h"

#include <mutex>
#include <utility>

namespace mrf::python {
namespace {

// Taking the GIL can cost a few milliseconds while other threads run.
constexpr std::chrono::milliseconds kPollPeriod(50);
constexpr size_t kMostHeldMessages = 1000;

struct HeldMessages {
  std::vector<std::pair<mrf_log_level, std::string>> list;
  core::ForkSafeMutex mutex;
};

// Never destroyed, since compiled code may still be running as the process exits.
HeldMessages& held = *new HeldMessages();

void log_held_messages() {
  std::unique_lock lock(held.mutex);
  const auto messages = std::exchange(held.list, {});
  lock.unlock();
  for (const auto& [level, message] : messages) {
    const char* method = level == MRF_LOG_WARNING ? "warning" : level == MRF_LOG_INFO ? "info" : "debug";
    nb::module_::import_("logging").attr("getLogger")("mrfkit").attr(method)("%s", to_text(message));
  }
}

}  // namespace

void hold_message(mrf_log_level level, std::string_view message) {
  const std::scoped_lock lock(held.mutex);
  if (held.list.size() < kMostHeldMessages) held.list.emplace_back(level, message);
}

Monitor Call::monitor() {
  Monitor monitor = {.cancelled = [this] { return cancelled(); }};
  if (!progress_.is_none()) {
    monitor.progress = [this](std::string_view stage, double fraction) {
      call_back([&] { progress_(to_text(stage), fraction); });
    };
  }
  return monitor;
}

// Python runs signal handlers on its main thread only, so the library's own threads have nothing to look for.
bool Call::cancelled() {
  if (std::this_thread::get_id() == caller_ && Clock::now() - last_poll_ > kPollPeriod) {
    call_back([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
    last_poll_ = Clock::now();
  }
  return failed_;
}

void Call::finish() const {
  log_held_messages();
  if (failed_) std::rethrow_exception(failure_);
}

}  // namespace mrf::python
