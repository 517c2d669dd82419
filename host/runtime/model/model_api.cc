#include "core/graph/couplings.h"
#include "host/runtime/arguments.h"
#include "host/runtime/model/model.h"
#include "mrf/library.hpp"

namespace mrf::runtime {
namespace {

template <class Change>
mrf_status edit(mrf_model* model, const Change& change) {
  return guard([&] { required(model, "model").edit(change); });
}

std::vector<uint32_t> family(uint32_t child, const uint32_t* parents, uint32_t parent_count) {
  const Scope given = c_array(parents, parent_count, "parents");
  std::vector<uint32_t> scope(given.begin(), given.end());
  scope.push_back(child);
  return scope;
}

}  // namespace

MRF_API mrf_status mrf_model_new(mrf_model** model) {
  return make(model, "model", [] { return Model(); });
}

MRF_API mrf_status mrf_model_copy(const mrf_model* model, mrf_model** copy) {
  return make(copy, "copy", [&] { return required(model, "model"); });
}

MRF_API void mrf_model_free(mrf_model* model) { delete model; }

MRF_API mrf_status mrf_model_add_variable(mrf_model* model, const char* name, uint32_t cardinality,
                                          const char* const* states) {
  return edit(model, [&](Model& edited) {
    const std::string text = name != nullptr ? name : std::to_string(edited.graph().variable_count);
    if (states == nullptr) return edited.add_variable(text, cardinality);
    std::vector<std::string_view> names;
    for (const char* state : std::span(states, cardinality)) names.emplace_back(&required(state, "a state's name"));
    edited.add_variable(text, names);
  });
}

MRF_API mrf_status mrf_model_add_factor(mrf_model* model, const uint32_t* scope, uint32_t scope_size,
                                        const double* values, uint64_t value_count, mrf_scale scale) {
  return edit(model, [&](Model& edited) {
    edited.add_factor(c_array(scope, scope_size, "scope"), c_array(values, value_count, "values"), scale);
  });
}

MRF_API mrf_status mrf_model_add_tied_factor(mrf_model* model, const uint32_t* scope, uint32_t scope_size,
                                             uint32_t table) {
  return edit(model, [&](Model& edited) { edited.add_tied_factor(c_array(scope, scope_size, "scope"), table); });
}

MRF_API mrf_status mrf_model_add_conditional(mrf_model* model, uint32_t child, const uint32_t* parents,
                                             uint32_t parent_count, const double* values, uint64_t value_count,
                                             mrf_scale scale) {
  return edit(model, [&](Model& edited) {
    edited.add_conditional(family(child, parents, parent_count), c_array(values, value_count, "values"), scale);
  });
}

MRF_API mrf_status mrf_model_add_tied_conditional(mrf_model* model, uint32_t child, const uint32_t* parents,
                                                  uint32_t parent_count, uint32_t table) {
  return edit(model, [&](Model& edited) { edited.add_tied_conditional(family(child, parents, parent_count), table); });
}

MRF_API mrf_status mrf_model_set_children(mrf_model* model, const int32_t* children) {
  return edit(model, [&](Model& edited) {
    edited.set_children({children, children != nullptr ? edited.graph().factor_count : 0});
  });
}

MRF_API int32_t mrf_model_child(const mrf_model* model, uint32_t factor) { return (*model)->child(factor); }

MRF_API int32_t mrf_model_is_bayesian(const mrf_model* model) { return (*model)->is_bayesian() ? 1 : 0; }

MRF_API mrf_status mrf_model_couplings(const mrf_model* model, int32_t apc, double* matrix) {
  return guard([&] {
    const Model& given = *required(model, "model");
    const size_t count = given.graph().variable_count;
    check_limit(static_cast<double>(count), MRF_MAX_COUPLING_VARIABLES, "variables in a matrix of couplings");
    c_array(matrix, count, "matrix");
    const std::vector<core::Coupling> found = core::couplings(given.graph(), given.log_tables().data());
    std::fill_n(matrix, count * count, 0.0);
    for (const auto& [first, second, value, has_sign] : found) {
      if (apc != 0 && std::isinf(value)) {
        fail(MRF_INVALID,
             R"(a zero makes the coupling of "{}" and "{}" infinite, so there is no average to correct by)",
             given.variable_name(first), given.variable_name(second));
      }
      matrix[first * count + second] = matrix[second * count + first] = value;
    }
    if (apc != 0) core::correct_by_average_product(count, matrix);
  });
}

MRF_API mrf_status mrf_model_set_log_tables(mrf_model* model, const double* log_tables, uint64_t entry_total) {
  return edit(model, [&](Model& edited) { edited.set_log_tables(c_array(log_tables, entry_total, "log_tables")); });
}

MRF_API mrf_status mrf_model_freeze(mrf_model* model, uint32_t table, int32_t frozen) {
  return edit(model, [&](Model& edited) { edited.freeze(table, frozen != 0); });
}

MRF_API mrf_status mrf_model_add_weight(mrf_model* model, const char* name, double value) {
  return edit(model, [&](Model& edited) { edited.add_weight(&required(name, "name"), value); });
}

MRF_API mrf_status mrf_model_add_feature(mrf_model* model, uint32_t table, uint32_t weight, const uint32_t* entries,
                                         const double* coefficients, uint64_t count) {
  return edit(model, [&](Model& edited) {
    if (count == 0 && (entries != nullptr || coefficients != nullptr)) fail(MRF_INVALID, "the feature has no entries");
    Feature feature{weight};
    if (entries != nullptr) feature.entries.assign(entries, entries + count);
    if (coefficients != nullptr) feature.coefficients.assign(coefficients, coefficients + count);
    edited.add_feature(table, std::move(feature));
  });
}

MRF_API mrf_status mrf_model_set_weights(mrf_model* model, const double* weights, uint32_t weight_count) {
  return edit(model, [&](Model& edited) { edited.set_weights(c_array(weights, weight_count, "weights")); });
}

MRF_API mrf_status mrf_model_to_log_linear(mrf_model* model) {
  return edit(model, [](Model& edited) { edited = edited.in_log_linear_form(); });
}

MRF_API mrf_status mrf_model_to_tables(mrf_model* model) {
  return edit(model, [](Model& edited) { edited.forget_weights(); });
}

MRF_API const mrf_graph* mrf_model_graph(const mrf_model* model) { return &model->graph(); }

MRF_API const double* mrf_model_log_tables(const mrf_model* model) { return (*model)->log_tables().data(); }

MRF_API const char* mrf_model_variable_name(const mrf_model* model, uint32_t variable) {
  return variable < model->graph().variable_count ? (*model)->variable_name(variable).c_str() : nullptr;
}

MRF_API const char* mrf_model_state_name(const mrf_model* model, uint32_t variable, uint32_t state) {
  const bool exists = variable < model->graph().variable_count && state < model->graph().cardinalities[variable];
  return exists ? (*model)->state_name(variable, state).c_str() : nullptr;
}

MRF_API uint32_t mrf_model_weight_count(const mrf_model* model) { return (*model)->parameters().weights.size(); }

MRF_API const double* mrf_model_weights(const mrf_model* model) { return (*model)->parameters().weights.data(); }

MRF_API const char* mrf_model_weight_name(const mrf_model* model, uint32_t weight) {
  return weight < mrf_model_weight_count(model) ? (*model)->parameters().weight_names[weight].c_str() : nullptr;
}

MRF_API int32_t mrf_model_is_frozen(const mrf_model* model, uint32_t table) {
  return (*model)->parameters().frozen.contains(table) ? 1 : 0;
}

MRF_API mrf_status mrf_model_find_weight(const mrf_model* model, const char* name, uint32_t* weight) {
  return guard([&] { required(weight, "weight") = required(model, "model")->weight(&required(name, "name")); });
}

MRF_API mrf_status mrf_model_find_variable(const mrf_model* model, const char* name, uint32_t* variable) {
  return guard([&] { required(variable, "variable") = required(model, "model")->variable(&required(name, "name")); });
}

MRF_API mrf_status mrf_model_find_state(const mrf_model* model, uint32_t variable, const char* name, uint32_t* state) {
  return guard([&] { required(state, "state") = required(model, "model")->state(variable, &required(name, "name")); });
}

}  // namespace mrf::runtime
