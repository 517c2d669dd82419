// A file in memory. It stands in for a pipe to or from a child, so that neither side ever waits for the other.
#pragma once

#include <cstdint>
#include <string>

#include "host/files/descriptor.h"

namespace mrf::process {

class MemoryFile : public files::Descriptor {
 public:
  // A failure says "cannot ACTION NAME".
  MemoryFile(const std::string& name, const char* action);

  // Moves to the start, for whoever reads next.
  void rewind();

  // Up to `most` bytes, from the start.
  std::string contents(size_t most = SIZE_MAX);
};

}  // namespace mrf::process
