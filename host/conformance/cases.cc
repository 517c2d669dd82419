#include "host/conformance/cases.h"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <numeric>

#include "core/random.h"

namespace mrf::conformance {
namespace {

std::vector<double> random_values(core::Random& random, size_t count, CaseOptions options) {
  boost::random::normal_distribution<double> normal;
  std::vector<double> values(count);
  for (double& value : values) value = random.uniform() < options.zeros ? 0 : std::exp(options.spread * normal(random));
  return values;
}

std::vector<uint32_t> random_scope(core::Random& random, uint32_t variable_count, Shape shape) {
  const uint32_t first = shape == Shape::kPaths ? random.below(variable_count - 1) : 0;
  const uint32_t choices = shape == Shape::kPaths ? 2 : variable_count;
  std::vector<uint32_t> scope;
  for (uint32_t draws = shape == Shape::kBinaryPairs ? 2 : random.below(5); draws > 0; --draws) {
    const uint32_t variable = first + random.below(choices);
    if (std::find(scope.begin(), scope.end(), variable) == scope.end()) scope.push_back(variable);
  }
  return scope;
}

}  // namespace

Case::Case(const std::vector<uint32_t>& cardinalities) : evidence(cardinalities.size(), MRF_UNOBSERVED) {
  for (const uint32_t cardinality : cardinalities) structure.add_variable(cardinality);
}

void Case::add_factor(const std::vector<uint32_t>& scope, const std::vector<double>& values) {
  structure.add_factor(scope);
  for (const double value : values) log_tables.push_back(std::log(value));
}

Case students() {
  Case model({2, 2, 2, 2});
  model.add_factor({0, 1}, {1000, 1, 1, 1000});
  model.add_factor({1, 2}, {100, 1, 1, 100});
  model.add_factor({2, 3}, {1, 10, 10, 1});
  model.add_factor({3, 0}, {100, 1, 1, 100});
  return model;
}

Case random_case(uint64_t seed, CaseOptions options, uint32_t most_variables) {
  core::Random random(seed);
  std::vector<uint32_t> cardinalities(2 + random.below(most_variables - 1));
  std::vector<int32_t> possible;
  for (uint32_t& cardinality : cardinalities) {
    cardinality = options.shape == Shape::kBinaryPairs ? 2 : 1 + random.below(4);
    possible.push_back(static_cast<int32_t>(random.below(cardinality)));
  }
  Case model(cardinalities);
  const auto same_cardinality = [&](uint32_t a, uint32_t b) { return cardinalities[a] == cardinalities[b]; };
  for (uint32_t left = random.below(2 * cardinalities.size() + 3); left > 0; --left) {
    const std::vector<uint32_t> scope = random_scope(random, cardinalities.size(), options.shape);
    const Graph before = model.graph();
    uint32_t twin = random.below(2) == 0 ? 0 : before.factor_count;
    for (; twin < before.factor_count; ++twin) {
      const Scope other = before.scope(twin);
      if (std::equal(scope.begin(), scope.end(), other.begin(), other.end(), same_cardinality)) break;
    }
    if (twin < before.factor_count) {
      model.structure.add_factor(scope, before.factor_tables[twin]);
    } else {
      model.add_factor(scope, random_values(random, before.table_size(scope), options));
    }
    const Graph after = model.graph();
    double& needed =
        after.table_of(after.factor_count - 1, model.log_tables.data())[after.entry(scope, possible.data())];
    if (std::isinf(needed)) needed = 0;
  }
  for (size_t variable = 0; variable < possible.size(); ++variable) {
    if (random.uniform() < 0.2) model.evidence[variable] = possible[variable];
  }
  return model;
}

Case grid_case(uint64_t seed, uint32_t rows, uint32_t columns, uint32_t states, double spread) {
  core::Random random(seed);
  Case model(std::vector<uint32_t>(size_t{rows} * columns, states));
  const auto add = [&](const std::vector<uint32_t>& scope) {
    model.add_factor(scope, random_values(random, model.graph().table_size(scope), {.spread = spread}));
  };
  for (uint32_t cell = 0; cell < rows * columns; ++cell) {
    add({cell});
    if ((cell + 1) % columns != 0) add({cell, cell + 1});
    if (cell + columns < rows * columns) add({cell, cell + columns});
  }
  return model;
}

}  // namespace mrf::conformance
