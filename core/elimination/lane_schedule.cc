#include "core/elimination/lane_schedule.h"

#include <map>

#include "core/elimination/arena.h"
#include "core/elimination/shapes.h"

namespace mrf::core {
namespace {

// A product of fewer leaves is seldom near the end of the range, and if it is, its row is answered another way.
constexpr uint32_t kLeavesPerRescaling = 6;

class LaneScheduler {
 public:
  LaneScheduler(const Leaves& leaves, const Products& products, mrf_outputs outputs, LaneSchedule& schedule)
      : graph_(leaves.graph()),
        products_(products),
        maximises_(outputs == MRF_BEST),
        schedule_(schedule),
        nodes_(products.node_count()),
        has_derivative_(graph_.table_count),
        axes_({graph_.cardinalities, graph_.variable_count}) {
    take(graph_.entry_total());
    if ((outputs & kBeliefs) != 0) schedule.leaf_derivatives = take(graph_.entry_total());
    schedule.exponent = take(1);
    schedule.is_left_operand.resize(graph_.table_count);
    for (uint32_t leaf = 0; leaf < graph_.factor_count; ++leaf) {
      nodes_[leaf].table = static_cast<uint32_t>(graph_.table_starts[graph_.factor_tables[leaf]]);
      nodes_[leaf].may_be_shared = leaf < leaves.model().factor_count;
      nodes_[leaf].unscaled_leaves = nodes_[leaf].may_be_shared ? 1 : 0;
      nodes_[leaf].is_wanted = (leaves.serves(leaf) & outputs) != 0;
    }
  }

