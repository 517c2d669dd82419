#include "plugins/gibbs/lane_plan.h"

#include <algorithm>
#include <numeric>

#include "core/graph/network.h"
#include "core/log_space.h"
#include "plugins/gibbs/chains.h"

namespace mrf::gibbs {
namespace {

class LanePlanner {
 public:
  LanePlanner(const Graph& graph, const Incidence& incidence, const double* log_tables, LanePlan& plan)
      : graph_(graph), incidence_(incidence), log_tables_(log_tables), network_(graph, incidence), plan_(plan) {}

  void plan() {
    const core::Partition colours = network_.colouring();
    const std::vector<uint32_t> group_of = group_variables(colours);
    const std::vector<uint32_t> group_ends = assign_slots(group_of, LanePlan::kKindCount * colours.count);
    const auto kind_of = [](uint32_t group) { return static_cast<LanePlan::Kind>(group % LanePlan::kKindCount); };
    plan_.blankets.reserve(std::ranges::count(group_of, LanePlan::kLookedUp, kind_of));
    for (uint32_t group = 0; group < group_ends.size(); ++group) {
      add_chunks(group == 0 ? 0 : group_ends[group - 1], group_ends[group], kind_of(group));
    }
    plan_.colour_count = colours.count;
    join_chunks();
  }

 private:
  bool can_look_up(uint32_t variable) const {
    const Scope blanket = network_.neighbours(variable);
    return graph_.cardinalities[variable] == 2 && blanket.size() <= LanePlan::Blanket().size() &&
           std::all_of(blanket.begin(), blanket.end(), [&](uint32_t v) { return graph_.cardinalities[v] <= 2; });
  }

  bool has_log_odds(uint32_t variable) const {
    const auto is_binary = [&](uint32_t other) { return graph_.cardinalities[other] == 2; };
    return is_binary(variable) && std::ranges::all_of(incidence_.factors_of(variable), [&](uint32_t factor) {
             const Scope scope = graph_.scope(factor);
             if (scope.size() != 2 || !std::ranges::all_of(scope, is_binary)) return scope.size() == 1;
             return log_tables_ == nullptr ||
                    std::ranges::count(graph_.table_of(factor, log_tables_), core::kLogZero) == 0;
           });
  }

  // Each colour has a group of each kind. A variable that can be looked up waits in another until it has a partner.
  std::vector<uint32_t> group_variables(const core::Partition& colours) const {
    std::vector<uint32_t> group_of(graph_.variable_count);
    std::vector<uint32_t> waiting(colours.count, kNone);
    for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
      const uint32_t colour = colours.part_of[variable];
      const uint32_t first_group = LanePlan::kKindCount * colour;
      group_of[variable] = first_group + (has_log_odds(variable) ? LanePlan::kLogOdds : LanePlan::kLinked);
      if (!can_look_up(variable)) continue;
      const uint32_t partner = std::exchange(waiting[colour], waiting[colour] == kNone ? variable : kNone);
      if (partner != kNone) group_of[variable] = group_of[partner] = first_group + LanePlan::kLookedUp;
    }
    return group_of;
  }

  // A counting sort. Returns the slot at which each group ends.
  std::vector<uint32_t> assign_slots(const std::vector<uint32_t>& group_of, uint32_t group_count) {
    std::vector<uint32_t> next(group_count);
    for (const uint32_t group : group_of) ++next[group];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
    plan_.slot_of.resize(graph_.variable_count);
    plan_.variable_of.resize(graph_.variable_count);
    for (uint32_t variable = 0; variable < graph_.variable_count; ++variable) {
      plan_.slot_of[variable] = next[group_of[variable]]++;
      plan_.variable_of[plan_.slot_of[variable]] = variable;
    }
    return next;
  }

  void add_chunks(uint32_t slot, uint32_t end, LanePlan::Kind kind) {
    const bool looked_up = kind == LanePlan::kLookedUp;
    // Short enough to share among threads, and long enough to hide the cost of starting.
    const uint32_t longest = looked_up ? 2 * std::clamp((end - slot) / 128, 128U, kLongestChunk / 2)
                                       : std::clamp((end - slot) / 64, 16U, 256U);
    while (slot < end) {
      const auto first_item = static_cast<uint32_t>(looked_up ? plan_.blankets.size() : plan_.sites.size());
      const uint32_t length = std::min(longest, end - slot);
      const float position = static_cast<float>(plan_.variable_of[slot + length / 2]) / graph_.variable_count;
      plan_.chunks.push_back({kind, slot, length, first_item, plan_.counter_total, position});
      add_cost(8, 8);
      for (const uint32_t last = slot + length; slot < last; ++slot) {
        const uint32_t variable = plan_.variable_of[slot];
        looked_up ? add_blanket(variable) : kind == LanePlan::kLogOdds ? add_bonds(variable) : add_site(variable);
        plan_.counter_total += graph_.cardinalities[variable] - 1;
      }
    }
  }

