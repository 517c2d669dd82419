#include "host/formats/bayesian_network.h"

#include <fmt/ranges.h>

#include "core/shortest_exp.h"
#include "host/formats/model_checks.h"

namespace mrf::formats {

void make_last_variables_children(Model& model, const std::string& file) {
  const Graph graph = model.graph();
  std::vector<int32_t> children(graph.factor_count, MRF_NO_CHILD);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (!graph.scope(factor).empty()) children[factor] = static_cast<int32_t>(graph.scope(factor).back());
  }
  try {
    model.set_children(children);
  } catch (const Error& error) {
    throw Error(error.status(), file + ": " + error.what());
  }
}

std::optional<std::string> doubt_about_conditionals(const Model& model) {
  constexpr size_t kShown = 10;
  const uint32_t factors = model.graph().factor_count;
  Names children;
  double example = 1;
  for (uint32_t factor = 0; factor < factors; ++factor) {
    if (model.child(factor) == MRF_NO_CHILD) continue;
    const Family family(model, factor);
    const double sum = family.rows.worst_sum(family.log_table);
    if (std::abs(sum - 1) <= core::ConditionalRows::kRounding) continue;
    if (children.empty()) example = sum;
    children.push_back(fmt::format("\"{}\"", model.variable_name(family.child)));
  }
  if (children.empty()) return std::nullopt;
  const size_t count = children.size();
  children.resize(std::min(count, kShown));
  return fmt::format(
      "The probabilities of {}{} given the parents do not always sum to 1: one row has {:.4g}. Is a table transposed? "
      "The values are used as they are.",
      fmt::join(children, ", "), count > kShown ? fmt::format(" and {} more", count - kShown) : "", example);
}

void require_bayesian(const Model& model, const std::filesystem::path& path) {
  if (!model.is_bayesian()) {
    throw Error(MRF_UNSUPPORTED,
                fmt::format("cannot write {}: the format holds only Bayesian networks, which have a conditional table "
                            "for each variable and no other factor; use .json or .mrf",
                            path.string()));
  }
  require_plain_values(model, path);
}

Names states_of_row(const Model& model, Scope parents, size_t row) {
  Names states(parents.size());
  for (size_t place = states.size(); place-- > 0;) {
    const uint32_t cardinality = model.graph().cardinalities[parents[place]];
    states[place] = model.state_name(parents[place], row % cardinality);
    row /= cardinality;
  }
  return states;
}

Family::Family(const Model& model, uint32_t factor)
    : child(model.child(factor)),
      rows(model.graph(), model.graph().scope(factor), child),
      log_table(model.graph().table_of(factor, model.log_tables().data())) {
  std::ranges::remove_copy(model.graph().scope(factor), std::back_inserter(parents), child);
}

std::string Family::probabilities(size_t row, const char* separator) const {
  std::vector<double> values(rows.states());
  for (size_t state = 0; state < values.size(); ++state) {
    values[state] = core::shortest_exp(log_table[rows.entry(row, state)]);
  }
  return fmt::to_string(fmt::join(values, separator));
}

}  // namespace mrf::formats
