#include "host/learning/merged_rows.h"

#include <cmath>

#include "core/log_space.h"
#include "core/statistics/similar_rows.h"
#include "host/learning/job_check.h"
#include "host/runtime/arguments.h"

namespace mrf::runtime {

MergedRows::MergedRows(const Model& model, const mrf_rows* rows, bool keep_weightless)
    : given_(c_options(&required(rows, "rows"), "mrf_rows")), width_(model.graph().variable_count) {
  const uint32_t* cardinalities = model.graph().cardinalities;
  const auto cells = c_array(given_.states, given_.count * width_, "states");
  double total = 0;
  for (size_t index = 0; index < given_.count; ++index) {
    const auto row = cells.subspan(index * width_, width_);
    for (uint32_t variable = 0; variable < width_; ++variable) {
      if (row[variable] == MRF_UNOBSERVED || static_cast<uint32_t>(row[variable]) < cardinalities[variable]) continue;
      fail(MRF_INVALID, "{}: the variable \"{}\" has no state {}", place(index), model.variable_name(variable),
           row[variable]);
    }
    const double weight = given_.weights != nullptr ? given_.weights[index] : 1;
    total += weight;
    if (!(weight >= 0) || !(total < 1e100)) {
      fail(MRF_INVALID, "{}: the weight is {}; weights must not be negative, and their sum must be under 1e100",
           place(index), weight);
    }
    if (weight == 0 && !keep_weightless) continue;
    const size_t merged = distinct_.add(row, weight);
    if (merged == first_given_.size()) first_given_.push_back(index);
    if (weight > 0 && weights()[merged] == weight) first_given_[merged] = index;  // The first that counts.
    copies_.resize(count());
    if (weight > 0) copies_[merged] += given_.copies != nullptr ? given_.copies[index] : 1;
    if (keep_weightless) merged_into_.push_back(merged);
  }
  if (total > 0) return;
  fail(MRF_INVALID, "{}{}{}", given_.source != nullptr ? given_.source : "", given_.source != nullptr ? ": " : "",
       given_.count == 0 ? "there are no rows" : "every row has the weight 0");
}

MergedRows blank_row(const Model& model, double weight) {
  const std::vector<int32_t> states(model.graph().variable_count, MRF_UNOBSERVED);
  const mrf_rows row = {.size = sizeof(mrf_rows), .count = 1, .states = states.data(), .weights = &weight};
  return {model, &row, false};
}

void MergedRows::reweight(plugin::Context context, double identity) {
  if (!(identity >= 0 && identity <= 1))
    fail(MRF_INVALID, "reweight is {}; it is a share of the columns, such as 0.8", identity);
  if (identity == 0) return;
  const std::vector<uint64_t> similar = core::count_similar_rows(context, states(), copies_, identity);
  for (size_t index = 0; index < count(); ++index)
    distinct_.weights[index] /= static_cast<double>(std::max<uint64_t>(similar[index], 1));
}

std::string MergedRows::place(size_t given_index) const {
  const std::string row = given_.lines != nullptr ? fmt::format("line {}", given_.lines[given_index])
                                                  : fmt::format("row {}", given_index + 1);
  return given_.source != nullptr ? fmt::format("{}, {}", given_.source, row) : row;
}

void MergedRows::refuse_as_impossible(const Model& model, size_t index) const {
  const Graph graph = model.graph();
  const auto cells = row(index);
  const uint32_t factor = forbidding_factor(graph, model.log_tables().data(), cells.data());
  std::string cause = "the model's zeros forbid every way to fill its missing cells";
  if (factor < graph.factor_count) {
    const Scope scope = graph.scope(factor);
    cause = "the model has a zero for " + listing(scope.size(), [&](size_t i) {
              return fmt::format("{}={}", model.variable_name(scope[i]), model.state_name(scope[i], cells[scope[i]]));
            });
  }
  fail(MRF_IMPOSSIBLE, "{}: the row is impossible: {}", place(first_given_[index]), cause);
}

void MergedRows::refuse_forbidden(const Model& model) const {
  const Graph graph = model.graph();
  const std::vector<double>& log_tables = model.log_tables();
  if (std::count(log_tables.begin(), log_tables.end(), core::kLogZero) == 0) return;
  for (size_t index = 0; index < count(); ++index) {
    if (weights()[index] > 0 && forbidding_factor(graph, log_tables.data(), row(index).data()) < graph.factor_count)
      refuse_as_impossible(model, index);
  }
}

}  // namespace mrf::runtime
