#include "host/conformance/comparison.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>

#include "core/execution/outputs.h"
#include "core/log_space.h"
#include "host/conformance/oracle.h"

namespace mrf::conformance {
namespace {

// How far each number may be from the truth.
struct Tolerances {
  double rounding;
  double log_z = rounding;
  double probability = rounding;
  double best = rounding;      // Below the true log measure of that rank.
  double standard_errors = 0;  // A marginal may be off by this many of its own as well.
  bool by_factor = false;      // A count has `probability` for each factor that shares it.
};

bool has(const Reply& reply, mrf_outputs output) { return (reply.answer.outputs & output) != 0; }

template <class T>
void require_written(const char* name, std::span<const T> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    require(values[i] != kUnwritten, "it left {}[{}] unwritten", name, i);
    require(std::isfinite(values[i]), "{}[{}] is {}", name, i, values[i]);
  }
}

void require_not_negative(const char* name, std::span<const double> values) {
  require_written(name, values);
  for (size_t i = 0; i < values.size(); ++i) {
    require(values[i] > -1e-9, "{}[{}] is {}; it must be overwritten, and not added to", name, i, values[i]);
  }
}

// With variables to maximise, only those have a state.
void require_assignments(const char* name, const Graph& graph, std::span<const int32_t> rows, Scope maximised) {
  require_written(name, rows);
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint32_t variable = i % graph.variable_count;
    if (maximised.empty() || std::find(maximised.begin(), maximised.end(), variable) != maximised.end()) {
      require(static_cast<uint32_t>(rows[i]) < graph.cardinalities[variable],
              "{}[{}] is {}, which is no state of variable {}", name, i, rows[i], variable);
    } else {
      require(rows[i] == MRF_UNOBSERVED, "{}[{}] is {}, and not MRF_UNOBSERVED", name, i, rows[i]);
    }
  }
}

template <class Allowed>
void require_near(const char* name, const std::vector<double>& got, const std::vector<double>& right, Allowed allowed) {
  require(got.size() == right.size(), "`{}` has {} values, and not {}", name, got.size(), right.size());
  for (size_t i = 0; i < got.size(); ++i) {
    require(std::abs(got[i] - right[i]) <= allowed(i), "{}[{}] is {:.12g}, and should be {:.12g} to within {:.2g}",
            name, i, got[i], right[i], allowed(i));
  }
}

// By entry: the number of factors that have it.
std::vector<double> sharing(const Graph& graph) {
  std::vector<double> factors(graph.entry_total());
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    for (double& count : graph.table_of(factor, factors.data())) ++count;
  }
  return factors;
}

void require_best(const Case& model, const Question& question, const Reply& reply, const Reply& right,
                  Tolerances tolerances) {
  const bool complete = tolerances.best == tolerances.rounding;
  require(reply.answer.best_count == right.answer.best_count || !complete, "best_count is {}, and should be {}",
          reply.answer.best_count, right.answer.best_count);
  auto unused = candidates(model, question);
  const auto length = std::ssize(model.evidence);
  for (uint32_t rank = 0; rank < reply.answer.best_count; ++rank) {
    const auto got = unused.extract({reply.best.begin() + rank * length, reply.best.begin() + (rank + 1) * length});
    require(!got.empty(), "the best assignment of rank {} is impossible, or is repeated", rank);
    require(got.mapped() >= right.best_log_measures[rank] - tolerances.best,
            "the best assignment of rank {} has the log measure {:.12g}, and one has {:.12g}", rank, got.mapped(),
            right.best_log_measures[rank]);
    const double allowed = question.maximised.empty() ? tolerances.rounding : tolerances.log_z;
    require(std::abs(reply.best_log_measures[rank] - got.mapped()) <= allowed,
            "best_log_measures[{}] is {:.12g}, and its assignment has {:.12g}", rank, reply.best_log_measures[rank],
            got.mapped());
  }
}

void require_possible_samples(const Case& model, const Reply& reply) {
  const Graph graph = model.graph();
  require_assignments("samples", graph, reply.samples, {});
  for (size_t start = 0, row = 0; start < reply.samples.size(); start += graph.variable_count, ++row) {
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      const int32_t seen = model.evidence[variable];
      require(seen == MRF_UNOBSERVED || seen == reply.samples[start + variable],
              "sample {} disagrees with the evidence on variable {}", row, variable);
    }
    require(graph.log_measure(model.log_tables.data(), &reply.samples[start]) > core::kLogZero,
            "sample {} has measure zero", row);
  }
}

