// The worker's end: it holds one plugin, and serves the host's requests in turn.
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <optional>
#include <thread>
#include <unordered_map>

#include "host/isolation/wire.h"
#include "host/isolation/worker.h"
#include "host/runtime/messages.h"
#include "host/runtime/session/result.h"
#include "libmrf/worker.pb.h"

namespace mrf::runtime {
namespace {

// The socket alone is not enough, since a fork of the parent may hold it open. And the kernel's own signal for a
// parent's death comes when the thread that started us ends.
void end_with_parent() {
  const auto parent = static_cast<int>(syscall(SYS_pidfd_open, getppid(), 0));
  const auto watch = [parent] {
    pollfd watched[] = {{kWorkerSocket, POLLRDHUP, 0}, {parent, POLLIN, 0}};
    TEMP_FAILURE_RETRY(poll(watched, 2, -1));
    _exit(0);
  };
  try {
    std::thread(watch).detach();
  } catch (const std::system_error& error) {
    fail(MRF_FAILED, "cannot start a thread: {}", error.what());
  }
}

class Server {
 public:
  [[noreturn]] void serve() {
    for (proto::WorkerRequest request;;) {
      while (!channel_.receive(request)) exchange(-1);
      if (request.action() == proto::WorkerRequest::STOP) continue;  // The call that it was for has ended.
      if (request.action() == proto::WorkerRequest::FREE) {
        for (const uint64_t id : request.freed()) {
          states_.erase(id);
          programs_.erase(id);
        }
        continue;
      }
      proto::WorkerReply reply;
      const auto respond = [&] {
        request.action() == proto::WorkerRequest::LOAD ? load(request.load(), reply) : perform(request, reply);
        send(reply);
      };
      const mrf_status status = to_status(respond, [&](const char* reason) {
        reply.Clear();
        reply.set_reason(without_name(reason));
      });
      reply.set_status(status);
      if (status != MRF_OK) send(reply);
    }
  }

 private:
  struct HeldProgram {
    HeldProgram(proto::Problem message, std::shared_ptr<const Configured> backend, Context context)
        : problem(std::move(message)), program(provider_of(std::move(backend)), problem.get(), context) {}

    DecodedProblem problem;
    Program program;
  };

  // A Program puts the plugin's name before a reason, and the host has a Program of its own.
  std::string without_name(const std::string& reason) const {
    const std::string name = backend_ != nullptr ? fmt::format("{}: ", backend_->name()) : "";
    return reason.substr(reason.starts_with(name) ? name.size() : 0);
  }

  void exchange(int milliseconds) {
    if (!channel_.exchange(milliseconds)) _exit(0);
  }

  void send(const proto::WorkerReply& reply) {
    const std::scoped_lock lock(channel_mutex_);
    for (channel_.send(reply); channel_.is_sending();) exchange(-1);
  }

  void load(const proto::WorkerRequest::Load& load, proto::WorkerReply& reply) {
    if (load.library_version() != MRF_VERSION) {
      fail(MRF_FAILED, "the worker program runs on libmrf " MRF_VERSION ", and the host on {}", load.library_version());
    }
    PluginFile file{load.path(), nullptr, {load.dependencies().begin(), load.dependencies().end()}};
    if (load.copied()) file.copy = std::make_shared<const files::Descriptor>(kWorkerPluginCopy, file.path, "open");
    std::shared_ptr<const Plugin> plugin;
    try {
      plugin = std::make_shared<const Plugin>(file);
    } catch (const Error&) {
      file.find_dependencies();
      plugin = std::make_shared<const Plugin>(file);
    }
    std::vector<mrf_setting> settings;
    for (const auto& setting : load.settings()) settings.push_back({setting.key().c_str(), setting.value().c_str()});
    backend_ = configure({plugin}, settings).front();
    host_.emplace(mrf_host_options{sizeof(mrf_host_options), load.threads(), send_log, this});
    *reply.mutable_plugin() = plugin->description()->message();
    for (const std::string& dependency : file.dependencies) reply.add_dependencies(dependency);
  }

