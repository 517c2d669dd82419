#include "host/learning/linear_form.h"

#include <map>
#include <numeric>

#include "core/log_space.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

constexpr double kNearlyZero = -20;  // The log-value at which an entry starts that is zero in the earlier model.

// Finds the parts of one model in another, by name.
class Counterparts {
 public:
  Counterparts(const Model& ours, const Model& theirs)
      : ours_(ours), theirs_(theirs), row_(theirs.graph().variable_count) {
    const Graph graph = theirs.graph();
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
      std::vector<uint32_t> scope(graph.scope(factor).begin(), graph.scope(factor).end());
      std::sort(scope.begin(), scope.end());
      if (!theirs.parameters().frozen.contains(graph.factor_tables[factor])) unclaimed_.emplace(scope, factor);
    }
  }

  // Their next factor over these variables of ours.
  std::optional<uint32_t> claim_factor(Scope scope) {
    std::vector<uint32_t> translated;
    for (const uint32_t variable : scope)
      translated.push_back(theirs_.find_variable(ours_.variable_name(variable)).value_or(UINT32_MAX));
    std::sort(translated.begin(), translated.end());
    const auto found = unclaimed_.lower_bound(translated);
    if (found == unclaimed_.end() || found->first != translated) return std::nullopt;
    return unclaimed_.extract(found).mapped();
  }

  // What their factor has at an entry of our table over `scope`; zero if they lack one of its states.
  double log_value(uint32_t factor, Scope scope, size_t entry) {
    for (size_t position = scope.size(); position-- > 0;) {
      const uint32_t states = ours_.graph().cardinalities[scope[position]];
      const uint32_t variable = theirs_.variable(ours_.variable_name(scope[position]));
      const auto state = theirs_.find_state(variable, ours_.state_name(scope[position], entry % states));
      if (!state) return 0;
      row_[variable] = static_cast<int32_t>(*state);
      entry /= states;
    }
    const Graph graph = theirs_.graph();
    const double value =
        graph.table_of(factor, theirs_.log_tables().data())[graph.entry(graph.scope(factor), row_.data())];
    return value == core::kLogZero ? kNearlyZero : value;
  }

 private:
  const Model& ours_;
  const Model& theirs_;
  std::multimap<std::vector<uint32_t>, uint32_t> unclaimed_;  // By sorted scope.
  std::vector<int32_t> row_;
};

}  // namespace

LinearForm::LinearForm(const Model& model)
    : model_(model),
      graph_(model.graph()),
      unweighted_(graph_),
      base_(model.log_tables()),
      attribute_starts_(unweighted_.graph().table_count + size_t{1}) {
  const Parameters& parameters = model.parameters();
  features_.weight_count = parameters.weights.size();
  for (uint32_t table = 0; table < graph_.table_count; ++table) {
    const std::span base(base_.data() + graph_.table_starts[table], base_.data() + graph_.table_starts[table + 1]);
    if (const auto found = parameters.feature_tables.find(table); found != parameters.feature_tables.end()) {
      std::copy(found->second.base.begin(), found->second.base.end(), base.begin());
      for (const Feature& feature : found->second.features) {
        for (size_t i = 0; i < feature.entries.size(); ++i)
          add_term(feature.entries[i], feature.weight, feature.coefficients[i]);
      }
    } else if (!parameters.frozen.contains(table)) {
      for (uint32_t entry = 0; entry < base.size(); ++entry) {
        if (base[entry] == core::kLogZero) continue;
        base[entry] = 0;
        add_term(entry, features_.weight_count++, 1);
      }
    }
    term_starts_.push_back(entries_.size());
  }
  std::iota(attribute_starts_.begin(), attribute_starts_.end(), 0);
  for (uint32_t table = 0; table < unweighted_.graph().table_count; ++table) {
    attributes_.push_back(unweighted_.source(table));
    values_.push_back(unweighted_.weight(table));
  }
  unweighted_base_ = unweighted_.expand(base_.data());
  features_.attribute_count = graph_.table_count;
  features_.term_starts = term_starts_.data();
  features_.entries = entries_.data();
  if (parameters.weights.empty()) return;  // Then term k is just weight k.
  features_.weights = weights_.data();
  features_.coefficients = coefficients_.data();
}

void LinearForm::add_term(uint32_t entry, uint32_t weight, double coefficient) {
  if (coefficient == 0) return;
  entries_.push_back(entry);
  weights_.push_back(weight);
  coefficients_.push_back(coefficient);
}

mrf_example LinearForm::example(const MergedRows& rows) const {
  return {.size = sizeof(mrf_example),
          .graph = &unweighted_.graph(),
          .base = unweighted_base_.data(),
          .attribute_starts = attribute_starts_.data(),
          .attributes = attributes_.data(),
          .values = graph_.factor_weights != nullptr ? values_.data() : nullptr,
          .row_count = rows.count(),
          .rows = rows.states().data(),
          .row_weights = rows.weights().data()};
}

std::vector<double> LinearForm::weights_like(const Model& other) const {
  std::vector<double> weights(features_.weight_count);
  bool matched = weights.empty();
  const Parameters& parameters = model_.parameters();
  for (size_t weight = 0; weight < parameters.weights.size(); ++weight) {
    const auto theirs = other.parameters().weight_names.find(parameters.weight_names[weight]);
    if (theirs) weights[weight] = other.parameters().weights[*theirs];
    matched = matched || theirs;
  }
  Counterparts counterparts(model_, other);
  for (uint32_t table = 0; table < graph_.table_count; ++table) {
    const Scope scope = model_.table_scope(table);
    const auto factor = parameters.is_plain(table) ? counterparts.claim_factor(scope) : std::nullopt;
    for (size_t term = term_starts_[table]; factor && term < term_starts_[table + 1]; ++term) {
      weights[weights_[term]] = counterparts.log_value(*factor, scope, entries_[term]);
    }
    matched = matched || factor;
  }
  if (!matched) fail(MRF_INVALID, "the model to start from has no weight and no scope in common with the one to fit");
  return weights;
}

std::vector<double> LinearForm::own_weights() const {
  std::vector<double> weights = model_.parameters().weights;
  for (uint32_t table = 0; table < graph_.table_count; ++table) {
    for (size_t term = term_starts_[table]; model_.parameters().is_plain(table) && term < term_starts_[table + 1];
         ++term) {
      weights.push_back(model_.log_tables()[graph_.table_starts[table] + entries_[term]]);
    }
  }
  return weights;
}

Model LinearForm::model_at(std::span<const double> weights) const {
  Model fitted = model_;
  fitted.set_weights(weights.first(model_.parameters().weights.size()));
  std::vector<double> log_values;
  for (uint32_t table = 0; table < graph_.table_count; ++table) {
    if (!model_.parameters().is_plain(table)) continue;
    log_values.assign(base_.data() + graph_.table_starts[table], base_.data() + graph_.table_starts[table + 1]);
    for (size_t term = term_starts_[table]; term < term_starts_[table + 1]; ++term)
      log_values[entries_[term]] = weights[weights_[term]];
    fitted.set_plain_table(table, log_values);
  }
  return fitted;
}

}  // namespace mrf::runtime
