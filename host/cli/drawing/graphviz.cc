#include "host/cli/drawing/graphviz.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>
#include <system_error>
#include <thread>

#include "host/process/child_process.h"
#include "host/process/memory_file.h"
#include "mrf/plugin/error.hpp"

namespace mrf::cli {
namespace {

process::ChildProcess start_dot(const std::string& format, const std::vector<int>& standard_files) {
  try {
    return process::ChildProcess(process::CommandLine{{"dot", "-T" + format}, standard_files});
  } catch (const std::system_error& error) {
    if (error.code().value() != ENOENT) files::throw_system_error("run", "Graphviz", error.code().value());
    throw Error(MRF_FAILED, "a picture needs Graphviz, and its `dot` is not on the PATH; install it, or write a .dot");
  }
}

}  // namespace

std::string render_with_graphviz(std::string_view dot, const std::string& format, const std::function<void()>& poll) {
  process::MemoryFile source("the files of Graphviz", "make");
  process::MemoryFile picture("the files of Graphviz", "make");
  process::MemoryFile messages("the files of Graphviz", "make");
  source.write(dot.data(), static_cast<std::streamsize>(dot.size()));
  source.rewind();
  process::ChildProcess child = start_dot(format, {source.number(), picture.number(), messages.number()});
  for (; !child.has_ended(); poll()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  const int status = child.wait();
  if (status == 0 || status == -1) return picture.contents();  // There is no status where SIGCHLD is ignored.
  poll();                                                      // Ctrl-C reaches both processes.
  const std::string said = messages.contents();
  throw Error(MRF_FAILED, fmt::format("Graphviz failed: {}", WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status))
                                                                                 : said.substr(0, said.find('\n'))));
}

}  // namespace mrf::cli
