// A Markov chain's transition matrix as a CSV file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/cli/chain/markov_chain.h"
#include "host/cli/output/output.h"

namespace mrf::cli {

struct NamedChain {
  TransitionMatrix matrix;
  std::vector<std::string> names = {};  // For each state.
  std::vector<std::string> warnings = {};
};

// The states may be named above the columns, before the rows, or both; with both, the rows may come in any order.
// Otherwise they are numbered from 0.
NamedChain read_transitions(const std::filesystem::path& path);

// With names in both places.
void write_transitions(const NamedChain& chain, Output& out);

}  // namespace mrf::cli
