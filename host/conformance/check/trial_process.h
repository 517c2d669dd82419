// Runs one trial in a fork of this process, where a crash or a hang harms nothing. A worker of libmrf would not do: it
// stands behind the host, which hides or mends much of what the rules look for.
#pragma once

#include <functional>
#include <string>

namespace mrf::conformance {

struct ChildEnding {
  enum class Kind { kReturned, kFailed, kHung };

  Kind kind;
  std::string text;     // What the body returned, or else what became of it.
  std::string printed;  // The start of what it wrote to its standard output and error.
};

// It forks, so the caller must have no other threads.
ChildEnding run_in_child(const std::function<std::string()>& body, double seconds);

// In the child: ends it, as one that did not stop when told, if it computes for that long while this exists.
class StopDeadline {
 public:
  explicit StopDeadline(double processor_seconds);
  StopDeadline(const StopDeadline&) = delete;
  ~StopDeadline();
};

// In the child: the most memory that it has held so far.
double peak_bytes();

}  // namespace mrf::conformance
