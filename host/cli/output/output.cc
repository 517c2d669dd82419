#include "host/cli/output/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "host/cli/output/text.h"
#include "host/files/descriptor.h"
#include "host/files/output.h"

namespace mrf::cli {
namespace {

std::mutex terminal_mutex;
bool status_shown = false;

std::mutex warning_mutex;
std::vector<std::string> warnings_in_order;

void write_over_status(const std::string& text, bool is_status) {
  const std::lock_guard lock(terminal_mutex);
  const char* erase = std::exchange(status_shown, is_status) ? "\r\033[K" : "";
  std::fputs((erase + text).c_str(), stderr);
}

void write_whole(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(STDOUT_FILENO, bytes.data(), bytes.size()));
    if (written < 0 && errno == EPIPE) throw OutputClosed();
    if (written < 0) files::throw_system_error("write", "standard output", errno);
    bytes.remove_prefix(written);
  }
}

}  // namespace

void Output::flush() { sink_({buffer_.data(), std::exchange(used_, 0)}); }

void write_standard_output(std::string_view bytes) {
  static const bool on_terminal = ::isatty(STDOUT_FILENO) != 0;
  if (!on_terminal) return write_whole(bytes);
  show_status("");
  write_whole(printable(bytes, "\t\n"));
}

void write_to(const std::filesystem::path& path, Output& out, const std::function<void(Output&)>& write) {
  if (path.empty() || path == "-") return write(out);
  files::OutputFile file(path);
  Output to_file([&](std::string_view bytes) { file.write(bytes); });
  write(to_file);
  to_file.flush();
  file.commit();
}

void tell(std::string_view message) { write_over_status(fmt::format("mrf: {}\n", printable(message)), false); }

void warn(std::string_view sentence) {
  static std::unordered_set<std::string> said;
  const std::lock_guard lock(warning_mutex);
  if (said.emplace(sentence).second) tell("warning: " + warnings_in_order.emplace_back(sentence));
}

void warn(const std::vector<std::string>& sentences) {
  for (const std::string& sentence : sentences) warn(sentence);
}

std::vector<std::string> warnings_given() {
  const std::lock_guard lock(warning_mutex);
  return warnings_in_order;
}

void show_status(std::string_view text) {
  static const bool on_terminal = ::isatty(STDERR_FILENO) != 0;
  if (!on_terminal) return;
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  const size_t columns = size.ws_col > 1 ? size.ws_col - 1 : 79;  // A line that wraps cannot be erased.
  write_over_status(fmt::format("{:.{}}", printable(text), columns), !text.empty());
}

}  // namespace mrf::cli
