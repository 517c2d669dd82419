// The members of Model that deal with conditional tables.
#include <algorithm>

#include "core/graph/conditional_rows.h"
#include "core/graph/network.h"
#include "host/runtime/messages.h"
#include "host/runtime/model/model.h"

namespace mrf::runtime {
namespace {

bool is_marked(const std::vector<bool>& marks, uint32_t variable) { return variable < marks.size() && marks[variable]; }

[[noreturn]] void refuse_second_table(const std::string& child) {
  fail(MRF_INVALID, "\"{}\" has a conditional table already", child);
}

}  // namespace

// `added` is one more scope, whose child is last; or it is empty.
void Model::require_acyclic(std::span<const int32_t> children, Scope added) const {
  constexpr size_t kShown = 20;
  const Graph view = graph();
  std::vector<core::Edge> arcs;
  const auto add_arcs = [&](Scope scope, uint32_t child) {
    for (const uint32_t parent : scope) {
      if (parent != child) arcs.emplace_back(parent, child);
    }
  };
  for (uint32_t factor = 0; factor < children.size(); ++factor) {
    if (children[factor] != MRF_NO_CHILD) add_arcs(view.scope(factor), children[factor]);
  }
  if (!added.empty()) add_arcs(added, added.back());
  const std::vector<uint32_t> cycle = core::find_directed_cycle(view.variable_count, arcs);
  if (cycle.empty()) return;
  std::string path;
  for (const uint32_t variable : std::span(cycle).first(std::min(cycle.size(), kShown))) {
    path += variable_name(variable) + " -> ";
  }
  fail(MRF_INVALID, "a Bayesian network cannot have the directed cycle {}{}{}", path,
       cycle.size() > kShown ? "... -> " : "", variable_name(cycle.front()));
}

void Model::check_new_conditional(Scope scope, std::span<const double> log_values) const {
  const uint32_t child = scope.back();
  if (is_marked(is_child_, child)) refuse_second_table(variable_name(child));
  const auto has_parents = [&](uint32_t variable) { return is_marked(is_child_, variable); };
  if (is_marked(is_parent_, child) && std::ranges::any_of(scope, has_parents)) require_acyclic(children_, scope);
  const double sum = core::ConditionalRows(graph(), scope, child).worst_sum(log_values);
  if (std::abs(sum - 1) <= core::ConditionalRows::kRounding) return;
  fail(MRF_INVALID,
       "the probabilities of \"{}\" sum to {:.4g} in one row, and not to 1; the child runs fastest, on the last axis",
       variable_name(child), sum);
}

void Model::record_child(uint32_t factor, uint32_t child) {
  children_.resize(factor, MRF_NO_CHILD);
  children_.push_back(static_cast<int32_t>(child));
  is_child_.resize(variables_.size());
  is_parent_.resize(variables_.size());
  for (const uint32_t variable : graph().scope(factor)) (variable == child ? is_child_ : is_parent_)[variable] = true;
}

void Model::add_conditional(Scope scope, std::span<const double> values, mrf_scale scale) {
  check_new_table(scope, values, scale);
  std::vector<double> log_values(values.begin(), values.end());
  for (double& value : log_values) value = scale == MRF_VALUES ? std::log(value) : value;
  check_new_conditional(scope, log_values);
  add_factor(scope, log_values, MRF_LOG_VALUES);
  record_child(graph().factor_count - 1, scope.back());
}

void Model::add_tied_conditional(Scope scope, uint32_t table) {
  check_tied_factor(scope, table);
  check_new_conditional(scope, table_entries(table));
  add_tied_factor(scope, table);
  record_child(graph().factor_count - 1, scope.back());
}

void Model::set_children(std::span<const int32_t> children) {
  const Graph view = graph();
  std::vector<bool> is_taken(view.variable_count);
  for (uint32_t factor = 0; factor < children.size(); ++factor) {
    if (children[factor] == MRF_NO_CHILD) continue;
    const auto child = static_cast<uint32_t>(children[factor]);
    if (std::ranges::count(view.scope(factor), child) == 0) {
      fail(MRF_INVALID, "the child of factor {} is not in its scope", factor);
    }
    if (is_taken[child]) refuse_second_table(variable_name(child));
    is_taken[child] = true;
  }
  require_acyclic(children, {});
  children_.clear();
  is_child_.clear();
  is_parent_.clear();
  for (uint32_t factor = 0; factor < children.size(); ++factor) {
    if (children[factor] != MRF_NO_CHILD) record_child(factor, children[factor]);
  }
}

// No variable is the child of two factors, so counting is enough.
bool Model::is_bayesian() const {
  const Graph view = graph();
  return !children_.empty() && children_.size() == view.factor_count && view.factor_count == view.variable_count &&
         view.factor_weights == nullptr && std::ranges::count(children_, MRF_NO_CHILD) == 0;
}

}  // namespace mrf::runtime
