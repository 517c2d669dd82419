// How work is cut short, by a signal or by the time limit, and what a person sees while it goes on.
#pragma once

#include <future>
#include <string>
#include <thread>

#include "mrf/job.hpp"

namespace mrf::cli {

// From now on Ctrl-C, SIGTERM and their like end the program at once, with status 1, unless a Progress exists.
void handle_signals();

bool interrupted();
double seconds_since_start();

// Ends the program, with status 1, that many seconds after its start. It covers all work that polls nothing, and holds
// until a job that keeps its own time lifts it; the result of that job is then never thrown away.
void set_deadline(double seconds);
void lift_deadline();

// The library is given what is left of that limit, so its own message would quote another figure than the user gave.
std::string with_given_limit(const Error& error);

// Watches a job, and lifts the deadline. On a terminal it shows progress after a second. While it exists, the first
// Ctrl-C only asks the job to stop, which may then give what it has; so make it just for work that polls the monitor.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // It points to this.
  Monitor monitor();

  // For a command's own loops: shows progress, and throws MRF_STOPPED after Ctrl-C. The fraction is NaN if the
  // end is not known.
  void step(std::string_view stage, double fraction);

 private:
  void show(std::string_view stage, double fraction);

  double next_shown_ = 1;
};

// Names work that cannot say how far it has come, such as "reading grid.uai": on a terminal, and if the deadline
// passes.
class Activity {
 public:
  explicit Activity(const std::string& what);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

 private:
  std::promise<void> finished_;
  std::thread ticker_;
};

template <class Work>
auto with_activity(const std::string& what, const Work& work) {
  const Activity activity(what);
  return work();
}

}  // namespace mrf::cli
