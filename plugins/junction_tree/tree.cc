#include "plugins/junction_tree/tree.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "core/elimination/effort.h"

namespace mrf::junction_tree {

// Bucket elimination. A table waits in the bucket of its earliest variable; a bucket's tables are multiplied two at a
// time, the smallest product first.
class Tree::Builder {
 public:
  Builder(Tree& tree, Scope order, const TreeRules& rules)
      : tree_(tree), rules_(rules), unit_(tree.size() - 1), variables_(order.size()) {
    for (uint32_t rank = 0; rank < order.size(); ++rank) variables_[order[rank]].rank = rank;
    for (const uint32_t variable : rules.maximised) variables_[variable].maximised = true;
    next_in_bucket_.reserve(tree.nodes_.capacity());
    for (uint32_t leaf = 0; leaf < tree.size(); ++leaf) {
      for (const uint32_t variable : tree.scope(leaf)) ++variables_[variable].holders;
      put_in_bucket(leaf);
    }
  }

  void eliminate(uint32_t variable) {
    if (variables_[variable].bucket == kNone) return;
    open_bucket(variable);
    if (tables_.size() == 1) tables_.push_back({unit_, 0, 1});
    if (tables_.size() > kMostCompared) thin_out();
    while (tables_.size() > 1) multiply_cheapest_pair();
    if (tables_[0].members == 0) tree_.roots_.push_back(tables_[0].node);
    put_in_bucket(tables_[0].node);
  }

 private:
  static constexpr size_t kMostCompared = 24;

  struct Variable {
    uint32_t rank = 0;
    uint32_t holders = 0;  // The tables that have it and are still to be multiplied.
    uint32_t bucket = kNone;
    uint8_t position = 0;  // In `clique_`, if it is there.
    bool maximised = false;
  };

  struct Table {
    uint32_t node;
    uint64_t members;  // A bit for each position in `clique_`.
    double entries;
  };

  void put_in_bucket(uint32_t node) {
    const Scope scope = tree_.scope(node);
    if (scope.empty()) return;
    const uint32_t first = *std::min_element(
        scope.begin(), scope.end(), [&](uint32_t a, uint32_t b) { return variables_[a].rank < variables_[b].rank; });
    next_in_bucket_.resize(tree_.size());
    next_in_bucket_[node] = std::exchange(variables_[first].bucket, node);
  }

  void open_bucket(uint32_t variable) {
    clique_.assign(1, variable);
    tables_.clear();
    variables_[variable].position = 0;
    for (uint32_t node = variables_[variable].bucket; node != kNone; node = next_in_bucket_[node]) {
      uint64_t members = 0;
      for (const uint32_t member : tree_.scope(node)) {
        uint8_t& position = variables_[member].position;
        if (position >= clique_.size() || clique_[position] != member) {
          position = static_cast<uint8_t>(clique_.size());
          clique_.push_back(member);
        }
        members |= uint64_t{1} << position;
      }
      tables_.push_back({node, members, tree_[node].entries});
    }
  }

  // Keeps the bucket of a hub linear: equal scopes are multiplied in turn, and then the smallest tables.
  void thin_out() {
    std::sort(tables_.begin(), tables_.end(), [](const Table& a, const Table& b) {
      return std::tie(b.entries, a.members, a.node) < std::tie(a.entries, b.members, b.node);
    });
    size_t last = 0;
    for (size_t i = 1; i < tables_.size(); ++i) {
      if (tables_[i].members == tables_[last].members) {
        tables_[last] = multiply(tables_[last], tables_[i]);
      } else {
        tables_[++last] = tables_[i];
      }
    }
    for (; last >= kMostCompared; --last) tables_[last - 1] = multiply(tables_[last - 1], tables_[last]);
    tables_.resize(last + 1);
  }

  void multiply_cheapest_pair() {
    std::pair<size_t, size_t> best = {0, 1};
    double least = HUGE_VAL;
    for (size_t j = 1; j < tables_.size() && tables_.size() > 2; ++j) {
      for (size_t i = 0; i < j; ++i) {
        // A table that fits inside another is nearly free.
        const double larger = std::max(tables_[i].entries, tables_[j].entries);
        double product = tables_[i].entries;
        for (uint64_t rest = tables_[j].members & ~tables_[i].members; rest != 0 && 2 * product - larger < least;
             rest &= rest - 1) {
          product *= tree_.cardinality(clique_[std::countr_zero(rest)]);
        }
        const double cost = 2 * product - larger;
        if (cost < least) std::tie(least, best) = std::tuple(cost, std::pair(i, j));
      }
    }
    tables_[best.first] = multiply(tables_[best.first], tables_[best.second]);
    tables_[best.second] = tables_.back();
    tables_.pop_back();
  }

