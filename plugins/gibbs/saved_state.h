// The bytes that stand for a state in users' checkpoints, which every later release must open.
//
// They say where the chains are, and nothing of how a kernel lays them out. Version 1, in little-endian order:
//
//   uint32      the version
//   uint32      a CRC-32 of the graph's cardinalities, then its scopes
//   uint64[4]   the random stream that seeds all others
//   uint64[2]   the runs so far; the sweeps between samples
//   uint32[3]   the method; the chain that gives the next sample; the number of chains, 0 before any run
//   uint8       whether the chains passed their last test
//   uint64      the number of temperatures, and then a double for each: its beta
//   an assignment for each temperature and chain: a uint8 for a variable of at most 256 states, or else a uint32
//   uint32      a CRC-32 of all the rest
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plugins/gibbs/ensemble.h"

namespace mrf::gibbs {

std::vector<uint8_t> save_chains(const Graph& graph, Ensemble& ensemble);

// The number of chains may follow the memory limit or the processor, so saved ones are repeated or dropped to fit.
// Throws MRF_INVALID, after which the chains may have to begin afresh.
void load_chains(const Graph& graph, std::span<const uint8_t> bytes, Ensemble& ensemble);

}  // namespace mrf::gibbs
