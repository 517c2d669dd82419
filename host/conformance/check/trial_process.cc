#include "host/conformance/check/trial_process.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "host/process/child_process.h"
#include "host/process/memory_file.h"
#include "mrf/plugin/error.hpp"

namespace mrf::conformance {
namespace {

#ifdef MRF_SANITIZED
constexpr bool kSanitized = true;  // A sanitizer reserves terabytes, and keeps what is freed.
#else
constexpr bool kSanitized = false;
#endif

constexpr rlim_t kMostData = rlim_t{4} << 30;
constexpr rlim_t kMostPrinted = rlim_t{1} << 20;
constexpr size_t kMostShown = 2000;

// The first byte of a report. Without one, the plugin ended the process.
constexpr char kReturnedMark = '+';
constexpr char kThrewMark = '-';

void set_timer(decltype(ITIMER_REAL) timer, double seconds) {
  const auto microseconds = static_cast<int64_t>(std::min(seconds, 1e8) * 1e6);
  const itimerval once{.it_interval = {}, .it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
  ::setitimer(timer, &once, nullptr);
}

void set_limit(decltype(RLIMIT_DATA) resource, rlim_t most) {
  const rlimit limit{most, most};
  ::setrlimit(resource, &limit);
}

void be_child(const std::function<std::string()>& body, double seconds, files::Descriptor& report, int output) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int number : {SIGALRM, SIGPROF}) std::signal(number, SIG_DFL);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(output, stream);
  set_limit(RLIMIT_CORE, 0);
  set_limit(RLIMIT_FSIZE, kMostPrinted);
  if (!kSanitized) set_limit(RLIMIT_DATA, kMostData);
  set_timer(ITIMER_REAL, seconds);

  std::string text;
  to_status([&] { text = kReturnedMark + body(); }, [&](const char* why) { text = kThrewMark + std::string(why); });
  std::fflush(nullptr);
  report.write(text.data(), std::ssize(text));
}

// Returns the wait status.
int run_fork(const std::function<void()>& body) {
  std::fflush(nullptr);
  try {
    const int status = process::ChildProcess(body).wait();
    if (status == -1) files::throw_system_error("wait for", "a child process", ECHILD);
    return status;
  } catch (const std::system_error& error) {
    files::throw_system_error("start", "a child process", error.code().value());
  }
}

}  // namespace

ChildEnding run_in_child(const std::function<std::string()>& body, double seconds) {
  using Kind = ChildEnding::Kind;
  process::MemoryFile report("a child process", "start");
  process::MemoryFile output("a child process", "start");
  const int status = run_fork([&] { be_child(body, seconds, report, output.number()); });

  const std::string printed = output.contents(kMostShown);
  const int fatal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (fatal == SIGALRM) return {Kind::kHung, fmt::format("it had not returned after {:g} s", seconds), printed};
  if (fatal == SIGPROF) return {Kind::kHung, "it went on working after `should_stop` said to stop", printed};
  if (fatal != 0) return {Kind::kFailed, fmt::format("it crashed: {}", ::strsignal(fatal)), printed};
  const std::string text = report.contents(kMostShown);
  if (text.empty())
    return {Kind::kFailed, fmt::format("it ended the process, with status {}", WEXITSTATUS(status)), printed};
  return {text.front() == kReturnedMark ? Kind::kReturned : Kind::kFailed, text.substr(1), printed};
}

StopDeadline::StopDeadline(double processor_seconds) {
  set_timer(ITIMER_PROF, processor_seconds * (kSanitized ? 10 : 1));
}

StopDeadline::~StopDeadline() { set_timer(ITIMER_PROF, 0); }

double peak_bytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return kSanitized ? 0 : 1024 * static_cast<double>(usage.ru_maxrss);
}

}  // namespace mrf::conformance
