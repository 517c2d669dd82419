// A reader to fuzz. It may refuse any file with an mrf::Error, but what it accepts must be fit to use.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "host/files/input.h"
#include "mrf/mrf.hpp"
#include "tests/support/scratch_folder.h"

namespace mrf::fuzz {

using Path = std::filesystem::path;
using Seeds = std::vector<std::string>;

struct Target {
  std::string name;  // Also that of the file, so that its extension gives the format.
  std::function<Seeds()> seeds;
  std::function<void(const Path&)> read_and_use;
  bool may_fail = false;  // With MRF_FAILED, as a plugin's fault does.
};

std::vector<Target> model_targets();
std::vector<Target> table_targets();
std::vector<Target> crf_targets();
std::vector<Target> worker_targets();

// A binary file without it is still read, and its changes then reach the parser.
inline std::string without_checksum(const std::string& bytes) { return bytes.substr(6); }

inline const test::ScratchFolder& scratch() {
  static const test::ScratchFolder folder;
  return folder;
}

inline const Host& host() {
  static const Host one({.threads = 1});
  return one;
}

inline BackendOptions small_budget() { return {.memory_limit = 64 << 20, .time_limit = 0.2}; }

inline Path example(const char* name) { return Path(MRF_EXAMPLES) / name; }
inline std::string example_text(const char* name) { return files::read_file(example(name)); }

inline void require(bool holds, const std::string& claim) {
  if (holds) return;
  std::fprintf(stderr, "It should be so, and is not: %s\n", claim.c_str());
  std::abort();
}

// For a step that may not refuse.
template <class Step>
auto surely(const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    require(false, std::string("this step succeeds: ") + error.what());
    throw;
  }
}

}  // namespace mrf::fuzz