  void perform(proto::WorkerRequest& request, proto::WorkerReply& reply) {
    const mrf_monitor monitor = {sizeof(mrf_monitor), send_progress, is_told_to_stop, this};
    const Call call(*host_, &monitor, request.seconds_left());
    const Context context = call.context();
    if (request.action() == proto::WorkerRequest::ESTIMATE) {
      programs_.try_emplace(request.program(), std::move(*request.mutable_problem()), backend_, context);
    }
    Program& program = programs_.at(request.program()).program;
    const auto state = [&] { return states_.at(request.state()).get(); };
    switch (request.action()) {
      case proto::WorkerRequest::ESTIMATE:
        encode(program.estimate(), *reply.mutable_estimate());
        break;
      case proto::WorkerRequest::COMPILE:
        program.compile(context);
        break;
      case proto::WorkerRequest::NEW_STATE:
        states_.emplace(request.state(), program.new_state(context));
        break;
      case proto::WorkerRequest::RUN:
        run(program, state(), request.query(), context, *reply.mutable_result());
        break;
      case proto::WorkerRequest::RUN_BATCH:
        run_batch(program, state(), decode_batch(request, program.problem()), context, reply);
        break;
      case proto::WorkerRequest::SAVE_STATE:
        reply.mutable_saved()->resize(program.save_state(state(), nullptr, 0));
        program.save_state(state(), reinterpret_cast<uint8_t*>(reply.mutable_saved()->data()), reply.saved().size());
        break;
      case proto::WorkerRequest::LOAD_STATE:
        program.load_state(context, state(), reinterpret_cast<const uint8_t*>(request.saved().data()),
                           request.saved().size());
        break;
      default:
        fail(MRF_FAILED, "the worker program does not know the host's request");
    }
    encode(std::exchange(program.notes, {}), *reply.mutable_result());
  }

  void run(const Program& program, mrf_state* state, const proto::Query& asked, Context context,
           proto::Result& result) {
    const mrf_query query = decode(asked, program.problem());
    room_.prepare(query, program);
    if (!asked.wants_marginal_errors()) room_.answer.marginal_errors = nullptr;
    program.run(context, state, query, room_.answer, room_.notes);
    encode(plugin::Problem(&program.problem()), query, room_.answer, result);
    encode(room_.notes, result);
  }

  void run_batch(const Program& program, mrf_state* state, const mrf_batch& batch, Context context,
                 proto::WorkerReply& reply) {
    const Graph graph(program.problem().graph);
    const core::RowShape shape(graph, batch);
    room_.prepare(batch.row_count, shape, UINT64_MAX);
    std::fill_n(room_.batch_answer.counts, shape.summed_counts, 0.0);
    program.run_batch(context, state, batch, room_.batch_answer, room_.notes);
    encode(graph, batch, room_.batch_answer, reply);
    encode(room_.notes, *reply.mutable_result());
  }

  static void send_log(void* self, mrf_log_level level, const char* message) {
    proto::WorkerReply event;
    event.mutable_log()->set_level(level);
    event.mutable_log()->set_message(message);
    static_cast<Server*>(self)->send(event);
  }

  static void send_progress(void* self, const char* stage, double fraction) {
    proto::WorkerReply event;
    event.mutable_progress()->set_stage(stage);
    event.mutable_progress()->set_fraction(fraction);
    static_cast<Server*>(self)->send(event);
  }

  // Nothing else comes during a call.
  static int32_t is_told_to_stop(void* data) {
    Server& self = *static_cast<Server*>(data);
    const std::scoped_lock lock(self.channel_mutex_);
    self.exchange(0);
    return self.channel_.has_unread() ? 1 : 0;
  }

  Channel channel_{kWorkerSocket};
  std::mutex channel_mutex_;  // During a call, any of the plugin's threads may use the channel.
  std::optional<Host> host_;
  std::shared_ptr<const Configured> backend_;
  std::unordered_map<uint64_t, HeldProgram> programs_;
  std::unordered_map<uint64_t, Program::State> states_;
  mrf_result room_;
};

}  // namespace

MRF_API int mrf_worker_main(void) {
  int family = 0;
  socklen_t length = sizeof family;
  if (getsockopt(kWorkerSocket, SOL_SOCKET, SO_DOMAIN, &family, &length) != 0 || family != AF_UNIX) {
    std::fputs("mrf-worker is started by libmrf, and is of no use alone\n", stderr);
    return 2;
  }
  fcntl(kWorkerSocket, F_SETFD, FD_CLOEXEC);
  std::ofstream("/proc/self/oom_score_adj") << 1000;  // If the machine runs out of memory, the application is spared.
  return to_status(
      [] {
        end_with_parent();
        Server().serve();
      },
      [](const char* reason) { std::fprintf(stderr, "mrf-worker: %s\n", reason); });
}

}  // namespace mrf::runtime
