#include "host/cli/interrupts.h"

#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <forward_list>
#include <system_error>

#include "host/cli/output/output.h"
#include "host/cli/output/text.h"

namespace mrf::cli {
namespace {

const auto kProgramStart = std::chrono::steady_clock::now();

std::atomic<int> watched_jobs = 0;
std::atomic<double> interrupted_at = -1;

double given_seconds = 0;
double deadline_seconds = 0;
std::atomic<const char*> deadline_message = nullptr;

// Safe in a signal handler.
[[noreturn]] void exit_with(const char* message) {
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, message, std::strlen(message));
  ::_exit(1);
}

// A signal often comes twice at once, from a parent and through the process group. That is still one request.
void on_interrupt(int) {
  constexpr double kSameRequestSeconds = 0.2;
  const double now = seconds_since_start();
  double first = -1;
  const bool again = !interrupted_at.compare_exchange_strong(first, now) && now - first > kSameRequestSeconds;
  if (again || watched_jobs == 0) exit_with("mrf: interrupted\n");
}

void on_deadline(int) {
  if (const char* message = deadline_message) exit_with(message);
}

// The handler may run on any thread, so no message is freed while it could.
void word_deadline(const std::string& during) {
  static std::forward_list<std::string> messages;
  if (deadline_seconds == 0) return;
  messages.push_front(
      fmt::format("mrf: the time limit of {:g} s ran out{}; raise --time-limit\n", deadline_seconds, during));
  deadline_message = messages.front().c_str();
}

}  // namespace

void handle_signals() {
  for (const int ignored : {SIGPIPE, SIGXFSZ}) std::signal(ignored, SIG_IGN);  // The write fails instead.
  for (const int request : {SIGINT, SIGTERM, SIGXCPU}) std::signal(request, on_interrupt);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) std::signal(SIGHUP, on_interrupt);  // Unless under `nohup`.
  std::signal(SIGALRM, on_deadline);
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, a child's status would be lost.
}

bool interrupted() { return interrupted_at >= 0; }

double seconds_since_start() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - kProgramStart).count();
}

void set_deadline(double seconds) {
  given_seconds = deadline_seconds = seconds;
  word_deadline("");
  const auto microseconds = static_cast<int64_t>(std::clamp(seconds - seconds_since_start(), 1e-5, 1e8) * 1e6);
  const itimerval timer{.it_interval = {}, .it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

std::string with_given_limit(const Error& error) {
  const std::string_view message = error.what();
  const size_t start = message.find("the time limit of ");
  if (error.status() != MRF_STOPPED || start == message.npos || !message.ends_with("; raise it")) return error.what();
  return fmt::format("{}the time limit of {:g} s ran out before there was an answer; raise --time-limit",
                     message.substr(0, start), given_seconds);
}

void lift_deadline() {
  deadline_seconds = 0;
  deadline_message = nullptr;
}

Progress::Progress() {
  lift_deadline();
  ++watched_jobs;
}

Progress::~Progress() {
  --watched_jobs;
  show_status("");
}

Monitor Progress::monitor() {
  return {[this](std::string_view stage, double fraction) { show(stage, fraction); }, interrupted};
}

void Progress::step(std::string_view stage, double fraction) {
  if (interrupted()) throw Error(MRF_STOPPED, "interrupted");
  show(stage, fraction);
}

void Progress::show(std::string_view stage, double fraction) {
  const double now = seconds_since_start();
  if (now < next_shown_) return;
  next_shown_ = now + 0.1;
  const std::string share =
      std::isnan(fraction) ? "" : fmt::format("{:3.0f}% │{:<20}│ ", 100 * fraction, bar(fraction));
  show_status(fmt::format("{}{:.0f} s  {}", share, now, stage));
}

Activity::Activity(const std::string& what) {
  word_deadline(" while " + printable(what));
  if (::isatty(STDERR_FILENO) == 0) return;
  try {
    ticker_ = std::thread([what, finished = finished_.get_future()] {
      while (finished.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) {
        show_status(fmt::format("{:.0f} s  {}", seconds_since_start(), what));
      }
      show_status("");
    });
  } catch (const std::system_error&) {  // With no thread to be had, the work goes on unseen.
  }
}

Activity::~Activity() {
  word_deadline("");
  if (!ticker_.joinable()) return;
  finished_.set_value();
  ticker_.join();
}

}  // namespace mrf::cli
