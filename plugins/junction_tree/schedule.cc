#include "plugins/junction_tree/schedule.h"

#include <algorithm>
#include <cmath>

#include "core/elimination/arena.h"
#include "core/elimination/effort.h"
#include "core/elimination/shapes.h"

namespace mrf::junction_tree {
namespace {

using core::kLeft;
using core::kResult;
using core::kRight;

class Scheduler {
 public:
  Scheduler(const Tree& tree, const core::Leaves& leaves, mrf_outputs outputs, plugin::Context context,
            Schedule& schedule)
      : tree_(tree),
        graph_(leaves.graph()),
        choosing_(outputs & (MRF_BEST | MRF_SAMPLES)),
        effort_(context),
        schedule_(schedule),
        bottom_up_(tree.bottom_up()),
        notes_(tree.size()),
        axes_({graph_.cardinalities, graph_.variable_count}),
        shapes_(schedule.contractions) {
    layout_.take(graph_.entry_total());
    for (uint32_t leaf = 0; leaf < graph_.factor_count; ++leaf) {
      notes_[leaf] = {.table = graph_.table_starts[graph_.factor_tables[leaf]],
                      .serves = static_cast<uint8_t>(leaves.serves(leaf))};
    }
    for (const uint32_t node : bottom_up_) note_needs(node);
    schedule.steps.reserve(2 * tree.roots().size() + graph_.factor_count +
                           bottom_up_.size() * (outputs == MRF_LOG_Z ? 1 : 3));
  }

  // Cuts the forest into pieces of about the geometric mean of the whole and of its largest table, which balances
  // what the cuts hold against what one piece does. A smaller table is a cheaper cut, and ends a smaller piece.
  void keep_only_checkpoints() {
    double total = 0;
    double largest = 0;
    for (const uint32_t node : bottom_up_) {
      total += tree_[node].entries;
      largest = std::max(largest, tree_[node].entries);
    }
    const double piece = std::sqrt(total * largest);
    std::vector<double> unsaved(tree_.size());
    for (const uint32_t node : bottom_up_) {
      const double below = tree_[node].entries + unsaved[tree_[node].left] + unsaved[tree_[node].right];
      notes_[node].kept = below * largest > piece * tree_[node].entries && below > 2 * tree_[node].entries;
      unsaved[node] = notes_[node].kept ? 0 : below;
    }
  }

  void forward() {
    for (const uint32_t root : tree_.roots()) {
      compute(root, &NodeInfo::kept, 0);
      schedule_.steps.push_back({Step::kRoot, 0, 0, notes_[root].table, 0, 0});
      release(root);
    }
    schedule_.forward_steps = schedule_.steps.size();
  }

  void reverse() {
    const size_t unit = notes_[graph_.factor_count - 1].table;
    for (uint32_t leaf = 0; leaf < graph_.factor_count; ++leaf) {
      if (tree_[leaf].arity == 0 && notes_[leaf].serves != 0) add_belief(leaf, unit);
    }
    for (const uint32_t root : tree_.roots()) pending_.emplace_back(root, unit);
    while (!pending_.empty()) {
      const auto [node, derivative] = pending_.back();
      pending_.pop_back();
      if (notes_[node].serves == 0) continue;
      if (choosing_ != 0) {
        choose(node);
      } else {
        differentiate(node, derivative);
        if (derivative != unit) layout_.give_back(derivative, entries(node));
      }
    }
    schedule_.arena_size = layout_.size();
  }

 private:
  static constexpr size_t kNowhere = SIZE_MAX;
  static constexpr uint32_t kUnmade = UINT32_MAX;

  struct NodeInfo {
    size_t table = kNowhere;
    float weight = 0;  // The entries of all inner tables at and below it.
    uint32_t shape = kUnmade;
    uint8_t serves = 0;  // The outputs for which the reverse pass comes here.
    bool chooses = false;
    bool wanted = false;  // The reverse pass reads its table.
    bool kept = false;    // The forward pass leaves its table.
  };

  size_t entries(uint32_t node) const { return static_cast<size_t>(tree_[node].entries); }

  // The heavier first.
  std::array<uint32_t, 2> children(uint32_t node) const {
    const uint32_t left = tree_[node].left;
    const uint32_t right = tree_[node].right;
    return notes_[left].weight >= notes_[right].weight ? std::array{left, right} : std::array{right, left};
  }

  void note_needs(uint32_t node) {
    NodeInfo& note = notes_[node];
    NodeInfo& left = notes_[tree_[node].left];
    NodeInfo& right = notes_[tree_[node].right];
    note.weight = static_cast<float>(tree_[node].entries) + left.weight + right.weight;
    note.chooses =
        choosing_ != 0 && tree_[node].maximises == (choosing_ == MRF_BEST) && tree_.terms(node) > tree_[node].entries;
    note.serves = left.serves | right.serves | (note.chooses ? choosing_ : 0);
    left.kept = left.wanted = choosing_ != 0 ? note.chooses : right.serves != 0;
    right.kept = right.wanted = choosing_ != 0 ? note.chooses : left.serves != 0;
  }

  const std::vector<core::Axis>& axes_of(uint32_t node) {
    return axes_.list({tree_.scope(tree_[node].left), tree_.scope(tree_[node].right), tree_.scope(node)});
  }

