#include "host/learning/job_check.h"

#include <cmath>

#include "core/log_space.h"
#include "host/runtime/arguments.h"
#include "host/runtime/model/model.h"

namespace mrf::runtime {
namespace {

void check_starts(const uint64_t* starts, size_t count, const char* name) {
  if (!std::is_sorted(&required(starts, name), starts + count + 1)) fail(MRF_INVALID, "{} must not decrease", name);
}

// Returns, for each attribute, the least size of a table that may have it.
std::vector<uint64_t> check_features(const plugin::Features& features) {
  check_starts(features.term_starts, features.attribute_count, "term_starts");
  const auto entries = c_array(features.entries, features.term_total(), "entries");
  check_finite(features.coefficients, 0, entries.size(), "coefficients");
  std::vector<uint64_t> reach(features.attribute_count);
  for (size_t attribute = 0; attribute < reach.size(); ++attribute) {
    for (size_t term = features.term_starts[attribute]; term < features.term_starts[attribute + 1]; ++term) {
      if (features.weight(term) >= features.weight_count) fail(MRF_INVALID, "term {} has a weight out of range", term);
      reach[attribute] = std::max(reach[attribute], entries[term] + uint64_t{1});
    }
  }
  return reach;
}

void check_example_rows(const plugin::Example& example, const Graph& graph) {
  c_array(example.rows, example.row_count * graph.variable_count, "rows");
  const bool has_zeros =
      example.base != nullptr && std::count(example.base, example.base + graph.entry_total(), core::kLogZero) > 0;
  for (size_t index = 0; index < example.row_count; ++index) {
    const auto row = example.row(index);
    for (size_t variable = 0; variable < row.size(); ++variable) {
      if (row[variable] >= MRF_UNOBSERVED && row[variable] < static_cast<int64_t>(graph.cardinalities[variable]))
        continue;
      fail(MRF_INVALID, "row {} gives variable {} the state {}, which it does not have", index, variable,
           row[variable]);
    }
    if (const double weight = example.row_weight(index); !(weight > 0) || std::isinf(weight)) {
      fail(MRF_INVALID, "row {} has the weight {}; it must be positive and finite", index, weight);
    }
    if (has_zeros && forbidding_factor(graph, example.base, row.data()) < graph.factor_count) {
      fail(MRF_IMPOSSIBLE, "row {} is impossible: a fixed zero forbids it", index);
    }
  }
}

void check_example(const plugin::Example& example, const std::vector<uint64_t>& reach) {
  const Graph graph(&required(example.graph, "graph"));
  if (graph.factor_weights != nullptr) fail(MRF_UNSUPPORTED, "its graph has factor weights; give them as values");
  if (example.base != nullptr) check_log_values({example.base, graph.entry_total()});
  const uint64_t* starts = example.attribute_starts;
  check_starts(starts, graph.table_count, "attribute_starts");
  const auto attributes = c_array(example.attributes, starts[graph.table_count], "attributes");
  check_finite(example.values, starts[0], attributes.size(), "values");
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    const uint64_t size = graph.table_starts[table + 1] - graph.table_starts[table];
    for (const uint32_t attribute : attributes.subspan(starts[table], starts[table + 1] - starts[table])) {
      if (attribute < reach.size() && reach[attribute] <= size) continue;
      fail(MRF_INVALID, "table {} has attribute {}, which is unknown or reaches past its end", table, attribute);
    }
  }
  check_example_rows(example, graph);
}

}  // namespace

void check_finite(const double* values, size_t begin, size_t end, const char* name) {
  for (size_t i = begin; values != nullptr && i < end; ++i) {
    if (!std::isfinite(values[i])) fail(MRF_INVALID, "{}[{}] is {}", name, i, values[i]);
  }
}

void check_not_negative(double value, const char* name) {
  if (!(value >= 0) || std::isinf(value))
    fail(MRF_INVALID, "{} is {}; it must be finite and not negative", name, value);
}

void check_job(const plugin::Job& job) {
  check_not_negative(job.l1, "l1");
  check_not_negative(job.l2, "l2");
  check_not_negative(job.tolerance, "tolerance");
  check_not_negative(job.pseudo_count, "the pseudo-count");
  const plugin::Features features(&required(job.features, "features"));
  const std::vector<uint64_t> reach = check_features(features);
  check_finite(job.start, 0, features.weight_count, "start");
  const auto check_all = [&](plugin::Examples examples, const char* kind) {
    for (size_t index = 0; index < examples.size(); ++index) {
      at([&] { return fmt::format("{} {}", kind, index); },
         [&] { check_example(plugin::Example(&required(examples[index], "it")), reach); });
    }
  };
  check_all(c_array(job.examples, job.example_count, "examples"), "example");
  check_all(c_array(job.held_out, job.held_out_count, "held_out"), "held-out example");
}

uint32_t forbidding_factor(const Graph& graph, const double* log_tables, const int32_t* row) {
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    if (std::any_of(scope.begin(), scope.end(), [&](uint32_t variable) { return row[variable] < 0; })) continue;
    if (graph.table_of(factor, log_tables)[graph.entry(scope, row)] == core::kLogZero) return factor;
  }
  return graph.factor_count;
}

}  // namespace mrf::runtime
