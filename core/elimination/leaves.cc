#include "core/elimination/leaves.h"

#include <algorithm>

#include "core/log_space.h"

namespace mrf::core {

Leaves::Leaves(const plugin::Problem& problem, mrf_outputs outputs, Domains domains, Scope conditioned, Homes homes)
    : problem_(problem),
      model_(problem.graph),
      domains_(std::move(domains)),
      pinned_(model_.variable_count),
      view_(reduced_.view()) {
  for (const uint32_t variable : conditioned) pinned_[variable] = true;
  for (uint32_t variable = 0; variable < model_.variable_count; ++variable) {
    if (problem.evidence != nullptr && problem.evidence[variable] == MRF_ANY_STATE) pinned_[variable] = true;
    if (pinned_[variable]) domains_.pin(variable);
    reduced_.add_variable(static_cast<uint32_t>(domains_.states(variable).size()));
  }

  sources_.reserve(size_t{model_.table_count} + 2);
  std::vector<uint32_t> whole_copies(model_.table_count, UINT32_MAX);
  for (uint32_t factor = 0; factor < model_.factor_count; ++factor) {
    const Scope scope = model_.scope(factor);
    const uint32_t table = model_.factor_tables[factor];
    if (!is_whole(scope)) {
      add_leaf(scope, model_.table_starts[table], outputs & MRF_COUNTS);
    } else if (whole_copies[table] == UINT32_MAX) {
      whole_copies[table] = static_cast<uint32_t>(sources_.size());
      add_leaf(scope, model_.table_starts[table], outputs & MRF_COUNTS);
    } else {
      reduced_.add_factor(scope, whole_copies[table]);
      serves_.push_back(outputs & MRF_COUNTS);
      ++sources_[whole_copies[table]].leaf_count;
    }
  }
  model_entry_total_ = reduced_.view().entry_total();
  for (uint32_t joint = 0; (outputs & MRF_JOINTS) != 0 && joint < problem.joint_count; ++joint) {
    add_leaf(problem.joint(joint), joint_total_, MRF_JOINTS);
    joint_total_ += model_.table_size(problem.joint(joint));
  }
  choose_homes(outputs, homes);
  add_leaf({}, 0, 0);
  view_ = reduced_.view();
}

bool Leaves::is_whole(Scope scope) const {
  return std::all_of(scope.begin(), scope.end(), [&](uint32_t variable) {
    return domains_.states(variable).size() == model_.cardinalities[variable] && model_.cardinalities[variable] > 1;
  });
}

uint32_t Leaves::add_leaf(Scope scope, size_t start, mrf_outputs serves) {
  new_scope_.clear();
  for (const uint32_t variable : scope) {
    if (domains_.states(variable).size() > 1) new_scope_.push_back(variable);
  }
  const uint32_t leaf = reduced_.add_factor(new_scope_);
  serves_.push_back(static_cast<uint8_t>(serves));
  const bool is_pinned = std::any_of(scope.begin(), scope.end(), [&](uint32_t variable) { return pinned_[variable]; });
  has_pins_ |= is_pinned;
  sources_.push_back({start, is_whole(scope) ? kWhole : entries_.size(), leaf, 1, is_pinned});
  if (sources_.back().entries != kWhole) {
    domains_.list_live_entries(model_, scope, new_entries_);
    entries_.insert(entries_.end(), new_entries_.begin(), new_entries_.end());
  }
  return leaf;
}

void Leaves::choose_homes(mrf_outputs outputs, Homes homes) {
  const Graph graph = reduced_.view();
  homes_.assign(graph.variable_count, kNoHome);
  for (const Source& source : sources_) {
    if (source.leaf_count > 1 || homes == Homes::kApart) continue;
    const size_t size = graph.table_size(graph.scope(source.leaf));
    for (const uint32_t variable : graph.scope(source.leaf)) {
      uint32_t& home = homes_[variable];
      if (home == kNoHome || size < graph.table_size(graph.scope(home))) home = source.leaf;
    }
  }
  for (uint32_t variable = 0; variable < model_.variable_count; ++variable) {
    if (domains_.states(variable).size() == 1) continue;
    if (homes_[variable] == kNoHome) homes_[variable] = add_leaf({&variable, 1}, 0, 0);
    serves_[homes_[variable]] |= outputs & MRF_MARGINALS;
  }
}

// A vector that has grown may hold twice what it needs.
size_t Leaves::bytes() const {
  const size_t reduced = 12 * size_t{view_.variable_count} + 13 * size_t{view_.factor_count} +
                         4 * view_.scope_starts[view_.factor_count] + 8 * size_t{view_.table_count};
  return 2 * reduced + 5 * size_t{model_.variable_count} + domains_.bytes() + sources_.capacity() * sizeof(Source) +
         (entries_.capacity() + new_entries_.capacity()) * sizeof(size_t);
}

size_t Leaves::pinned_offset(uint32_t leaf, const int32_t* evidence) const {
  size_t offset = 0;
  for (const uint32_t variable :
       leaf < model_.factor_count ? model_.scope(leaf) : problem_.joint(leaf - model_.factor_count)) {
    offset = offset * model_.cardinalities[variable] + (pinned_[variable] ? evidence[variable] : 0);
  }
  return offset;
}

size_t Leaves::stride_at_home(uint32_t variable) const {
  const Scope scope = view_.scope(homes_[variable]);
  return view_.table_size({std::find(scope.begin(), scope.end(), variable) + 1, scope.end()});
}

int32_t Leaves::fixed_state(uint32_t variable, const int32_t* evidence) const {
  return pinned_[variable] ? evidence[variable] : static_cast<int32_t>(domains_.states(variable)[0]);
}

bool Leaves::apply_evidence(const int32_t* evidence, double* tables) const {
  for (uint32_t variable = 0; variable < model_.variable_count; ++variable) {
    if (evidence[variable] < 0) continue;
    if (homes_[variable] == kNoHome) {
      if (evidence[variable] != fixed_state(variable, evidence)) return false;
      continue;
    }
    const std::span table = view_.table_of(homes_[variable], tables);
    const size_t stride = stride_at_home(variable);
    for (auto entry = table.begin(); entry != table.end();) {
      for (const uint32_t state : domains_.states(variable)) {
        if (static_cast<int32_t>(state) != evidence[variable]) std::fill_n(entry, stride, kLogZero);
        entry += static_cast<ptrdiff_t>(stride);
      }
    }
  }
  return true;
}

void Leaves::gather(const double* by_entry, const int32_t* evidence, double* tables) const {
  for (size_t table = 0; table < sources_.size(); ++table) {
    const Source& source = sources_[table];
    const std::span<double> values(tables + view_.table_starts[table], tables + view_.table_starts[table + 1]);
    if (source.leaf >= model_.factor_count) {
      std::fill(values.begin(), values.end(), 0);
    } else if (source.entries == kWhole) {
      std::copy_n(by_entry + source.start, values.size(), values.begin());
    } else {
      const double* slice = by_entry + source.start + pinned_offset(source.leaf, evidence);
      for (size_t i = 0; i < values.size(); ++i) values[i] = slice[entries_[source.entries + i]];
    }
  }
}

Outcome Leaves::load(const double* log_tables, const int32_t* evidence, bool logs, double* tables,
                     long double& log_scale) const {
  gather(log_tables, evidence, tables);
  if (evidence != nullptr && !apply_evidence(evidence, tables)) return Outcome::kImpossible;

  constexpr double kLeastLog = -700;  // Its exp is still a normal double.
  bool too_small = false;
  for (size_t table = 0; table < sources_.size(); ++table) {
    const std::span<double> values(tables + view_.table_starts[table], tables + view_.table_starts[table + 1]);
    const double peak = values.size() > 16 ? core::peak(values) : *std::max_element(values.begin(), values.end());
    if (peak == kLogZero) return Outcome::kImpossible;
    log_scale += static_cast<long double>(peak) * sources_[table].leaf_count;
    for (double& value : values) {
      value -= peak;
      if (value < kLeastLog && value != kLogZero) too_small = true;
    }
  }
  if (logs) return Outcome::kDone;
  if (too_small) return Outcome::kUnderflow;
  exp_shifted({tables, view_.entry_total()}, 0, tables);
  return Outcome::kDone;
}

void Leaves::add_belief(uint32_t leaf, const double* belief, double total, const int32_t* evidence,
                        const BeliefSums& sums) const {
  const double weight = sums.weight / total;
  const uint32_t table = view_.factor_tables[leaf];
  const size_t size = view_.table_starts[table + 1] - view_.table_starts[table];
  const Source& source = sources_[table];
  double* target = (serves_[leaf] & MRF_COUNTS) != 0   ? sums.counts
                   : (serves_[leaf] & MRF_JOINTS) != 0 ? sums.joints
                                                       : nullptr;
  if (target != nullptr && source.entries == kWhole) {
    target += source.start;
    for (size_t i = 0; i < size; ++i) target[i] += weight * belief[i];
  } else if (target != nullptr) {
    target += source.start + pinned_offset(leaf, evidence);
    for (size_t i = 0; i < size; ++i) target[entries_[source.entries + i]] += weight * belief[i];
  }

  if (sums.marginals == nullptr || (serves_[leaf] & MRF_MARGINALS) == 0) return;
  for (const uint32_t variable : view_.scope(leaf)) {
    if (homes_[variable] != leaf) continue;
    double* marginal = sums.marginals + model_.state_starts[variable];
    const size_t stride = stride_at_home(variable);
    for (const double* entry = belief; entry != belief + size;) {
      for (const uint32_t state : domains_.states(variable)) {
        double sum = *entry++;
        for (size_t i = 1; i < stride; ++i) sum += *entry++;
        marginal[state] += weight * sum;
      }
    }
  }
}

void Leaves::add_marginal(uint32_t variable, const double* belief, double total, const BeliefSums& sums) const {
  const std::span marginal = model_.states_of(variable, sums.marginals);
  for (const uint32_t state : domains_.states(variable)) marginal[state] += sums.weight * (*belief++ / total);
}

void Leaves::add_fixed_marginals(const int32_t* evidence, const BeliefSums& sums) const {
  for (uint32_t variable = 0; variable < model_.variable_count; ++variable) {
    if (homes_[variable] != kNoHome) continue;
    model_.states_of(variable, sums.marginals)[fixed_state(variable, evidence)] += sums.weight;
  }
}

void Leaves::restore_states(const int32_t* evidence, int32_t* assignment) const {
  for (uint32_t variable = 0; variable < model_.variable_count; ++variable) {
    assignment[variable] = homes_[variable] == kNoHome
                               ? fixed_state(variable, evidence)
                               : static_cast<int32_t>(domains_.states(variable)[assignment[variable]]);
  }
}

void Leaves::scale(const BeliefSums& sums, double factor) const {
  const auto scale_array = [&](double* values, size_t size) {
    if (values == nullptr) return;
    if (factor == 0) return std::fill(values, values + size, 0);
    for (size_t i = 0; i < size; ++i) values[i] *= factor;
  };
  scale_array(sums.marginals, model_.state_total());
  scale_array(sums.counts, model_.entry_total());
  scale_array(sums.joints, joint_total_);
}

}  // namespace mrf::core