// A share of n draws has a standard deviation of at most 0.5 / sqrt(n), and six are allowed.
void require_frequencies(const Case& model, const Question& question, const Reply& reply, const Reply& right,
                         double bias) {
  const Graph graph = model.graph();
  const auto draws = static_cast<double>(question.sample_count);
  std::vector<double> states(graph.state_total());
  std::vector<double> entries(graph.entry_total());
  for (size_t start = 0; start < reply.samples.size(); start += graph.variable_count) {
    const int32_t* sample = &reply.samples[start];
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      graph.states_of(variable, states.data())[sample[variable]] += 1 / draws;
    }
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
      graph.table_of(factor, entries.data())[graph.entry(graph.scope(factor), sample)] +=
          graph.factor_weight(factor) / draws;
    }
  }
  const double allowed = bias + 3 / std::sqrt(draws);
  const std::vector<double> factors = sharing(graph);
  require_near("the samples' marginals", states, right.marginals, [&](size_t) { return allowed; });
  require_near("the samples' counts", entries, right.counts, [&](size_t i) { return allowed * factors[i]; });
}

void require_close(const Case& model, const Question& question, const Reply& reply, const Reply& right,
                   Tolerances tolerances) {
  const auto asked = [&](mrf_outputs output) { return (question.outputs & output) != 0; };
  require((reply.answer.outputs & question.outputs) == question.outputs, "`outputs` leaves out what was asked for");
  require(!has(reply, MRF_LOG_Z) || std::abs(reply.answer.log_z - right.answer.log_z) <= tolerances.log_z,
          "log_z is {:.12g}, and should be {:.12g} to within {:.2g}", reply.answer.log_z, right.answer.log_z,
          tolerances.log_z);
  if (asked(MRF_MARGINALS)) {
    require_near("marginals", reply.marginals, right.marginals, [&](size_t i) {
      return tolerances.standard_errors > 0 ? 0.01 + tolerances.standard_errors * reply.marginal_errors[i]
                                            : tolerances.probability;
    });
  }
  if (asked(MRF_COUNTS)) {
    const std::vector<double> factors = sharing(model.graph());
    require_near("counts", reply.counts, right.counts,
                 [&](size_t i) { return tolerances.probability * (tolerances.by_factor ? factors[i] : 1); });
  }
  if (asked(MRF_JOINTS))
    require_near("joints", reply.joints, right.joints, [&](size_t) { return tolerances.probability; });
  if (asked(MRF_HESSIAN_PRODUCT)) {
    const double factors = model.graph().factor_count;
    require_near("hessian_product", reply.hessian_product, right.hessian_product,
                 [&](size_t) { return tolerances.probability * factors; });
  }
  if (asked(MRF_BEST)) require_best(model, question, reply, right, tolerances);
  if (asked(MRF_SAMPLES)) require_possible_samples(model, reply);
}

void require_distributions(const Case& model, const Reply& reply) {
  const Graph graph = model.graph();
  for (uint32_t variable = 0; variable < graph.variable_count && !reply.marginals.empty(); ++variable) {
    const auto marginal = graph.states_of(variable, reply.marginals.data());
    const double sum = std::accumulate(marginal.begin(), marginal.end(), 0.0);
    require(std::abs(sum - 1) < 1e-6, "the marginal of variable {} sums to {:.12g}", variable, sum);
    const int32_t seen = model.evidence[variable];
    require(seen == MRF_UNOBSERVED || marginal[seen] > 1 - 1e-6, "the marginal of variable {} ignores its evidence",
            variable);
  }
}

void require_bounds(const Case& model, const Question& question, const Reply& reply, double log_z, double rounding) {
  const mrf_answer& answer = reply.answer;
  require(!has(reply, MRF_LOG_Z_LOWER_BOUND) || answer.log_z_lower_bound <= log_z + rounding,
          "log_z_lower_bound is {:.12g}, and log Z is {:.12g}", answer.log_z_lower_bound, log_z);
  require(!has(reply, MRF_LOG_Z_UPPER_BOUND) || answer.log_z_upper_bound >= log_z - rounding,
          "log_z_upper_bound is {:.12g}, and log Z is {:.12g}", answer.log_z_upper_bound, log_z);
  if (!has(reply, MRF_BEST_UPPER_BOUND)) return;
  for (const auto& [assignment, log_measure] : candidates(model, question)) {
    require(answer.best_upper_bound >= log_measure - rounding,
            "best_upper_bound is {:.12g}, and an assignment has {:.12g}", answer.best_upper_bound, log_measure);
  }
}

