#include "plugins/gibbs/saved_state.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/crc.hpp>
#include <cstring>
#include <string>
#include <utility>

#include "core/archive.h"

namespace mrf::gibbs {
namespace {

constexpr uint32_t kSavedVersion = 1;

uint32_t checksum(std::span<const uint8_t> bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

uint32_t digest(const Graph& graph) {
  boost::crc_32_type crc;
  crc.process_block(graph.cardinalities, graph.cardinalities + graph.variable_count);
  crc.process_block(graph.scopes, graph.scopes + graph.scope_starts[graph.factor_count]);
  return crc.checksum();
}

void require_sound(bool condition, const char* fault = "are damaged") {
  if (!condition) throw Error(MRF_INVALID, std::string("the saved chains ") + fault);
}

// All that comes before the assignments.
struct SavedHeader {
  void transfer(const Graph& graph, core::Archive& archive) {
    uint32_t version = kSavedVersion;
    archive(version);
    require_sound(version == kSavedVersion, "come from a later release; resume with that one");
    archive.expect(digest(graph));
    auto words = std::bit_cast<std::array<uint64_t, 4>>(continuation.random);
    uint8_t mixing = continuation.mixing ? 1 : 0;
    archive(words, continuation.runs, continuation.thin, continuation.method, continuation.next_chain, chain_count,
            mixing, ladder);
    continuation.random = std::bit_cast<core::Random>(words);
    continuation.mixing = mixing != 0;

    require_sound(words != std::array<uint64_t, 4>{} && continuation.thin >= 1 && continuation.thin <= kMostThin);
    require_sound(continuation.method <= Method::kInBlocks &&
                  (chain_count == 0) == (continuation.method == Method::kNeverRun));
    require_sound(chain_count <= kMostChains && !ladder.empty() && ladder.size() <= kMostTemperatures);
    const auto is_beta = [](double beta) { return beta >= 0 && beta <= 1; };
    require_sound(ladder[0] == 1 && std::all_of(ladder.begin(), ladder.end(), is_beta));
  }

  Continuation continuation;
  uint32_t chain_count = 0;
  std::vector<double> ladder;
};

void transfer_assignment(const Graph& graph, core::Archive& archive, std::vector<int32_t>& assignment) {
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    const auto transfer_as = [&](auto state) {
      archive(state);
      require_sound(state < graph.cardinalities[variable]);
      assignment[variable] = static_cast<int32_t>(state);
    };
    const auto state = static_cast<uint32_t>(assignment[variable]);
    graph.cardinalities[variable] <= 256 ? transfer_as(static_cast<uint8_t>(state)) : transfer_as(state);
  }
}

}  // namespace

std::vector<uint8_t> save_chains(const Graph& graph, Ensemble& ensemble) {
  const uint32_t count = ensemble.continuation.method == Method::kNeverRun ? 0 : ensemble.chains().count();
  const std::span<const double> ladder = ensemble.ladder();
  core::Archive archive;
  SavedHeader{ensemble.continuation, count, {ladder.begin(), ladder.end()}}.transfer(graph, archive);
  std::vector<int32_t> assignment(graph.variable_count);
  for (uint32_t replica = 0; replica < count * ladder.size(); ++replica) {
    ensemble.chains().get(replica, assignment.data());
    transfer_assignment(graph, archive, assignment);
  }
  uint32_t sum = checksum(archive.saved());
  archive(sum);
  return {archive.saved().begin(), archive.saved().end()};
}

void load_chains(const Graph& graph, std::span<const uint8_t> bytes, Ensemble& ensemble) {
  uint32_t sum = 0;
  require_sound(bytes.size() > sizeof(sum));
  std::memcpy(&sum, bytes.last(sizeof(sum)).data(), sizeof(sum));
  bytes = bytes.first(bytes.size() - sizeof(sum));
  require_sound(sum == checksum(bytes));

  core::Archive archive(bytes);
  SavedHeader saved;
  saved.transfer(graph, archive);
  if (saved.chain_count == 0 || !ensemble.has_chains()) {
    ensemble.continuation = Continuation();
    return;
  }
  ensemble.switch_to(saved.continuation.method, saved.ladder);
  Chains& chains = ensemble.chains();
  const size_t temperatures = ensemble.ladder().size();
  saved.continuation.method =
      std::exchange(ensemble.continuation.method, Method::kNeverRun);  // Until the chains are whole.
  saved.continuation.next_chain %= chains.count();
  std::vector<int32_t> assignment(graph.variable_count);
  for (uint32_t level = 0; level < temperatures; ++level) {
    for (uint32_t first = 0; first < saved.chain_count; ++first) {
      transfer_assignment(graph, archive, assignment);
      for (uint32_t chain = first; chain < chains.count(); chain += saved.chain_count) {
        chains.put(level * chains.count() + chain, assignment.data());
      }
    }
  }
  ensemble.continuation = saved.continuation;
}

}  // namespace mrf::gibbs
