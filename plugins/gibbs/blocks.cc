#include "plugins/gibbs/blocks.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <queue>

#include "core/random.h"
#include "plugins/gibbs/coupling.h"

namespace mrf::gibbs {
namespace {

// A block grows as Prim's tree does, by the variable that is most strongly coupled to it. The newcomer is eliminated
// first, so the elimination order never has to be searched for: only the separators on its way to the root can widen.
class BlockGrower {
 public:
  BlockGrower(const Graph& graph, const Incidence& incidence, std::span<const float> weights,
              std::span<const int32_t> evidence, BlockLimits limits)
      : graph_(graph),
        incidence_(incidence),
        weights_(weights),
        limits_(limits),
        place_(graph.variable_count, kFree),
        coupling_(graph.variable_count) {
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      const bool observed = evidence[variable] != MRF_UNOBSERVED;
      if (observed || graph.cardinalities[variable] == 1) place_[variable] = kTaken;
    }
  }

  bool is_free(uint32_t variable) const { return place_[variable] == kFree; }
  double bytes_left() const { return limits_.bytes; }

  Block grow(uint32_t seed) {
    block_.clear();
    bits_ = 0;
    add_coupling(seed, 1);
    while (!candidates_.empty()) {
      const auto [strength, variable] = candidates_.top();
      candidates_.pop();
      if (!is_free(variable) || strength != coupling_[variable]) continue;
      if (admit(variable)) {
        couple_neighbours(variable);
      } else {
        coupling_[variable] = -1;
      }
    }
    for (const uint32_t variable : touched_) coupling_[variable] = 0;
    touched_.clear();
    for (const Member& member : block_) place_[member.variable] = kTaken;
    return block_;
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  static constexpr uint32_t kTaken = UINT32_MAX - 1;

  void add_coupling(uint32_t variable, float weight) {
    if (!is_free(variable) || coupling_[variable] < 0) return;
    if (coupling_[variable] == 0) touched_.push_back(variable);
    candidates_.emplace(coupling_[variable] += weight, variable);
  }

  void couple_neighbours(uint32_t variable) {
    for (const uint32_t factor : incidence_.factors_of(variable)) {
      if (weights_[factor] == 0) continue;
      for (const uint32_t other : graph_.scope(factor)) add_coupling(other, weights_[factor]);
    }
  }

  double entries(const Member& member) const {
    double product = graph_.cardinalities[member.variable];
    for (const uint32_t place : member.separator) product *= graph_.cardinalities[block_[place].variable];
    return product;
  }

  // An index for each entry and each table that is multiplied in, of which a separator's size is a fair guess.
  double bytes(const Member& member) const { return entries(member) * 4 * (member.separator.size() + 1); }

  // Whether it is a hub, or is joined to one in the block.
  bool is_near_hub(uint32_t variable) const {
    constexpr size_t kManyFactors = 32;
    const auto is_hub = [&](uint32_t other) {
      return (other == variable || place_[other] < kTaken) && incidence_.factors_of(other).size() >= kManyFactors;
    };
    return std::ranges::any_of(incidence_.factors_of(variable), [&](uint32_t factor) {
      return weights_[factor] > 0 && std::ranges::any_of(graph_.scope(factor), is_hub);
    });
  }

  bool admit(uint32_t variable) {
    constexpr double kLargestCouplingTable = 4096;
    const double bits = bits_ + std::log2(graph_.cardinalities[variable]);
    if (bits > kMostBlockBits && !is_near_hub(variable)) return false;
    Member newcomer{variable, {}};
    double limit = limits_.entries;
    for (const uint32_t factor : incidence_.factors_of(variable)) {
      for (const uint32_t other : graph_.scope(factor)) {
        if (place_[other] < kTaken) newcomer.separator.push_back(place_[other]);
      }
      const auto size = static_cast<double>(graph_.table_size(graph_.scope(factor)));
      if (weights_[factor] > 0 && size <= kLargestCouplingTable) limit = std::max(limit, size);
    }
    std::sort(newcomer.separator.begin(), newcomer.separator.end());
    newcomer.separator.erase(std::unique(newcomer.separator.begin(), newcomer.separator.end()),
                             newcomer.separator.end());
    if (!block_.empty() && (entries(newcomer) > limit || !widen_ancestors(newcomer, limit))) return false;
    place_[variable] = block_.size();
    block_.push_back(std::move(newcomer));
    bits_ = bits;
    return true;
  }

  // A separator, less its last member, must lie within that member's own. Nothing changes if a table would be too
  // large.
  bool widen_ancestors(const Member& newcomer, double limit) {
    std::vector<std::pair<uint32_t, Member>> widened;
    double extra_bytes = bytes(newcomer);
    for (std::vector<uint32_t> passed = newcomer.separator; passed.size() > 1;) {
      const uint32_t parent = passed.back();
      const Member& old = block_[parent];
      Member wider{old.variable, {}};
      std::set_union(old.separator.begin(), old.separator.end(), passed.begin(), passed.end() - 1,
                     std::back_inserter(wider.separator));
      if (wider.separator.size() == old.separator.size()) break;
      if (entries(wider) > limit) return false;
      extra_bytes += bytes(wider) - bytes(old);
      passed = wider.separator;
      widened.emplace_back(parent, std::move(wider));
    }
    if (extra_bytes > limits_.bytes) return false;
    limits_.bytes -= extra_bytes;
    for (auto& [place, member] : widened) block_[place] = std::move(member);
    return true;
  }

  const Graph& graph_;
  const Incidence& incidence_;
  std::span<const float> weights_;
  BlockLimits limits_;
  std::vector<uint32_t> place_;  // For each variable: its position in the growing block, kFree or kTaken.
  std::vector<float> coupling_;  // Its coupling to that block; negative once it has been refused.
  std::vector<uint32_t> touched_;
  std::priority_queue<std::pair<float, uint32_t>> candidates_;
  Block block_;
  double bits_ = 0;
};

// Marks each factor whose free variables all lie in one block.
void mark_whole(const Graph& graph, const Incidence& incidence, std::span<const int32_t> evidence,
                const Blocking& blocking, std::vector<uint8_t>& whole) {
  std::vector<uint32_t> block_of(graph.variable_count, UINT32_MAX);
  for (uint32_t index = 0; index < blocking.size(); ++index) {
    for (const Member& member : blocking[index]) block_of[member.variable] = index;
    const auto inside = [&](uint32_t v) {
      return block_of[v] == index || graph.cardinalities[v] == 1 || evidence[v] != MRF_UNOBSERVED;
    };
    for (const Member& member : blocking[index]) {
      for (const uint32_t factor : incidence.factors_of(member.variable)) {
        const Scope scope = graph.scope(factor);
        if (std::all_of(scope.begin(), scope.end(), inside)) whole[factor] = 1;
      }
    }
  }
}

}  // namespace

std::vector<Blocking> plan_blockings(const Graph& graph, const Incidence& incidence, std::span<const float> couplings,
                                     std::span<const int32_t> evidence, BlockLimits limits) {
  std::vector<uint32_t> strong;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (couplings[factor] >= kStrongCoupling) strong.push_back(factor);
  }
  std::vector<Blocking> blockings;
  std::vector<float> weights(graph.factor_count);
  std::vector<uint8_t> cuts(graph.factor_count);
  core::Random random;
  for (bool any_cut = !strong.empty(); any_cut && blockings.size() < limits.blockings;) {
    for (const uint32_t factor : strong) {
      const double variety = blockings.empty() ? 1 : 0.5 + random.uniform();
      weights[factor] =
          static_cast<float>(std::min(couplings[factor], 3 * kNearlyDeterministic) * (1 + 3 * cuts[factor]) * variety);
    }
    std::stable_sort(strong.begin(), strong.end(), [&](uint32_t a, uint32_t b) { return weights[a] > weights[b]; });

    BlockGrower grower(graph, incidence, weights, evidence, limits);
    Blocking blocking;
    for (const uint32_t factor : strong) {
      for (const uint32_t seed : graph.scope(factor)) {
        if (!grower.is_free(seed)) continue;
        if (Block block = grower.grow(seed); block.size() > 1) blocking.push_back(std::move(block));
      }
    }
    if (blocking.empty()) break;
    limits.bytes = grower.bytes_left();

    std::vector<uint8_t> whole(graph.factor_count);
    mark_whole(graph, incidence, evidence, blocking, whole);
    for (const uint32_t factor : strong) cuts[factor] += 1 - whole[factor];
    any_cut = std::any_of(strong.begin(), strong.end(), [&](uint32_t factor) { return whole[factor] == 0; });
    blockings.push_back(std::move(blocking));
  }
  return blockings;
}

}  // namespace mrf::gibbs
