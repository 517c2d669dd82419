// The flags that many commands share, and what is made from them. A command holds one of these structs, and adds its
// `flags()` to its own.
#pragma once

#include <filesystem>
#include <vector>

#include "host/cli/flags/flag.h"
#include "mrf/mrf.hpp"

namespace mrf::cli {

inline constexpr uint64_t kMostBest = 1'000'000;  // For --best.

struct HostFlags {
  std::vector<std::filesystem::path> plugins;
  uint32_t threads = 0;
  bool verbose = false;

  Flag plugin_flag();

  // With those plugins, and its log on standard error.
  Host host() const;
};

struct JobFlags : HostFlags {
  BackendOptions backend = {.run_count = 1};
  uint64_t seed = 0;

  // Every command that reads a model takes these, so that a script can give the same ones to all.
  Flags shared_flags();

  // --isolate and --verbose, which only a command that runs a backend takes.
  Flags running_flags();

  Flags flags() { return shared_flags() + running_flags(); }

  // The time limit runs from the start of the program.
  bool out_of_time() const;
  void require_time_left() const;

  // For a command that goes through rows in batches. A session's time limit is for each query, and the flag's is for
  // all.
  void within_time_limit(uint64_t rows_done, const std::function<void()>& next_batch) const;

  // `backend`, with what is left of the time limit.
  BackendOptions backend_options() const;
};

// --evidence, --observe
struct EvidenceFlags {
  std::filesystem::path file;
  Evidence observed;

  Flags flags();

  // For each variable its state, or MRF_UNOBSERVED.
  Assignment read(const Model& model) const;
};

// --likelihood
struct LikelihoodFlag {
  std::vector<std::pair<std::string, std::vector<double>>> given;

  Flags flags();
  std::vector<Likelihood> read(const Model& model) const;
};

// --start
struct StartFlag {
  std::string given;

  Flag flag();

  // A state for every variable, those that the flag leaves out coming from the evidence; or empty without the flag.
  Assignment read(const Model& model, const Assignment& evidence) const;
};

Flag model_argument(std::filesystem::path& target);

// -o, for a result that otherwise goes to standard output.
Flag output_flag(std::filesystem::path& target);

}  // namespace mrf::cli
