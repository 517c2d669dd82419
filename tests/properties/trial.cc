#include "tests/properties/trial.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "core/log_space.h"

namespace mrf::test {
namespace {

template <class T, size_t kCount>
T one_of(const T (&choices)[kCount], core::Random& random) {
  return choices[random.below(kCount)];
}

conformance::Case random_structure(core::Random& random, Family family) {
  using conformance::Shape;
  const uint64_t seed = random.below(UINT32_MAX);
  if (!family.paths && random.below(family.large ? 2 : 8) == 0) {
    const uint32_t states = 2 + random.below(family.large ? 4 : 2);
    const uint32_t rows = family.large ? 2 + random.below(24 / states) : 2;
    return conformance::grid_case(seed, rows, family.large ? rows + random.below(4) : 8 - 2 * states, states, 1);
  }
  const Shape shape =
      family.paths ? Shape::kPaths : one_of({Shape::kAny, Shape::kAny, Shape::kBinaryPairs, Shape::kPaths}, random);
  const uint32_t most_variables = shape == Shape::kAny ? 8 : 10;
  const uint32_t growth = !family.large ? 1 : shape == Shape::kAny ? 4 : 12;
  return conformance::random_case(seed, {.zeros = one_of({0.0, 0.0, 0.1, 0.4}, random), .shape = shape},
                                  most_variables * growth);
}

// Most generated models are nearly trees, on which even small clusters are exact.
void add_loops(Trial& trial, size_t count, core::Random& random) {
  const double zeros = one_of({0.0, 0.0, 0.1}, random);
  for (; count > 0; --count) {
    std::vector<uint32_t> pair = permutation(trial.cardinalities.size(), random);
    pair.resize(2);
    std::vector<double> table(size_t{trial.cardinalities[pair[0]]} * trial.cardinalities[pair[1]]);
    for (double& value : table) value = random.uniform() < zeros ? core::kLogZero : 4 * random.uniform() - 2;
    trial.factors.push_back({pair, static_cast<uint32_t>(trial.log_tables.size())});
    trial.log_tables.push_back(table);
  }
}

void distort_values(Trial& trial, core::Random& random) {
  const double stretch = one_of({0.3, 1.0, 1.0, 1.0, 4.0, 40.0, 400.0, 1e4}, random);
  const double offset = one_of({0.0, 0.0, 0.0, 700.0, 1e4}, random);
  const bool ties = random.below(4) == 0;
  for (auto& table : trial.log_tables) {
    const double shift = offset * (static_cast<double>(random.below(3)) - 1);
    for (double& value : table) value = shift + stretch * (ties ? std::round(value) : value);
  }
}

void observe_anything(Trial& trial, core::Random& random) {
  for (size_t variable = 0; variable < trial.cardinalities.size(); ++variable) {
    const auto state = static_cast<int32_t>(random.below(trial.cardinalities[variable]));
    trial.evidence[variable] = random.below(4) == 0 ? state : MRF_UNOBSERVED;
  }
}

std::vector<uint32_t> some_variables(const Trial& trial, core::Random& random) {
  std::vector<uint32_t> variables = permutation(trial.cardinalities.size(), random);
  variables.resize(std::min<size_t>(variables.size(), 1 + random.below(3)));
  return variables;
}

conformance::Question random_question(const Trial& trial, core::Random& random) {
  constexpr mrf_outputs kSums = MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS;
  conformance::Question question;
  question.outputs = one_of<mrf_outputs>(
      {MRF_LOG_Z, MRF_MARGINALS, MRF_MARGINALS, MRF_COUNTS, MRF_JOINTS, MRF_BEST, MRF_BEST, MRF_SAMPLES, kSums,
       kSums | MRF_JOINTS, kSums | MRF_BEST, MRF_HESSIAN_PRODUCT, kSums | MRF_HESSIAN_PRODUCT},
      random);
  for (uint32_t left = (question.outputs & MRF_JOINTS) != 0 ? 1 + random.below(2) : 0; left > 0; --left) {
    question.joints.push_back(some_variables(trial, random));
  }
  if ((question.outputs & MRF_BEST) != 0) {
    if (random.below(3) == 0) question.maximised = some_variables(trial, random);
    question.best_count = one_of({1, 1, 1, 5}, random);
  }
  question.sample_count = (question.outputs & MRF_SAMPLES) != 0 ? 1000 : 0;
  question.seed = random.below(1000);
  question.run_count = one_of({1, 1, 100}, random);
  return question;
}

// Drops the tables that no factor has, and numbers the rest by first use.
Trial tidied(Trial trial) {
  std::vector<std::vector<double>> tables;
  std::map<uint32_t, uint32_t> numbers;
  for (Trial::Factor& factor : trial.factors) {
    const auto [place, is_new] = numbers.try_emplace(factor.table, tables.size());
    if (is_new) tables.push_back(trial.log_tables[factor.table]);
    factor.table = place->second;
  }
  trial.log_tables = std::move(tables);
  return trial;
}

// Fails if a factor or the question has the variable.
bool remove_variable(Trial& trial, uint32_t variable) {
  bool used = false;
  const auto renumber = [&](std::vector<uint32_t>& scope) {
    for (uint32_t& other : scope) {
      used |= other == variable;
      if (other > variable) --other;
    }
  };
  for (Trial::Factor& factor : trial.factors) renumber(factor.scope);
  for (auto& scope : trial.question.joints) renumber(scope);
  renumber(trial.question.maximised);
  trial.cardinalities.erase(trial.cardinalities.begin() + variable);
  trial.evidence.erase(trial.evidence.begin() + variable);
  return !used && !trial.cardinalities.empty();
}

std::string json_names(const std::vector<uint32_t>& numbers) {
  return numbers.empty() ? "[]" : fmt::format(R"(["{}"])", fmt::join(numbers, "\",\""));
}

}  // namespace

conformance::Case Trial::to_case() const {
  conformance::Case model(cardinalities);
  model.evidence = evidence;
  for (const auto& [scope, table] : factors) {
    if (table < model.graph().table_count) {
      model.structure.add_factor(scope, table);
    } else {
      model.structure.add_factor(scope);
      model.log_tables.insert(model.log_tables.end(), log_tables[table].begin(), log_tables[table].end());
    }
  }
  return model;
}

Trial random_trial(uint64_t seed, Family family) {
  core::Random random(seed);
  const conformance::Case model = random_structure(random, family);
  const Graph graph = model.graph();
  Trial trial{.cardinalities = {graph.cardinalities, graph.cardinalities + graph.variable_count},
              .evidence = model.evidence};
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    trial.factors.push_back({{graph.scope(factor).begin(), graph.scope(factor).end()}, graph.factor_tables[factor]});
    const auto table = graph.table_of(factor, model.log_tables.data());
    if (graph.factor_tables[factor] == trial.log_tables.size())
      trial.log_tables.emplace_back(table.begin(), table.end());
  }
  if (!family.paths && random.below(2) == 0) {
    add_loops(trial, family.large ? 12 : 2 * graph.variable_count, random);
  }
  distort_values(trial, random);
  if (random.below(5) == 0) observe_anything(trial, random);
  trial.question = random_question(trial, random);
  return trial;
}