Tolerances stated_tolerances(const Case& model, const Reply& reply, const mrf_estimate& estimate, double rounding) {
  if (reply.answer.quality == MRF_EXACT) return {rounding};
  if (reply.answer.quality == MRF_UNCONVERGED) return {rounding, HUGE_VAL, HUGE_VAL, HUGE_VAL};
  const double guess = 0.05 + 3 * estimate.error;
  const double log_z = has(reply, MRF_LOG_Z_ERROR) ? 0.01 + 6 * reply.answer.log_z_error
                                                   : guess * static_cast<double>(model.evidence.size());
  return {rounding, log_z, guess, HUGE_VAL, has(reply, MRF_MARGINAL_ERRORS) ? 6.0 : 0.0, true};
}

}  // namespace

void require_well_formed(const Case& model, const Question& question, const Reply& reply) {
  const mrf_answer& answer = reply.answer;
  require((answer.outputs & question.outputs) == question.outputs, "`outputs` leaves out what was asked for");
  require(!has(reply, core::kArrayOutputs & ~question.outputs) &&
              (!has(reply, MRF_MARGINAL_ERRORS) || has(reply, MRF_MARGINALS)),
          "`outputs` claims an array that there was no room for");
  require(answer.quality >= MRF_EXACT && answer.quality <= MRF_UNCONVERGED, "`quality` is {}", answer.quality);
  require(!has(reply, MRF_LOG_Z) || std::isfinite(answer.log_z), "log_z is {}", answer.log_z);
  require(answer.log_z_error >= 0, "log_z_error is {}", answer.log_z_error);
  require_not_negative("marginals", reply.marginals);
  if (has(reply, MRF_MARGINAL_ERRORS)) require_not_negative("marginal_errors", reply.marginal_errors);
  model.graph().factor_weights != nullptr ? require_written<double>("counts", reply.counts)
                                          : require_not_negative("counts", reply.counts);
  require_written<double>("hessian_product", reply.hessian_product);
  require_not_negative("joints", reply.joints);
  const Graph graph = model.graph();
  require_assignments("samples", graph, reply.samples, {});
  if (!has(reply, MRF_BEST)) return;
  require(answer.best_count > 0 && answer.best_count <= question.best_count, "best_count is {}", answer.best_count);
  require_written("best_log_measures", std::span(reply.best_log_measures).first(answer.best_count));
  require_assignments("best", graph, std::span(reply.best).first(size_t{answer.best_count} * graph.variable_count),
                      question.maximised);
}

void require_within(const Case& model, const Question& question, const Reply& reply, double tolerance) {
  require_close(model, question, reply, brute_force(model, question), {tolerance});
}

void require_as_stated(const Case& model, const Question& question, const Reply& reply, const mrf_estimate& estimate) {
  require_well_formed(model, question, reply);
  require(estimate.kind != MRF_KIND_EXACT || reply.answer.quality == MRF_EXACT,
          "its estimate is exact and its answer is not");
  const Reply right = brute_force(model, question);
  const double rounding = 1e-8 * (1 + std::abs(right.answer.log_z));
  const Tolerances tolerances = stated_tolerances(model, reply, estimate, rounding);
  require_close(model, question, reply, right, tolerances);
  require_distributions(model, reply);
  require_bounds(model, question, reply, right.answer.log_z, rounding);
  if (!reply.samples.empty()) require_frequencies(model, question, reply, right, tolerances.probability);
}

bool same_numbers(const Reply& first, const Reply& second) {
  const auto numbers = [](const Reply& reply) {
    return std::tie(reply.answer.outputs, reply.answer.quality, reply.answer.log_z, reply.marginals,
                    reply.marginal_errors, reply.counts, reply.joints, reply.best, reply.best_log_measures,
                    reply.samples, reply.hessian_product);
  };
  return numbers(first) == numbers(second);
}

}  // namespace mrf::conformance
