#include "host/reports/writer.h"

#include "mrf/model.hpp"

namespace mrf::reports {

void Writer::numbers(size_t count, const std::function<double(size_t)>& at) {
  array([&] {
    for (size_t index = 0; index < count; ++index) value(at(index));
  });
}

void Writer::by_state(const Model& model, const double* numbers) {
  object([&] {
    const Graph graph = model.graph();
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      key(model.variable_name(variable)).object([&] {
        const auto own = graph.states_of(variable, numbers);
        for (uint32_t state = 0; state < own.size(); ++state) member(model.state_name(variable, state), own[state]);
      });
    }
  });
}

}  // namespace mrf::reports
