// The members of Model that deal with its parameters.
#include <cmath>
#include <numeric>

#include "core/log_space.h"
#include "host/runtime/messages.h"
#include "host/runtime/model/model.h"

namespace mrf::runtime {
namespace {

void check_all_finite(std::span<const double> values, const char* what) {
  for (const double value : values) {
    if (!std::isfinite(value)) fail(MRF_INVALID, "a {} is {}; it must be finite", what, value);
  }
}

void apply_feature(const Feature& feature, double weight, double* log_values) {
  for (size_t i = 0; i < feature.entries.size(); ++i)
    log_values[feature.entries[i]] += feature.coefficients[i] * weight;
}

}  // namespace

std::span<double> Model::table_entries(uint32_t table) {
  const Graph view = graph();
  if (table >= view.table_count) fail(MRF_INVALID, "there is no table {}; the model has {}", table, view.table_count);
  return view.table_of(first_factor_of_[table], log_tables_.data());
}

void Model::add_weight(std::string_view name, double value) {
  check_all_finite({&value, 1}, "weight");
  parameters_.weight_names.add(name, "weight");
  parameters_.weights.push_back(value);
}

uint32_t Model::weight(std::string_view name) const {
  const NameList& names = parameters_.weight_names;
  if (const auto number = names.find(name)) return *number;
  fail(MRF_INVALID, "unknown weight \"{}\"; the model has {}", name,
       listing(names.size(), [&](size_t i) { return names[i]; }));
}

void Model::add_feature(uint32_t table, Feature feature) {
  const std::span<double> log_values = table_entries(table);
  if (parameters_.frozen.contains(table)) fail(MRF_INVALID, "a frozen table cannot have features");
  if (feature.weight >= parameters_.weights.size()) fail(MRF_INVALID, "there is no weight {}", feature.weight);
  if (feature.entries.empty()) {
    feature.entries.resize(log_values.size());
    std::iota(feature.entries.begin(), feature.entries.end(), 0);
  }
  if (feature.coefficients.empty()) feature.coefficients.assign(feature.entries.size(), 1);
  if (feature.coefficients.size() != feature.entries.size()) {
    fail(MRF_INVALID, "the feature has {} coefficients for {} entries", feature.coefficients.size(),
         feature.entries.size());
  }
  check_all_finite(feature.coefficients, "coefficient");
  const double weight = parameters_.weights[feature.weight];
  std::map<uint32_t, double> changed;  // Not a copy of the table: there may be a feature for each of its entries.
  for (size_t i = 0; i < feature.entries.size(); ++i) {
    const uint32_t entry = feature.entries[i];
    if (entry >= log_values.size()) {
      fail(MRF_INVALID, "there is no entry {}; the table has {}, numbered from 0", entry, log_values.size());
    }
    double& value = changed.try_emplace(entry, log_values[entry]).first->second;
    value += feature.coefficients[i] * weight;
    if (std::abs(value) <= double{MRF_MAX_LOG_VALUE} || (std::isinf(log_values[entry]) && value == core::kLogZero))
      continue;
    fail(MRF_INVALID, "the feature takes the log-value of entry {} past ±1e9", entry);
  }

  FeatureTable& owner = parameters_.feature_tables[table];
  if (owner.features.empty()) owner.base.assign(log_values.begin(), log_values.end());
  apply_feature(owner.features.emplace_back(std::move(feature)), weight, log_values.data());
}

void Model::set_weights(std::span<const double> weights) {
  if (weights.size() != parameters_.weights.size()) {
    fail(MRF_INVALID, "there are {} weights, and the model has {}", weights.size(), parameters_.weights.size());
  }
  check_all_finite(weights, "weight");
  std::vector<double> log_tables = log_tables_;
  for (const auto& [table, owner] : parameters_.feature_tables) {
    double* log_values = &log_tables[graph().table_starts[table]];
    std::copy(owner.base.begin(), owner.base.end(), log_values);
    for (const Feature& feature : owner.features) apply_feature(feature, weights[feature.weight], log_values);
  }
  check_log_values(log_tables);
  parameters_.weights = std::vector(weights.begin(), weights.end());
  log_tables_ = std::move(log_tables);
}

void Model::freeze(uint32_t table, bool frozen) {
  table_entries(table);
  if (!frozen) return static_cast<void>(parameters_.frozen.erase(table));
  if (parameters_.feature_tables.contains(table)) fail(MRF_INVALID, "a table with features cannot be frozen");
  parameters_.frozen.insert(table);
}

void Model::set_plain_table(uint32_t table, std::span<const double> log_values) {
  check_log_values(log_values);
  std::copy(log_values.begin(), log_values.end(), table_entries(table).begin());
}

void Model::forget_weights() { parameters_ = {.frozen = std::move(parameters_.frozen)}; }

// Such as "t3[Rain=yes,Wet=no]".
std::string Model::entry_name(uint32_t table, size_t entry) const {
  const Graph view = graph();
  const Scope scope = view.scope(first_factor_of_[table]);
  std::string cells;
  for (size_t position = scope.size(); position-- > 0;) {
    const uint32_t variable = scope[position];
    cells = fmt::format("{}{}={}{}", position > 0 ? "," : "", variable_name(variable),
                        state_name(variable, entry % view.cardinalities[variable]), cells);
    entry /= view.cardinalities[variable];
  }
  const auto named = table_names.find(table);
  return fmt::format("{}[{}]", named != table_names.end() ? named->second : fmt::format("t{}", table), cells);
}

Model Model::in_log_linear_form() const {
  Model converted = *this;
  for (uint32_t table = 0; table < graph().table_count; ++table) {
    if (!parameters_.is_plain(table)) continue;
    const std::span<double> base = converted.table_entries(table);
    const std::vector<double> log_values(base.begin(), base.end());
    std::replace_if(
        base.begin(), base.end(), [](double value) { return value != core::kLogZero; }, 0.0);
    for (uint32_t entry = 0; entry < log_values.size(); ++entry) {
      if (log_values[entry] == core::kLogZero) continue;
      std::string name = entry_name(table, entry);
      while (converted.parameters_.weight_names.find(name)) name += '_';
      converted.add_weight(name, log_values[entry]);
      converted.add_feature(table, {static_cast<uint32_t>(converted.parameters_.weights.size() - 1), {entry}, {1}});
    }
  }
  return converted;
}

Model Model::with_tables(const std::vector<bool>& kept) const {
  const Graph view = graph();
  Model part;
  part.variables_ = variables_;
  part.state_lists_ = state_lists_;
  part.state_list_of_ = state_list_of_;
  part.parameters_ = {.weight_names = parameters_.weight_names, .weights = parameters_.weights};
  for (uint32_t variable = 0; variable < view.variable_count; ++variable)
    part.structure_.add_variable(view.cardinalities[variable]);

  std::vector<uint32_t> numbers(view.table_count);
  for (uint32_t factor = 0; factor < view.factor_count; ++factor) {
    const uint32_t table = view.factor_tables[factor];
    if (!kept[table]) continue;
    const bool is_first = factor == first_factor_of_[table];
    if (is_first) numbers[table] = part.graph().table_count;
    const uint32_t number = numbers[table];
    is_first ? part.add_factor(view.scope(factor), view.table_of(factor, log_tables_.data()), MRF_LOG_VALUES)
             : part.add_tied_factor(view.scope(factor), number);
    part.structure_.set_weight(part.graph().factor_count - 1, view.factor_weight(factor));
    if (!is_first) continue;
    if (table_names.contains(table)) part.table_names[number] = table_names.at(table);
    if (parameters_.frozen.contains(table)) part.parameters_.frozen.insert(number);
    if (parameters_.feature_tables.contains(table))
      part.parameters_.feature_tables[number] = parameters_.feature_tables.at(table);
  }
  return part;
}

}  // namespace mrf::runtime
