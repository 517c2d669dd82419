#include "host/isolation/worker.h"

#include <sys/socket.h>

#include <algorithm>
#include <optional>
#include <system_error>

#include "core/units.h"
#include "host/runtime/loader/location.h"
#include "host/runtime/messages.h"
#include "libmrf/worker.pb.h"

namespace mrf::runtime {
namespace {

constexpr std::chrono::milliseconds kWatchInterval(5);
constexpr std::chrono::seconds kTimeToStop(1);

process::ChildProcess start_worker(int socket, const PluginFile& file) {
  const files::Descriptor theirs(socket, "a socket for a worker", "make");
  std::vector<int> descriptors = {process::kNullDevice, process::kNullDevice, process::kInherited, socket};
  if (file.copy != nullptr) descriptors.push_back(file.copy->number());
  const std::string program = worker_program();
  try {
    return process::ChildProcess(process::CommandLine{{program}, descriptors, /*detached=*/true});
  } catch (const std::system_error& error) {
    files::throw_system_error("start", program, error.code().value());
  }
}

// False for the reply that ends a call.
bool pass_on_event(const proto::WorkerReply& reply, plugin::Context context) {
  if (reply.has_log()) context.log(reply.log().level(), reply.log().message());
  if (reply.has_progress()) context.progress(reply.progress().stage().c_str(), reply.progress().fraction());
  return reply.has_log() || reply.has_progress();
}

}  // namespace

Worker::SocketPair::SocketPair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    files::throw_system_error("make", "a socket for a worker", errno);
  }
  ours = ends[0];
  theirs = ends[1];
}

Worker::Worker(const PluginFile& file, SocketPair sockets)
    : channel_(sockets.ours), process_(start_worker(sockets.theirs, file)) {}

proto::WorkerReply Worker::load(const PluginFile& file, std::span<const mrf_setting> settings,
                                plugin::Context context) {
  proto::WorkerRequest request;
  request.set_action(proto::WorkerRequest::LOAD);
  proto::WorkerRequest::Load& load = *request.mutable_load();
  load.set_library_version(MRF_VERSION);
  load.set_path(file.path);
  load.set_copied(file.copy != nullptr);
  for (const std::string& dependency : file.dependencies) load.add_dependencies(dependency);
  load.set_threads(context.threads());
  for (const mrf_setting& setting : settings) {
    proto::WorkerRequest::Setting& added = *load.add_settings();
    added.set_key(setting.key);
    added.set_value(setting.value);
  }
  proto::WorkerReply reply = call(request, context, {.for_plugin = 1 << 30});
  loaded_bytes_ = process_.resident_bytes();
  return reply;
}

proto::WorkerReply Worker::call(proto::WorkerRequest& request, plugin::Context context, MemoryLimit limit) {
  request.set_seconds_left(context.seconds_left());
  channel_.send(request);
  proto::WorkerReply reply;
  try {
    await(reply, context, limit);
  } catch (...) {
    process_.end();  // Whatever it is doing, it is out of step.
    throw;
  }
  for (const std::string& warning : reply.result().warnings()) context.warn(warning);
  for (const auto& figure : reply.result().diagnostics()) context.diagnose(figure.name().c_str(), figure.value());
  const mrf_status status = reply.status() >= MRF_OK && reply.status() < MRF_FAILED ? reply.status() : MRF_FAILED;
  if (status != MRF_OK) throw Error(status, reply.reason());
  return reply;
}

void Worker::await(proto::WorkerReply& reply, plugin::Context context, MemoryLimit limit) {
  std::optional<Clock::time_point> must_have_stopped;
  for (;;) {
    if (!must_have_stopped && context.should_stop()) {
      channel_.send(proto::WorkerRequest());
      must_have_stopped = Clock::now() + kTimeToStop;
    }
    check_memory(limit);
    const bool open = channel_.exchange(kWatchInterval.count());
    while (channel_.receive(reply)) {
      if (!pass_on_event(reply, context)) return;
    }
    if (!open) fail(MRF_FAILED, "its worker process {}", process::say_ending(process_.end()));
    if (must_have_stopped && Clock::now() > *must_have_stopped) {
      context.log(MRF_LOG_INFO, "a plugin did not stop when it was told to, so its worker process was ended");
      fail(MRF_STOPPED, "it did not stop when it was told to");
    }
  }
}

// Watching, unlike a limit on the address space, lets the message name the cause: most code crashes on a failed malloc.
void Worker::check_memory(MemoryLimit limit) {
  constexpr double kForLibraries = 64 << 20;  // Code, stacks, and what the allocator keeps.
  const Clock::time_point now = Clock::now();
  if (now < next_memory_check_) return;
  next_memory_check_ = now + kWatchInterval;
  const double taken = static_cast<double>(process_.resident_bytes()) - static_cast<double>(loaded_bytes_);
  if (taken <= limit.for_plugin + limit.for_messages + kForLibraries) return;
  fail(MRF_TOO_LARGE, "its worker process took {} of memory and the limit is {}, so it was ended",
       core::say_bytes(taken), core::say_bytes(limit.for_plugin));
}

void Worker::tell(const proto::WorkerRequest& request) {
  if (process_.is_ours()) channel_.send(request);
}

uint64_t Worker::peak_bytes() const { return std::max(process_.peak_bytes(), loaded_bytes_) - loaded_bytes_; }

}  // namespace mrf::runtime
