// The members of Model that deal with pairwise arrays.
#include <numeric>

#include "core/pages.h"
#include "host/runtime/arguments.h"
#include "host/runtime/model/model.h"
#include "host/runtime/model/weight_range.h"

namespace mrf::runtime {
namespace {

void check_sizes(const mrf_pairwise& arrays) {
  if (arrays.cardinality == 0) fail(MRF_INVALID, "the variables have no states");
  const double states = arrays.cardinality;
  const auto edges = static_cast<double>(arrays.edge_count);
  const double pair_tables = arrays.pair_by_edge != 0 ? edges : std::min(edges, 1.0);
  check_limit(arrays.variable_count, MRF_MAX_VARIABLES, "variables");
  check_limit(arrays.variable_count + edges, MRF_MAX_FACTORS, "factors");
  check_limit(states, MRF_MAX_STATES, "states of one variable");
  check_limit(states * arrays.variable_count, MRF_MAX_STATE_TOTAL, "states in all");
  check_limit(edges > 0 ? states * states : 0, MRF_MAX_TABLE_SIZE, "entries in one table");
  check_limit(states * (arrays.variable_count + states * pair_tables), MRF_MAX_ENTRY_TOTAL, "table entries in all");
}

void check_edges(Scope edges, uint32_t variable_count) {
  for (size_t at = 0; at < edges.size(); at += 2) {
    const auto [first, second] = std::minmax(edges[at], edges[at + 1]);
    if (second >= variable_count) {
      fail(MRF_INVALID, "edges[{}] has the variable {}; there are {}, numbered from 0", at / 2, second, variable_count);
    }
    if (first == second) fail(MRF_INVALID, "edges[{}] joins the variable {} to itself", at / 2, first);
  }
}

// Of tables end to end, each of `entries`.
void check_tables(std::span<const double> log_values, size_t entries, const char* name) {
  if (core::are_within(log_values, MRF_MAX_LOG_VALUE)) return;
  for (size_t first = 0; first < log_values.size(); first += entries) {
    at([&] { return log_values.size() == entries ? name : fmt::format("{}[{}]", name, first / entries); },
       [&] { check_log_values(log_values.subspan(first, entries)); });
  }
}

void check_weights(std::span<const double> weights, size_t first_edge, std::span<const double> log_values) {
  const WeightRange range(log_values);
  const auto bad = std::ranges::find_if_not(weights, [&](double weight) { return range.allows(weight); });
  if (bad == weights.end()) return;
  at([&] { return fmt::format("weights[{}]", first_edge + (bad - weights.begin())); }, [&] { range.check(*bad); });
}

}  // namespace

Model Model::pairwise(const mrf_pairwise& arrays) {
  check_sizes(arrays);
  const size_t entries = size_t{arrays.cardinality} * arrays.cardinality;
  const bool shares_table = arrays.pair_by_edge == 0 && arrays.edge_count > 0;
  const auto unary = c_array(arrays.log_unary, size_t{arrays.variable_count} * arrays.cardinality, "log_unary");
  const auto edges = c_array(arrays.edges, 2 * arrays.edge_count, "edges");
  const auto pair = c_array(arrays.log_pair, (shares_table ? 1 : arrays.edge_count) * entries, "log_pair");
  const auto weights = c_array(arrays.weights, arrays.weights != nullptr ? arrays.edge_count : 0, "weights");
  check_tables(unary, arrays.cardinality, "log_unary");
  check_edges(edges, arrays.variable_count);
  check_tables(pair, entries, "log_pair");
  if (shares_table) check_weights(weights, 0, pair);

  Model model;
  core::reserve_pages(model.log_tables_, unary.size() + pair.size());
  model.log_tables_.insert(model.log_tables_.end(), unary.begin(), unary.end());
  model.log_tables_.insert(model.log_tables_.end(), pair.begin(), pair.end());
  for (size_t edge = 0; !shares_table && edge < weights.size(); ++edge) {
    const std::span table(&model.log_tables_[unary.size() + edge * entries], entries);
    check_weights(weights.subspan(edge, 1), edge, table);
    for (double& log_value : table) log_value *= weights[edge];
  }
  model.structure_ = core::FactorGraph::pairwise(arrays.variable_count, arrays.cardinality, edges, shares_table,
                                                 weights.first(shares_table ? weights.size() : 0));
  model.first_factor_of_ = core::vector_on_pages<uint32_t>(model.graph().table_count);
  std::iota(model.first_factor_of_.begin(), model.first_factor_of_.end(), 0);

  model.variables_ = NameList(arrays.variable_count);
  model.state_lists_.front() = NameList(arrays.cardinality);
  if (arrays.states != nullptr) {
    NameList& names = model.state_lists_.emplace_back();
    for (const char* name : std::span(arrays.states, arrays.cardinality)) {
      names.add(&required(name, "a state's name"), "state");
    }
  }
  model.state_list_of_ = core::vector_on_pages<uint32_t>(arrays.variable_count, model.state_lists_.size() - 1);
  model.pairwise_counts_ = {arrays.variable_count, model.graph().factor_count};
  return model;
}

std::optional<mrf_pairwise> Model::as_pairwise() const {
  const Graph view = graph();
  const uint32_t unaries = view.variable_count;
  if (pairwise_counts_ != std::pair(unaries, view.factor_count) || unaries == 0 || !parameters_.weights.empty() ||
      !parameters_.frozen.empty() || !children_.empty()) {
    return std::nullopt;
  }
  return mrf_pairwise{.size = sizeof(mrf_pairwise),
                      .variable_count = unaries,
                      .cardinality = view.cardinalities[0],
                      .log_unary = log_tables_.data(),
                      .edge_count = view.factor_count - unaries,
                      .edges = view.scopes + unaries,
                      .log_pair = log_tables_.data() + view.state_total(),
                      .pair_by_edge = view.table_count != unaries + 1 ? 1 : 0,
                      .weights = view.factor_weights != nullptr ? view.factor_weights + unaries : nullptr};
}

}  // namespace mrf::runtime