  Table multiply(const Table& a, const Table& b) {
    const bool maximises = variables_[clique_[0]].maximised;
    Node node = {.left = a.node, .right = b.node, .scope_start = tree_.scopes_.size(), .maximises = maximises};
    uint64_t members = 0;
    double choices = 1;
    for (uint64_t rest = a.members | b.members; rest != 0; rest &= rest - 1) {
      const int position = std::countr_zero(rest);
      const uint32_t states = tree_.cardinality(clique_[position]);
      Variable& variable = variables_[clique_[position]];
      variable.holders -= (a.members & b.members) >> position & 1;
      if (variable.holders == 1 && variable.maximised == maximises &&
          (position == 0 || choices * states <= rules_.most_choices)) {
        choices *= states;
        continue;
      }
      members |= uint64_t{1} << position;
      tree_.scopes_.push_back(clique_[position]);
      node.entries *= states;
      ++node.arity;
    }
    tree_.nodes_.push_back(node);
    return {tree_.size() - 1, members, node.entries};
  }

  Tree& tree_;
  const TreeRules& rules_;
  uint32_t unit_;
  std::vector<Variable> variables_;
  std::vector<uint32_t> next_in_bucket_;
  std::vector<uint32_t> clique_;  // The bucket's own variable is first.
  std::vector<Table> tables_;
};

Tree::Tree(const Graph& graph, Scope order, const TreeRules& rules, plugin::Context context)
    : cardinalities_(graph.cardinalities, graph.variable_count),
      scopes_(graph.scopes, graph.scopes + graph.scope_starts[graph.factor_count]) {
  nodes_.reserve(2 * size_t{graph.factor_count} + graph.variable_count);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    nodes_.push_back({.scope_start = graph.scope_starts[factor],
                      .entries = static_cast<double>(graph.table_size(graph.scope(factor))),
                      .arity = static_cast<uint8_t>(graph.scope(factor).size())});
  }
  Builder builder(*this, order, rules);
  core::Effort effort(context);
  for (const uint32_t variable : order) {
    builder.eliminate(variable);
    effort.spend(200);
  }
}

std::vector<uint32_t> Tree::bottom_up() const {
  std::vector<uint32_t> sequence;
  sequence.reserve(size());
  for (std::vector<uint32_t> stack = roots_; !stack.empty();) {
    sequence.push_back(stack.back());
    stack.pop_back();
    for (const uint32_t child : {nodes_[sequence.back()].left, nodes_[sequence.back()].right}) {
      if (!is_leaf(child)) stack.push_back(child);
    }
  }
  std::reverse(sequence.begin(), sequence.end());
  return sequence;
}

double Tree::terms(uint32_t node) const {
  const Scope left = scope(nodes_[node].left);
  double product = nodes_[nodes_[node].left].entries;
  for (const uint32_t variable : scope(nodes_[node].right)) {
    if (std::find(left.begin(), left.end(), variable) == left.end()) product *= cardinality(variable);
  }
  return product;
}

void Tree::rewire(uint32_t node, uint32_t left, uint32_t right, Scope scope) {
  Node& changed = nodes_[node];
  changed = {left, right, scopes_.size(), 1, static_cast<uint8_t>(scope.size()), changed.maximises};
  scopes_.insert(scopes_.end(), scope.begin(), scope.end());
  for (const uint32_t variable : scope) changed.entries *= cardinality(variable);
}

// A child's slowest variables are those that its parent eliminates, and the rest follow in the parent's own order. So
// the fastest variables of a table are mostly those of the next, and tiles are copied in long runs.
void Tree::arrange_scopes() {
  std::vector<uint8_t> places(variable_count());
  const std::vector<uint32_t> sequence = bottom_up();
  for (auto parent = sequence.rbegin(); parent != sequence.rend(); ++parent) {
    uint8_t place = 0;
    for (const uint32_t variable : scope(*parent)) places[variable] = ++place;
    for (const uint32_t child : {nodes_[*parent].left, nodes_[*parent].right}) {
      if (is_leaf(child)) continue;
      uint32_t* first = scopes_.data() + nodes_[child].scope_start;
      std::sort(first, first + nodes_[child].arity,
                [&](uint32_t a, uint32_t b) { return std::pair(places[a], a) < std::pair(places[b], b); });
    }
    for (const uint32_t variable : scope(*parent)) places[variable] = 0;
  }
}

}  // namespace mrf::junction_tree