  void schedule() {
    const uint32_t root = products_.node_count() - 1;
    for (uint32_t node = graph_.factor_count; node <= root; ++node) multiply(node);
    schedule_.root = nodes_[root].table;
    schedule_.root_derivative = nodes_[root].derivative = take(1);
    for (uint32_t node = root; node >= graph_.factor_count; --node) {
      if (nodes_[node].is_wanted) differentiate(node);
    }
    schedule_.arena_size = layout_.size();
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Node {
    uint32_t table = 0;
    uint32_t derivative = 0;
    uint32_t factor = kNone;       // By which it was rescaled.
    uint32_t unscaled_leaves = 0;  // Of the model.
    bool may_be_shared = false;    // By all lanes.
    bool is_wanted = false;        // A belief at or below it is.
  };

  uint32_t entries(uint32_t node) const { return static_cast<uint32_t>(graph_.table_size(products_.scope(node))); }
  uint32_t take(size_t size) { return static_cast<uint32_t>(layout_.take(size)); }

  void release(uint32_t node) {
    if (!products_.is_leaf(node)) layout_.give_back(nodes_[node].table, entries(node));
  }

  uint32_t shape_of(uint32_t left, uint32_t right, uint32_t result) {
    const std::vector<Axis>& axes =
        axes_.list({products_.scope(left), products_.scope(right), products_.scope(result)});
    schedule_.seconds += 1e-9 * (8 + 1.5 * static_cast<double>(volume(axes)) + 2.0 * entries(result));
    const auto [known, is_new] = shape_numbers_.try_emplace(axes, schedule_.shapes.size());
    if (!is_new) return known->second;
    std::vector<Axis> kept;
    std::vector<Axis> summed;
    for (const Axis& axis : axes) (axis.strides[kResult] != 0 ? kept : summed).push_back(axis);
    std::ranges::sort(kept, {}, [](const Axis& axis) { return axis.strides[kResult]; });
    LaneShape& shape = schedule_.shapes.emplace_back();
    for (const auto& [axes_of_list, list] : {std::pair(&kept, &shape.kept), std::pair(&summed, &shape.summed)}) {
      list->reserve(volume(*axes_of_list));
      for (const auto& [a, b] : list_offsets(*axes_of_list)) {
        list->push_back({static_cast<uint32_t>(a), static_cast<uint32_t>(b)});
      }
    }
    return known->second;
  }

  void multiply(uint32_t number) {
    auto [left, right] = products_.factors(number);
    const auto shared_entries = [&](uint32_t node) { return nodes_[node].may_be_shared ? entries(node) : 0; };
    if (shared_entries(left) > shared_entries(right)) std::swap(left, right);
    if (products_.is_leaf(left)) schedule_.is_left_operand[graph_.factor_tables[left]] = true;
    Node& node = nodes_[number];
    node.table = take(entries(number));
    node.is_wanted = nodes_[left].is_wanted || nodes_[right].is_wanted;
    schedule_.forward.push_back({maximises_ ? LaneStep::kMaximise : LaneStep::kSum, shape_of(left, right, number),
                                 nodes_[left].table, nodes_[right].table, node.table});
    if (maximises_) return schedule_.factors.push_back({left, right});
    if (!nodes_[right].is_wanted) release(left);
    if (!nodes_[left].is_wanted) release(right);
    node.unscaled_leaves = nodes_[left].unscaled_leaves + nodes_[right].unscaled_leaves;
    if (node.unscaled_leaves < kLeavesPerRescaling) return;
    node.unscaled_leaves = 0;
    node.factor = take(1);
    schedule_.forward.push_back({LaneStep::kRescale, entries(number), node.factor, schedule_.exponent, node.table});
    schedule_.seconds += 1e-9 * (15 + 5 * entries(number));
  }

  void differentiate(uint32_t number) {
    const Node& node = nodes_[number];
    const auto [left, right] = products_.factors(number);
    if (node.factor != kNone) {
      schedule_.reverse.push_back({LaneStep::kScale, entries(number), node.factor, 0, node.derivative});
    }
    for (const auto& [child, sibling] : {std::pair(left, right), std::pair(right, left)}) {
      if (!nodes_[child].is_wanted) continue;
      LaneStep step = {LaneStep::kSum, shape_of(number, sibling, child), node.derivative, nodes_[sibling].table, 0};
      if (products_.is_leaf(child)) {
        const uint32_t table = graph_.factor_tables[child];
        step.kind = has_derivative_[table] ? LaneStep::kAdd : LaneStep::kSum;
        step.leaf = nodes_[child].table;
        step.result = schedule_.leaf_derivatives + step.leaf;
        has_derivative_[table] = true;
      } else {
        step.result = nodes_[child].derivative = take(entries(child));
      }
      schedule_.reverse.push_back(step);
      release(sibling);
    }
    layout_.give_back(node.derivative, entries(number));
  }

  const Graph& graph_;
  const Products& products_;
  bool maximises_;
  LaneSchedule& schedule_;
  std::vector<Node> nodes_;
  std::vector<bool> has_derivative_;  // By table.
  ArenaLayout layout_;
  AxisList axes_;
  std::map<std::vector<Axis>, uint32_t> shape_numbers_;
};

}  // namespace

uint32_t Products::add(uint32_t left, uint32_t right, Scope scope) {
  factors_.push_back({left, right});
  scopes_.insert(scopes_.end(), scope.begin(), scope.end());
  scope_starts_.push_back(scopes_.size());
  return node_count() - 1;
}

Scope Products::scope(uint32_t node) const {
  if (is_leaf(node)) return leaves_.scope(node);
  const size_t* starts = &scope_starts_[node - leaves_.factor_count];
  return {scopes_.data() + starts[0], scopes_.data() + starts[1]};
}

void Products::join_roots() {
  std::vector<bool> is_factor(node_count());
  for (const auto& [left, right] : factors_) is_factor[left] = is_factor[right] = true;
  uint32_t whole = unit();
  for (uint32_t node = 0; node < is_factor.size(); ++node) {
    if (!is_factor[node] && node != unit()) whole = add(whole, node, {});
  }
  if (whole == unit()) add(unit(), unit(), {});
}

LaneSchedule::LaneSchedule(const Leaves& leaves, Products products, mrf_outputs outputs) {
  products.join_roots();
  LaneScheduler(leaves, products, outputs, *this).schedule();
}

size_t LaneSchedule::bytes() const {
  size_t total = (forward.capacity() + reverse.capacity()) * sizeof(LaneStep) + 8 * factors.capacity();
  for (const LaneShape& shape : shapes) total += 2 * sizeof shape + 8 * (shape.kept.size() + shape.summed.size());
  return total;
}

}  // namespace mrf::core
