#include "plugins/gibbs/schedule.h"

#include <algorithm>
#include <cmath>

#include "plugins/gibbs/chains.h"

namespace mrf::gibbs {
namespace {

class Scheduler {
 public:
  Scheduler(const Graph& graph, const Incidence& incidence, Schedule& schedule)
      : graph_(graph),
        incidence_(incidence),
        schedule_(schedule),
        place_(graph.variable_count, kOutside),
        stride_(graph.variable_count),
        counted_(graph.factor_count) {
    schedule.cliques.reserve(graph.variable_count);
    schedule.inputs.reserve(graph.scope_starts[graph.factor_count]);
  }

  void add(const Block& block) {
    for (uint32_t place = 0; place < block.size(); ++place) place_[block[place].variable] = place;
    entries_ = rows_ = 0;
    children_.assign(block.size(), {});
    double bits = 0;
    for (const Member& member : block) bits += std::log2(graph_.cardinalities[member.variable]);
    slowdown_ = schedule_.needs_logs.emplace_back(bits > kMostBlockBits) != 0 ? 5 : 1;
    for (size_t place = block.size(); place-- > 0;) add_clique(block, place);
    for (const Member& member : block) place_[member.variable] = kOutside;
    schedule_.block_starts.push_back(schedule_.cliques.size());
    schedule_.most_entries = std::max(schedule_.most_entries, entries_);
    schedule_.most_rows = std::max(schedule_.most_rows, rows_);
  }

 private:
  static constexpr uint32_t kOutside = UINT32_MAX;
  static constexpr size_t kCachedEntries = 1 << 18;
  using Terms = std::span<const Schedule::Term>;

  Terms separator_of(const Schedule::Clique& clique) const {
    return {schedule_.terms.data() + clique.first_term, schedule_.terms.data() + clique.end_term};
  }

  void add_clique(const Block& block, uint32_t place) {
    const uint32_t variable = block[place].variable;
    Schedule::Clique clique{variable, graph_.cardinalities[variable], 1, entries_, rows_};
    clique.first_term = schedule_.terms.size();
    for (const uint32_t earlier : block[place].separator) {
      schedule_.terms.push_back({block[earlier].variable, clique.rows});
      clique.rows *= graph_.cardinalities[block[earlier].variable];
    }
    clique.end_term = schedule_.terms.size();
    entries_ += clique.rows * clique.states;
    rows_ += clique.rows;

    clique.first_unary = schedule_.inputs.size();
    add_factors(clique, false);
    clique.first_coupling = schedule_.inputs.size();
    add_factors(clique, true);
    clique.first_message = schedule_.inputs.size();
    for (const size_t index : children_[place]) {
      const Schedule::Clique& child = schedule_.cliques[index];
      schedule_.inputs.push_back({child.first_row, 0, 0, add_map(clique, separator_of(child)), false});
    }
    clique.end_input = schedule_.inputs.size();
    if (place > 0) children_[block[place].separator.back()].push_back(schedule_.cliques.size());
    schedule_.cliques.push_back(clique);

    const double unary = clique.first_coupling - clique.first_unary;
    const double coupling = clique.end_input - clique.first_coupling;
    schedule_.seconds += (20 + unary * (4 + entry_cost_ * clique.states) + coupling * 6 + clique.rows * 2 +
                          0.8 * clique.rows * clique.states * (coupling + 2)) *
                         slowdown_ * kNanosecond;
  }

  // A factor goes to the first of its variables to be eliminated.
  void add_factors(const Schedule::Clique& clique, bool coupling) {
    for (const uint32_t factor : incidence_.factors_of(clique.variable)) {
      const Scope scope = graph_.scope(factor);
      inside_.clear();
      core::for_each_stride(graph_, scope, [&](uint32_t variable, uint32_t stride) {
        if (place_[variable] != kOutside) inside_.push_back({variable, stride});
      });
      const auto goes_sooner = [&](Schedule::Term term) { return place_[term.variable] > place_[clique.variable]; };
      if ((inside_.size() > 1) != coupling || std::any_of(inside_.begin(), inside_.end(), goes_sooner)) continue;

      Schedule::Input input{.start = static_cast<uint32_t>(graph_.table_starts[graph_.factor_tables[factor]])};
      input.stride_or_map = coupling ? add_map(clique, inside_) : inside_[0].stride;
      input.first_term = schedule_.terms.size();
      core::for_each_stride(graph_, scope, [&](uint32_t variable, uint32_t stride) {
        if (place_[variable] == kOutside && graph_.cardinalities[variable] > 1)
          schedule_.terms.push_back({variable, stride});
      });
      input.end_term = schedule_.terms.size();
      input.counted = std::exchange(counted_[factor], 1) == 0;
      schedule_.inputs.push_back(input);
    }
  }

  // For each entry of the clique, its offset in a table with these strides.
  uint32_t add_map(const Schedule::Clique& clique, Terms strides) {
    std::vector<uint32_t>& maps = schedule_.maps;
    const size_t first = maps.size();
    const auto repeat_for = [&](uint32_t variable) {
      const size_t length = maps.size() - first;
      for (uint32_t state = 1; state < graph_.cardinalities[variable]; ++state) {
        for (size_t i = 0; i < length; ++i) maps.push_back(maps[first + i] + state * stride_[variable]);
      }
    };
    for (const Schedule::Term term : strides) stride_[term.variable] = term.stride;
    maps.push_back(0);
    repeat_for(clique.variable);
    for (const Schedule::Term term : separator_of(clique)) repeat_for(term.variable);
    for (const Schedule::Term term : strides) stride_[term.variable] = 0;
    return first;
  }

  const Graph& graph_;
  const Incidence& incidence_;
  Schedule& schedule_;
  std::vector<uint32_t> place_;   // Each variable's position in the block at hand.
  std::vector<uint32_t> stride_;  // Zero but while a map is made.
  std::vector<uint8_t> counted_;
  std::vector<Schedule::Term> inside_;
  std::vector<std::vector<size_t>> children_;  // For each member of the block: the cliques that send to it.
  double entry_cost_ = graph_.entry_total() > kCachedEntries ? 5 : 1;
  double slowdown_ = 1;
  uint32_t entries_ = 0;
  uint32_t rows_ = 0;
};

}  // namespace

Schedule::Schedule(const Graph& graph, const Incidence& incidence, const Blocking& blocking) {
  Scheduler scheduler(graph, incidence, *this);
  std::vector<uint8_t> in_block(graph.variable_count);
  for (const Block& block : blocking) {
    scheduler.add(block);
    for (const Member& member : block) in_block[member.variable] = 1;
  }
  Block alone(1);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    alone[0].variable = variable;
    if (in_block[variable] == 0) scheduler.add(alone);
  }
}

}  // namespace mrf::gibbs
