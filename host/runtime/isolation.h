// What the runtime asks of worker processes. host/isolation defines it.
#pragma once

#include "host/runtime/loader/settings.h"
#include "mrf/plugin/inference.h"

namespace mrf::runtime {

// A plugin's inference interface, served by worker processes. Its `estimate` ignores the problem's options, and
// takes factor weights.
struct IsolatedInference : mrf_inference {
  virtual ~IsolatedInference() = default;
  virtual uint64_t worker_bytes() const = 0;  // As mrf_session_worker_bytes.
};

// Starts no process yet. Each worker is held to the memory limit.
std::shared_ptr<const IsolatedInference> isolate(std::shared_ptr<const Configured> backend, uint64_t memory_limit);

// Loads the file in a worker, until the context says to stop, and notes in it the libraries that it depends on.
std::shared_ptr<const Description> describe_in_worker(PluginFile& file, plugin::Context context);

}  // namespace mrf::runtime
