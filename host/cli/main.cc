// Finds the command that the first words name, runs it, and turns the way it ends into an exit status.
#include <execinfo.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <exception>

#include "host/cli/flags/arguments.h"
#include "host/cli/interrupts.h"
#include "host/cli/output/table.h"
#include "host/cli/output/text.h"
#include "mrf/library.hpp"

namespace mrf::cli {
namespace {

using Words = std::span<const std::string>;

enum ExitStatus { kAnswered = 0, kFailed = 1, kMisused = 2 };

// Those of a group such as "plugin", or all of them.
std::vector<CommandInfo> listed_commands(const std::string& group) {
  std::vector<CommandInfo> listed;
  for (const CommandInfo& command : commands()) {
    if (!command.summary.empty() && (group.empty() || command.name.starts_with(group + ' '))) listed.push_back(command);
  }
  const auto rank = [](const CommandInfo& command) {
    return std::pair(command.name.find(' ') != std::string_view::npos, command.name);
  };
  std::sort(listed.begin(), listed.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  return listed;
}

void print_overview(const std::string& group, Output& out) {
  if (group.empty()) out.write("Inference, sampling and training for discrete Markov networks.\n\n");
  out.write("Usage: mrf COMMAND [FLAGS]\n\nCommands:\n");
  Table table;
  for (const CommandInfo& command : listed_commands(group)) {
    table.add({std::string(command.name), std::string(command.summary)});
  }
  table.print(out, "  ");
  out.write("\n`mrf COMMAND --help` has a command's flags and examples, and `mrf --version` the version.\n");
}

void run_command(const CommandInfo& info, Words words, Output& out) {
  try {
    const std::unique_ptr<Command> command = info.make();
    if (const auto help = parse_arguments(info, command->flags(), words)) return out.write(*help);
    command->run(out);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}; see `mrf {} --help`", error.what(), info.name));
  }
}

void dispatch(Words words, Output& out) {
  for (const CommandInfo& command : commands()) {
    const std::vector<std::string> name = split(command.name, ' ');
    if (words.size() >= name.size() && std::equal(name.begin(), name.end(), words.begin())) {
      return run_command(command, words.subspan(name.size()), out);
    }
  }
  const std::string group = !words.empty() && !listed_commands(words[0]).empty() ? words[0] : "";
  const Words rest = words.subspan(group.empty() ? 0 : 1);
  const std::string asked = rest.empty() ? "" : rest[0];
  if (asked == "--help" || asked == "-h") return print_overview(group, out);
  if (asked == "--version") return out.print("mrf {}\n", mrf_version());

  std::string known;
  for (const CommandInfo& command : listed_commands(group)) known += fmt::format("{}, ", command.name);
  known.resize(known.size() - 2);
  throw UsageError(fmt::format("{}; the commands are {}; see `mrf --help`",
                               asked.empty() ? "a command is needed" : "unknown command \"" + asked + '"', known));
}

// Says what the exception in flight means.
ExitStatus report_failure() {
  try {
    throw;
  } catch (const UsageError& error) {
    tell(error.what());
    return kMisused;
  } catch (const OutputClosed&) {
    return kFailed;
  } catch (const Error& error) {
    tell(error.status() == MRF_STOPPED && interrupted() ? "interrupted" : with_given_limit(error));
  } catch (const std::bad_alloc&) {
    tell("out of memory");
  } catch (const std::exception& error) {
    tell(error.what());
  } catch (...) {
    tell("a plugin threw an exception");
  }
  return kFailed;
}

// For an exception where none can be caught, as when one of TBB's threads cannot start another.
[[noreturn]] void end_on_exception() noexcept {
  std::set_terminate([] { ::_exit(kFailed); });                    // Even the message may need memory.
  if (std::current_exception() == nullptr) tell("out of memory");  // There was none for the exception itself.
  ::_exit(std::current_exception() != nullptr ? report_failure() : kFailed);
}

// A closed standard stream would give its number to the next file that is opened, and a warning would land in that.
void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

// The C library finds the unwinder when an exception first passes through it, and aborts if memory has run out by then.
void prepare_to_unwind() {
  void* frame = nullptr;
  ::backtrace(&frame, 1);
}

ExitStatus run_program(std::vector<std::string> words) {
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  try {
    Output out(write_standard_output);
    dispatch(words, out);
    out.flush();
    return kAnswered;
  } catch (...) {
    return report_failure();
  }
}

}  // namespace
}  // namespace mrf::cli

int main(int count, char** words) {
  mrf::cli::occupy_standard_streams();
  mrf::cli::prepare_to_unwind();
  mrf::cli::handle_signals();
  std::set_terminate(mrf::cli::end_on_exception);
  return mrf::cli::run_program({words + std::min(count, 1), words + count});
}