Trial varied(Trial trial, core::Random& random) {
  observe_anything(trial, random);
  if (random.below(2) == 0) return trial;
  for (auto& table : trial.log_tables)
    std::rotate(table.begin(), table.begin() + random.below(table.size()), table.end());
  return trial;
}

std::vector<Trial> simpler(const Trial& trial) {
  std::vector<Trial> all;
  for (int factor = 0; factor < std::ssize(trial.factors); ++factor) {
    Trial less = trial;
    less.factors.erase(less.factors.begin() + factor);
    all.push_back(tidied(std::move(less)));
  }
  for (uint32_t variable = 0; variable < trial.cardinalities.size(); ++variable) {
    if (Trial less = trial; remove_variable(less, variable)) all.push_back(std::move(less));
    if (trial.evidence[variable] != MRF_UNOBSERVED) all.emplace_back(trial).evidence[variable] = MRF_UNOBSERVED;
  }
  for (size_t table = 0; table < trial.log_tables.size(); ++table) {
    std::vector<double> whole = trial.log_tables[table];
    for (double& value : whole) value = std::round(value);
    if (whole != trial.log_tables[table]) all.emplace_back(trial).log_tables[table] = whole;
  }
  return all;
}

std::string describe(const Trial& trial) {
  const conformance::Question& question = trial.question;
  std::vector<std::string> joints, variables, tables, factors;
  for (const auto& scope : question.joints) joints.push_back(json_names(scope));
  for (const uint32_t cardinality : trial.cardinalities) {
    std::vector<uint32_t> states(cardinality);
    std::iota(states.begin(), states.end(), 0);
    variables.push_back(fmt::format(R"({{"name":"{}","states":{}}})", variables.size(), json_names(states)));
  }
  for (const auto& table : trial.log_tables) {
    std::vector<std::string> values;
    for (const double value : table)
      values.push_back(value == core::kLogZero ? R"("-Infinity")" : fmt::to_string(value));
    tables.push_back(fmt::format(R"({{"name":"t{}","log_values":[{}]}})", tables.size(), fmt::join(values, ",")));
  }
  for (const auto& [scope, table] : trial.factors) {
    factors.push_back(fmt::format(R"({{"scope":{},"table":"t{}"}})", json_names(scope), table));
  }
  return fmt::format(
      "outputs {:#x}, evidence [{}], joints [{}], maximised {}, best_count {}, seed {}, run_count {}\n"
      R"({{"variables":[{}],"tables":[{}],"factors":[{}]}})",
      question.outputs, fmt::join(trial.evidence, " "), fmt::join(joints, " "), json_names(question.maximised),
      question.best_count, question.seed, question.run_count, fmt::join(variables, ","), fmt::join(tables, ","),
      fmt::join(factors, ","));
}

std::vector<uint32_t> permutation(size_t count, core::Random& random) {
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (uint32_t i = 1; i < count; ++i) std::swap(order[i], order[random.below(i + 1)]);
  return order;
}

}  // namespace mrf::test