  void join_chunks() {
    std::vector<uint32_t> chunk_of(graph_.variable_count);
    const auto variables_of = [&](uint32_t chunk) {
      return std::span(plan_.variable_of).subspan(plan_.chunks[chunk].first_slot, plan_.chunks[chunk].slot_count);
    };
    for (uint32_t chunk = 0; chunk < plan_.chunks.size(); ++chunk) {
      for (const uint32_t variable : variables_of(chunk)) chunk_of[variable] = chunk;
    }
    std::vector<uint32_t> last_joined_to(plan_.chunks.size(), UINT32_MAX);
    for (uint32_t chunk = 0; chunk < plan_.chunks.size(); ++chunk) {
      std::vector<uint32_t>& joined = plan_.neighbours.emplace_back();
      for (const uint32_t variable : variables_of(chunk)) {
        for (const uint32_t other : network_.neighbours(variable)) {
          if (std::exchange(last_joined_to[chunk_of[other]], chunk) != chunk) joined.push_back(chunk_of[other]);
        }
      }
    }
  }

  void add_blanket(uint32_t variable) {
    const Scope neighbours = network_.neighbours(variable);
    LanePlan::Blanket& blanket = plan_.blankets.emplace_back();
    blanket.fill(graph_.variable_count * plan_.width);
    for (size_t bit = 0; bit < neighbours.size(); ++bit) blanket[bit] = plan_.slot_of[neighbours[bit]] * plan_.width;
    add_cost(3, 2.5);
  }

  void add_bonds(uint32_t variable) {
    const auto first = static_cast<uint32_t>(plan_.bonds.size());
    for (const uint32_t factor : incidence_.factors_of(variable)) {
      for (const uint32_t other : graph_.scope(factor)) {
        if (other != variable) plan_.bonds.push_back(plan_.slot_of[other] * plan_.width);
      }
    }
    const uint32_t count = plan_.bonds.size() - first;
    plan_.sites.push_back({2, take_weights(1 + count), first, first + count});
    add_cost(20 + 0.8 * count, 15.0 + count);
  }

  void add_site(uint32_t variable) {
    const uint32_t states = graph_.cardinalities[variable];
    LanePlan::Site site{states, take_weights(states), static_cast<uint32_t>(plan_.links.size()), 0};
    for (const uint32_t factor : incidence_.factors_of(variable)) {
      if (graph_.scope(factor).size() > 1) add_link(variable, factor);
    }
    site.end_link = plan_.links.size();
    plan_.sites.push_back(site);
    add_cost(12 + (plan_.in_logs ? 9 : 2.5) * states, 8 + (plan_.in_logs ? 7.0 : 2.0) * states);
  }

  void add_link(uint32_t variable, uint32_t factor) {
    const uint32_t states = graph_.cardinalities[variable];
    LanePlan::Link link{.rows = 1, .first_term = static_cast<uint32_t>(plan_.terms.size())};
    core::for_each_stride(graph_, graph_.scope(factor), [&](uint32_t other, uint32_t stride) {
      if (other == variable) {
        link.weights = weight_table_start(factor, states, stride);
        return;
      }
      if (link.rows == 1) {
        link.fastest = plan_.slot_of[other] * plan_.width;  // Any that came before it has one state.
      } else {
        plan_.terms.push_back({plan_.slot_of[other] * plan_.width, link.rows});
      }
      link.rows *= graph_.cardinalities[other];
    });
    link.end_term = plan_.terms.size();
    plan_.links.push_back(link);
    const double terms = 1 + link.end_term - link.first_term;
    add_cost(
        states > kMostStatesAcrossLanes ? 12 * terms + 1.5 * states : 2 * terms + states * (link.rows <= 8 ? 1.0 : 7.0),
        2 * terms + 0.8 * states);
  }

  // Factors that share a table share its weight tables, which are kept as a list for each table.
  uint32_t weight_table_start(uint32_t factor, uint32_t states, uint32_t stride) {
    const uint32_t table = graph_.factor_tables[factor];
    last_weight_table_.resize(graph_.table_count, kNone);
    for (uint32_t index = last_weight_table_[table]; index != kNone; index = earlier_weight_table_[index]) {
      if (plan_.weight_tables[index].stride == stride && plan_.weight_tables[index].states == states)
        return plan_.weight_tables[index].weights;
    }
    earlier_weight_table_.push_back(std::exchange(last_weight_table_[table], plan_.weight_tables.size()));
    plan_.weight_tables.push_back({table, states, stride, take_weights(graph_.table_size(graph_.scope(factor)))});
    return plan_.weight_tables.back().weights;
  }

  uint32_t take_weights(uint32_t count) { return std::exchange(plan_.weight_total, plan_.weight_total + count); }

  void add_cost(double wide, double narrow) { plan_.seconds += (plan_.width == 1 ? narrow : wide) * kNanosecond; }

  static constexpr uint32_t kNone = UINT32_MAX;
  const Graph& graph_;
  const Incidence& incidence_;
  const double* log_tables_;
  core::Network network_;
  LanePlan& plan_;
  std::vector<uint32_t> last_weight_table_;
  std::vector<uint32_t> earlier_weight_table_;
};

}  // namespace

LanePlan::LanePlan(const Graph& graph, const Incidence& incidence, const double* log_tables, uint32_t pack_width,
                   bool anneals)
    : width(pack_width),
      in_logs(anneals || graph.factor_weights != nullptr ||
              std::any_of(graph.cardinalities, graph.cardinalities + graph.variable_count,
                          [](uint32_t states) { return states > kMostStatesAcrossLanes; })) {
  LanePlanner(graph, incidence, log_tables, *this).plan();
}

}  // namespace mrf::gibbs
