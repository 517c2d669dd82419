// Models for the tests of libmrf.
#pragma once

#include <gmock/gmock.h>

#include "mrf/mrf.hpp"
#include "tests/support/cases.h"

namespace mrf::test {

// Z = 1, P(Wet) = 0.24, and P(Rain | Wet) = 2/3.
inline Model rain() {
  Model model;
  model.add_variable("Rain", {"no", "yes"});
  model.add_variable("Wet", {"no", "yes"});
  model.add_factor({"Rain"}, {0.8, 0.2});
  model.add_factor({"Rain", "Wet"}, {0.9, 0.1, 0.2, 0.8});
  return model;
}

inline Model model_of(const Case& source) {
  const Graph graph = source.graph();
  Model model;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable)
    model.add_variable(graph.cardinalities[variable]);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (graph.factor_tables[factor] < model.graph().table_count) {
      model.add_tied_factor(graph.scope(factor), graph.factor_tables[factor]);
    } else {
      model.add_factor(graph.scope(factor), graph.table_of(factor, source.log_tables.data()), MRF_LOG_VALUES);
    }
  }
  return model;
}

template <class T>
std::vector<std::remove_const_t<T>> copied(std::span<T> values) {
  return {values.begin(), values.end()};
}

// To the last bit.
inline void expect_same(const Model& got, const Model& right) {
  const Graph graph = right.graph();
  ASSERT_EQ(got.graph().variable_count, graph.variable_count);
  ASSERT_EQ(got.graph().factor_count, graph.factor_count);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    EXPECT_EQ(got.variable_name(variable), right.variable_name(variable));
    ASSERT_EQ(got.graph().cardinalities[variable], graph.cardinalities[variable]);
    for (uint32_t state = 0; state < graph.cardinalities[variable]; ++state) {
      EXPECT_EQ(got.state_name(variable, state), right.state_name(variable, state));
    }
  }
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    EXPECT_EQ(copied(got.graph().scope(factor)), copied(graph.scope(factor)));
    EXPECT_EQ(got.graph().factor_tables[factor], graph.factor_tables[factor]);
  }
  EXPECT_EQ(copied(got.log_tables()), copied(right.log_tables()));
}

}  // namespace mrf::test
