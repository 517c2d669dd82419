#include "host/runtime/model/model.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/log_space.h"
#include "host/runtime/messages.h"
#include "host/runtime/model/weight_range.h"

namespace mrf::runtime {
namespace {

void check_values(std::span<const double> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] >= 0 && std::isfinite(values[i])) continue;
    fail(MRF_INVALID, "entry {} is {}; a value must be finite and not negative", i + 1, values[i]);
  }
}

}  // namespace

void check_limit(double amount, int limit, const char* what) {
  if (amount > limit) fail(MRF_TOO_LARGE, "{:.0f} {} are past the limit of {}", amount, what, limit);
}

void check_log_values(std::span<const double> log_values) {
  if (core::are_within(log_values, MRF_MAX_LOG_VALUE)) return;
  for (size_t i = 0; i < log_values.size(); ++i) {
    if (core::are_within(log_values.subspan(i, 1), MRF_MAX_LOG_VALUE)) continue;
    fail(MRF_INVALID, "entry {} has the log-value {}; it must be -inf, or within ±1e9", i + 1, log_values[i]);
  }
}

void Model::check_cardinality(std::string_view name, size_t cardinality) const {
  if (cardinality == 0) fail(MRF_INVALID, "the variable \"{}\" has no states", name);
  check_limit(static_cast<double>(cardinality), MRF_MAX_STATES, "states of one variable");
  check_limit(static_cast<double>(graph().state_total() + cardinality), MRF_MAX_STATE_TOTAL, "states in all");
  check_limit(static_cast<double>(variables_.size() + 1), MRF_MAX_VARIABLES, "variables");
}

void Model::append_variable(std::string_view name, uint32_t cardinality, uint32_t state_list) {
  variables_.add(name, "variable");
  state_list_of_.push_back(state_list);
  structure_.add_variable(cardinality);
}

void Model::add_variable(std::string_view name, uint32_t cardinality) {
  check_cardinality(name, cardinality);
  NameList& numbers = state_lists_.front();
  while (numbers.size() < cardinality) numbers.add(std::to_string(numbers.size()), "state");
  append_variable(name, cardinality, 0);
}

void Model::add_variable(std::string_view name, std::span<const std::string_view> states) {
  check_cardinality(name, states.size());
  bool as_before = states.size() <= state_lists_.back().size();
  for (size_t i = 0; as_before && i < states.size(); ++i) as_before = state_lists_.back()[i] == states[i];
  if (!as_before) {
    NameList list;
    for (const std::string_view state : states) list.add(state, "state");
    state_lists_.push_back(std::move(list));
  }
  append_variable(name, states.size(), state_lists_.size() - 1);
}

void Model::check_scope(Scope scope) const {
  for (const uint32_t variable : scope) {
    if (variable < variables_.size()) continue;
    fail(MRF_INVALID, "there is no variable {}; the model has {}, numbered from 0", variable, variables_.size());
  }
  const auto check_distinct = [&](auto& copy) {
    const auto end = std::copy(scope.begin(), scope.end(), copy.begin());
    std::sort(copy.begin(), end);
    const auto twin = std::adjacent_find(copy.begin(), end);
    if (twin != end) fail(MRF_INVALID, "the variable \"{}\" is listed twice", variables_[*twin]);
  };
  if (std::array<uint32_t, 16> few; scope.size() <= few.size()) return check_distinct(few);
  std::vector<uint32_t> many(scope.size());
  check_distinct(many);
}

void Model::check_new_factor(Scope scope) const {
  check_limit(graph().factor_count + 1.0, MRF_MAX_FACTORS, "factors");
  check_limit(static_cast<double>(scope.size()), MRF_MAX_SCOPE, "variables in one scope");
  check_scope(scope);
}

size_t Model::new_table_size(Scope scope) const {
  check_new_factor(scope);
  const Graph before = graph();
  double size = 1;
  for (const uint32_t variable : scope) size *= before.cardinalities[variable];
  check_limit(size, MRF_MAX_TABLE_SIZE, "entries in one table");
  check_limit(size + static_cast<double>(before.entry_total()), MRF_MAX_ENTRY_TOTAL, "table entries in all");
  return static_cast<size_t>(size);
}

void Model::add_uniform_factor(Scope scope) {
  log_tables_.resize(log_tables_.size() + new_table_size(scope));
  first_factor_of_.push_back(structure_.add_factor(scope));
}

void Model::check_new_table(Scope scope, std::span<const double> values, mrf_scale scale) const {
  if (const size_t size = new_table_size(scope); values.size() != size) {
    fail(MRF_INVALID, "the table has {} values, and its scope needs {}", values.size(), size);
  }
  (scale == MRF_VALUES ? check_values : check_log_values)(values);
}

void Model::add_factor(Scope scope, std::span<const double> values, mrf_scale scale) {
  check_new_table(scope, values, scale);
  const auto added = log_tables_.insert(log_tables_.end(), values.begin(), values.end());
  if (scale == MRF_VALUES)
    std::transform(added, log_tables_.end(), added, [](double value) { return std::log(value); });
  first_factor_of_.push_back(structure_.add_factor(scope));
}

void Model::check_tied_factor(Scope scope, uint32_t table) const {
  check_new_factor(scope);
  const Graph before = graph();
  if (table >= before.table_count)
    fail(MRF_INVALID, "there is no table {}; the model has {}", table, before.table_count);
  const Scope first = before.scope(first_factor_of_[table]);
  const auto alike = [&](uint32_t a, uint32_t b) { return before.cardinalities[a] == before.cardinalities[b]; };
  if (!std::equal(scope.begin(), scope.end(), first.begin(), first.end(), alike)) {
    const auto shape = [&](Scope variables) {
      return listing(variables.size(), [&](size_t i) { return std::to_string(before.cardinalities[variables[i]]); });
    };
    fail(MRF_INVALID, "the scope has the shape ({}), and the shared table has ({})", shape(scope), shape(first));
  }
}

void Model::add_tied_factor(Scope scope, uint32_t table) {
  check_tied_factor(scope, table);
  structure_.add_factor(scope, table);
}

void Model::set_factor_weight(uint32_t factor, double weight) {
  WeightRange(graph().table_of(factor, log_tables_.data())).check(weight);
  structure_.set_weight(factor, weight);
}

void Model::set_log_tables(std::span<const double> log_tables) {
  if (log_tables.size() != log_tables_.size()) {
    fail(MRF_INVALID, "there are {} log-values, and the model's tables have {}", log_tables.size(), log_tables_.size());
  }
  check_log_values(log_tables);
  log_tables_ = std::vector(log_tables.begin(), log_tables.end());
  forget_weights();
}

uint32_t Model::variable(std::string_view name) const {
  if (const auto number = variables_.find(name)) return *number;
  fail(MRF_INVALID, "unknown variable \"{}\"; the model has {}", name,
       listing(variables_.size(), [&](size_t i) { return variables_[i]; }));
}

std::optional<uint32_t> Model::find_state(uint32_t variable, std::string_view name) const {
  const auto number = states_of(variable).find(name);
  return number && *number < graph().cardinalities[variable] ? number : std::nullopt;
}

uint32_t Model::state(uint32_t variable, std::string_view name) const {
  check_scope({&variable, 1});
  if (const auto number = find_state(variable, name)) return *number;
  fail(MRF_INVALID, "unknown state \"{}\"; the variable \"{}\" has {}", name, variables_[variable],
       listing(graph().cardinalities[variable], [&](size_t i) { return state_name(variable, i); }));
}

}  // namespace mrf::runtime