  uint32_t contraction_for(uint32_t node, core::Operand result) {
    effort_.spend(200);
    if (notes_[node].shape == kUnmade) notes_[node].shape = shapes_.shape_of(axes_of(node));
    const uint32_t contraction = shapes_.contraction_for(notes_[node].shape, result);
    schedule_.seconds += schedule_.contractions[contraction].seconds();
    return contraction;
  }

  void release(uint32_t node) {
    if (tree_.is_leaf(node) || notes_[node].table == kNowhere) return;
    layout_.give_back(std::exchange(notes_[node].table, kNowhere), entries(node));
  }

  // Makes the table of `top` if it is not there. Of the tables made on the way, those with the flag `stays` do.
  void compute(uint32_t top, bool NodeInfo::*stays, uint8_t serves) {
    if (notes_[top].table == kNowhere) stack_.push_back(top);
    while (!stack_.empty()) {
      const uint32_t node = stack_.back();
      const auto [first, second] = children(node);
      if (notes_[first].table == kNowhere || notes_[second].table == kNowhere) {
        stack_.push_back(notes_[first].table == kNowhere ? first : second);
        continue;
      }
      stack_.pop_back();
      notes_[node].table = layout_.take(entries(node));
      schedule_.steps.push_back({tree_[node].maximises ? Step::kMaximise : Step::kSum, serves,
                                 contraction_for(node, kResult), notes_[tree_[node].left].table,
                                 notes_[tree_[node].right].table, notes_[node].table});
      for (const uint32_t child : {first, second}) {
        if (!(notes_[child].*stays) && !notes_[child].kept) release(child);
      }
    }
  }

  void add_belief(uint32_t leaf, size_t derivative) {
    const size_t belief = layout_.take(entries(leaf));
    schedule_.steps.push_back({Step::kBelief, notes_[leaf].serves, leaf, notes_[leaf].table, derivative, belief});
    schedule_.seconds += 1e-9 * (15 + tree_[leaf].entries);
    layout_.give_back(belief, entries(leaf));
  }

  // The lighter child goes first, so that the heavier one's derivative can take the place of its table. The lighter is
  // also visited first, so that few derivatives wait.
  void differentiate(uint32_t node, size_t derivative) {
    const auto [heavy, light] = children(node);
    const size_t waiting = pending_.size();
    for (const auto& [child, sibling] : {std::pair(light, heavy), std::pair(heavy, light)}) {
      const uint8_t serves = notes_[child].serves;
      if (serves != 0) {
        compute(sibling, &NodeInfo::wanted, notes_[node].serves);
        const bool is_left = child == tree_[node].left;
        const size_t other = notes_[sibling].table;
        const size_t result = layout_.take(entries(child));
        schedule_.steps.push_back({Step::kSum, serves, contraction_for(node, is_left ? kLeft : kRight),
                                   is_left ? derivative : other, is_left ? other : derivative, result});
        if (tree_.is_leaf(child)) {
          add_belief(child, result);
          layout_.give_back(result, entries(child));
        } else {
          pending_.emplace(pending_.begin() + static_cast<ptrdiff_t>(waiting), child, result);
        }
      }
      release(sibling);
    }
  }

  void choose(uint32_t node) {
    if (notes_[node].chooses) {
      for (const uint32_t child : children(node)) compute(child, &NodeInfo::wanted, choosing_);
      const std::vector<core::Axis>& axes = axes_of(node);
      schedule_.steps.push_back({Step::kChoose, choosing_, schedule_.choices.add(axes_.variables(), axes),
                                 notes_[tree_[node].left].table, notes_[tree_[node].right].table, 0});
      schedule_.seconds += 1e-9 * (20 + 2 * tree_.terms(node) / tree_[node].entries);
    }
    for (const uint32_t child : children(node)) {
      release(child);
      pending_.emplace_back(child, kNowhere);
    }
  }

  const Tree& tree_;
  const Graph& graph_;
  uint8_t choosing_;
  core::Effort effort_;
  Schedule& schedule_;
  std::vector<uint32_t> bottom_up_;
  std::vector<NodeInfo> notes_;
  core::ArenaLayout layout_;
  core::AxisList axes_;
  core::ShapeIndex shapes_;
  std::vector<std::pair<uint32_t, size_t>> pending_;  // Nodes for the reverse pass, each with its derivative.
  std::vector<uint32_t> stack_;
};

}  // namespace

Schedule::Schedule(const Tree& tree, const core::Leaves& leaves, mrf_outputs outputs, bool recompute,
                   plugin::Context context) {
  Scheduler scheduler(tree, leaves, outputs, context, *this);
  if (recompute) scheduler.keep_only_checkpoints();
  scheduler.forward();
  scheduler.reverse();
  for (const core::Contraction& contraction : contractions) scratch.cover(contraction.scratch_size());
}

size_t Schedule::bytes() const {
  size_t total = steps.capacity() * sizeof(Step) + choices.bytes();
  for (const core::Contraction& contraction : contractions) total += sizeof contraction + contraction.bytes();
  return total;
}

}  // namespace mrf::junction_tree
