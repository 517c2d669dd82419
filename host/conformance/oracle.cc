#include "host/conformance/oracle.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/log_space.h"

namespace mrf::conformance {
namespace {

using Assignment = std::vector<int32_t>;

void add_best(const Case& model, const Question& question, Reply& reply) {
  std::vector<std::pair<double, Assignment>> ranked;
  for (const auto& [assignment, log_measure] : candidates(model, question))
    ranked.emplace_back(log_measure, assignment);
  std::sort(ranked.rbegin(), ranked.rend());
  ranked.resize(std::min<size_t>(ranked.size(), question.best_count));
  reply.answer.best_count = ranked.size();
  for (const auto& [log_measure, assignment] : ranked) {
    reply.best_log_measures.push_back(log_measure);
    reply.best.insert(reply.best.end(), assignment.begin(), assignment.end());
  }
}

// E[count (g - E[g])], where g sums the direction over the entries that an assignment is at.
void add_hessian_product(const Case& model, const Question& question, Reply& reply) {
  const Graph graph = model.graph();
  const std::vector<double> direction = question.direction(graph.entry_total());
  const double mean = std::inner_product(direction.begin(), direction.end(), reply.counts.begin(), 0.0);
  reply.hessian_product.resize(direction.size());
  for_each_assignment(model, [&](const Assignment& assignment, double log_measure) {
    const double deviation = graph.log_measure(direction.data(), assignment.data()) - mean;
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
      graph.table_of(factor, reply.hessian_product.data())[graph.entry(graph.scope(factor), assignment.data())] +=
          graph.factor_weight(factor) * std::exp(log_measure - reply.answer.log_z) * deviation;
    }
  });
}

}  // namespace

void for_each_assignment(const Case& model, const std::function<void(const Assignment&, double)>& visit) {
  const Graph graph = model.graph();
  Assignment assignment = model.evidence;
  const std::function<void(uint32_t)> extend = [&](uint32_t variable) {
    if (variable == graph.variable_count)
      return visit(assignment, graph.log_measure(model.log_tables.data(), assignment.data()));
    if (model.evidence[variable] != MRF_UNOBSERVED) return extend(variable + 1);
    for (uint32_t state = 0; state < graph.cardinalities[variable]; ++state) {
      assignment[variable] = static_cast<int32_t>(state);
      extend(variable + 1);
    }
  };
  extend(0);
}

Reply brute_force(const Case& model, const Question& question) {
  const Graph graph = model.graph();
  Reply reply{.marginals = std::vector<double>(graph.state_total()),
              .counts = std::vector<double>(graph.entry_total())};
  for (const auto& scope : question.joints) reply.joints.resize(reply.joints.size() + graph.table_size(scope));
  double& log_z = reply.answer.log_z = core::kLogZero;
  for_each_assignment(model, [&](const Assignment&, double log_measure) { log_z = core::log_add(log_z, log_measure); });
  for_each_assignment(model, [&](const Assignment& assignment, double log_measure) {
    const double probability = std::exp(log_measure - log_z);
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      graph.states_of(variable, reply.marginals.data())[assignment[variable]] += probability;
    }
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
      graph.table_of(factor, reply.counts.data())[graph.entry(graph.scope(factor), assignment.data())] +=
          graph.factor_weight(factor) * probability;
    }
    double* joint = reply.joints.data();
    for (const auto& scope : question.joints) {
      joint[graph.entry(scope, assignment.data())] += probability;
      joint += graph.table_size(scope);
    }
  });
  if ((question.outputs & MRF_BEST) != 0) add_best(model, question, reply);
  if ((question.outputs & MRF_HESSIAN_PRODUCT) != 0) add_hessian_product(model, question, reply);
  return reply;
}

std::map<Assignment, double> candidates(const Case& model, const Question& question) {
  std::map<Assignment, double> log_measures;
  for_each_assignment(model, [&](const Assignment& assignment, double log_measure) {
    if (log_measure == core::kLogZero) return;
    Assignment kept = question.maximised.empty() ? assignment : Assignment(assignment.size(), MRF_UNOBSERVED);
    for (const uint32_t variable : question.maximised) kept[variable] = assignment[variable];
    double& sum = log_measures.try_emplace(kept, core::kLogZero).first->second;
    sum = core::log_add(sum, log_measure);
  });
  return log_measures;
}

}  // namespace mrf::conformance
