#include "tests/properties/rewriting.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "mrf/formats.hpp"
#include "tests/support/scratch_folder.h"

namespace mrf::test {
namespace {

// Mostly small, and sometimes beyond the range of exp.
double random_size(core::Random& random) { return random.below(3) == 0 ? 2000 : 2; }

bool fits_plain_values(const Model& model) {
  const auto logs = model.log_tables();
  return std::all_of(logs.begin(), logs.end(), [](double value) { return std::isinf(value) || std::abs(value) < 700; });
}

}  // namespace

Model to_model(const Trial& trial) {
  Model model;
  for (const uint32_t cardinality : trial.cardinalities) model.add_variable(cardinality);
  for (const auto& [scope, table] : trial.factors) {
    if (table < model.graph().table_count) {
      model.add_tied_factor(Scope(scope), table);
    } else {
      model.add_factor(scope, trial.log_tables[table], MRF_LOG_VALUES);
    }
  }
  return model;
}

Rewritten reordered(const Trial& trial, core::Random& random) {
  const size_t count = trial.cardinalities.size();
  Model model;
  std::vector<uint32_t> new_numbers(count);
  std::vector<std::vector<uint32_t>> old_states(count);
  for (const uint32_t variable : permutation(count, random)) {
    old_states[variable] = permutation(trial.cardinalities[variable], random);
    Names states;
    for (const uint32_t state : old_states[variable]) states.push_back(std::to_string(state));
    new_numbers[variable] = model.add_variable(std::to_string(variable), states);
  }
  for (const uint32_t number : permutation(trial.factors.size(), random)) {
    const Trial::Factor& factor = trial.factors[number];
    std::vector<uint32_t> scope;
    for (const uint32_t place : permutation(factor.scope.size(), random)) scope.push_back(factor.scope[place]);
    std::vector<double> table;
    for_each_entry(trial.cardinalities, scope, [&](const std::vector<uint32_t>& states) {
      size_t old_entry = 0;
      for (const uint32_t v : factor.scope) old_entry = old_entry * trial.cardinalities[v] + old_states[v][states[v]];
      table.push_back(trial.log_tables[factor.table][old_entry]);
    });
    for (uint32_t& variable : scope) variable = new_numbers[variable];
    model.add_factor(scope, table, MRF_LOG_VALUES);
  }
  return {model};
}

Rewritten split(const Trial& trial, core::Random& random) {
  const double size = random_size(random);
  Model model = to_model({trial.cardinalities});
  for (const auto& [scope, table] : trial.factors) {
    std::vector<double> rest = trial.log_tables[table];
    if (random.below(2) == 0) {
      // The part is on the first variables of the scope, which run slowest.
      const Scope first = Scope(scope).first(random.below(scope.size() + 1));
      std::vector<double> part(model.graph().table_size(first));
      for (double& value : part) value = size * (random.uniform() - 0.5);
      for (size_t entry = 0; entry < rest.size(); ++entry) rest[entry] -= part[entry / (rest.size() / part.size())];
      model.add_factor(first, part, MRF_LOG_VALUES);
    }
    model.add_factor(scope, rest, MRF_LOG_VALUES);
  }
  return {model};
}

Rewritten scaled(const Trial& trial, core::Random& random) {
  const double size = random_size(random);
  Trial changed = trial;
  std::vector<double> gains;
  for (auto& table : changed.log_tables) {
    gains.push_back(size * (random.uniform() - 0.5));
    for (double& value : table) value += gains.back();
  }
  double log_scale = 0;
  for (const Trial::Factor& factor : trial.factors) log_scale += gains[factor.table];
  return {to_model(changed), log_scale};
}

Rewritten converted(const Trial& trial, core::Random& random) {
  constexpr std::array kNames = {"model.json", "model.mrf", "model.uai", "model.fg"};
  const ScratchFolder folder;
  Model model = to_model(trial);
  for (int step = 0; step < 2; ++step) {
    std::string name = std::to_string(step) + kNames[random.below(fits_plain_values(model) ? 4 : 2)];
    if (random.below(2) == 0) name += ".gz";
    write_model(model, folder / name);
    model = read_model(folder / name);
  }
  return {model};
}

}  // namespace mrf::test
