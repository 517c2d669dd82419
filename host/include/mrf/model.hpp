// A Markov network with names. model.h has the details of each call.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "mrf/library.hpp"
#include "mrf/model.h"
#include "mrf/plugin/graph.hpp"

namespace mrf {

using Names = std::vector<std::string>;

// Pairs of a variable's name and a state's.
using Evidence = std::vector<std::pair<std::string, std::string>>;

// A state for each variable, or MRF_UNOBSERVED.
using Assignment = std::vector<int32_t>;

// A value: copies are cheap, and independent.
class Model {
 public:
  Model() : model_(made<mrf_model*>(mrf_model_new)) {}
  Model(const Model& other) : Model(copy_of(other.get())) {}
  Model(Model&&) = default;
  Model& operator=(Model other) noexcept {
    model_ = std::move(other.model_);
    return *this;
  }

  static Model adopt(mrf_model* model) { return Model(model); }
  static Model copy_of(const mrf_model* model) { return adopt(made<mrf_model*>(mrf_model_copy, model)); }
  mrf_model* release() { return model_.release(); }
  mrf_model* get() { return model_.get(); }
  const mrf_model* get() const { return model_.get(); }

  static Model read(const std::filesystem::path& path) { return adopt(made<mrf_model*>(mrf_model_read, path.c_str())); }
  void write(const std::filesystem::path& path) const { check(mrf_model_write(get(), path.c_str())); }

  static Model from_bytes(std::string_view bytes) {
    return adopt(made<mrf_model*>(mrf_model_from_bytes, bytes.data(), bytes.size()));
  }
  std::string to_bytes() const { return bytes_from(mrf_model_to_bytes, get()); }

  // Each returns the number of the variable.
  uint32_t add_variable(const std::string& name, const Names& states) {
    std::vector<const char*> texts;
    texts.reserve(states.size());
    for (const std::string& state : states) texts.push_back(state.c_str());
    return add_variable(name.c_str(), texts.size(), texts.data());
  }
  uint32_t add_variable(const std::string& name, uint32_t cardinality) {
    return add_variable(name.c_str(), cardinality, nullptr);
  }
  uint32_t add_variable(uint32_t cardinality) { return add_variable(nullptr, cardinality, nullptr); }

  // Each returns the number of the new table, which other factors may be tied to.
  uint32_t add_factor(const Names& scope, const std::vector<double>& values, mrf_scale scale = MRF_VALUES) {
    return add_factor(variables(scope), values, scale);
  }
  uint32_t add_factor(Scope scope, std::span<const double> values, mrf_scale scale) {
    check(mrf_model_add_factor(get(), scope.data(), scope.size(), values.data(), values.size(), scale));
    return graph().table_count - 1;
  }

  void add_tied_factor(const Names& scope, uint32_t table) { add_tied_factor(variables(scope), table); }
  void add_tied_factor(Scope scope, uint32_t table) {
    check(mrf_model_add_tied_factor(get(), scope.data(), scope.size(), table));
  }

  // The child runs fastest in `values`. Returns the number of the new table.
  uint32_t add_conditional(const std::string& child, const Names& parents, const std::vector<double>& values,
                           mrf_scale scale = MRF_VALUES) {
    check(mrf_model_add_conditional(get(), variable(child), variables(parents).data(), parents.size(), values.data(),
                                    values.size(), scale));
    return graph().table_count - 1;
  }
  void add_tied_conditional(const std::string& child, const Names& parents, uint32_t table) {
    check(mrf_model_add_tied_conditional(get(), variable(child), variables(parents).data(), parents.size(), table));
  }

  // One for each factor; or none, to make the model undirected.
  void set_children(const std::vector<int32_t>& children) {
    if (!children.empty() && children.size() != graph().factor_count) {
      throw Error(MRF_INVALID, "each factor needs a child, or MRF_NO_CHILD");
    }
    check(mrf_model_set_children(get(), children.empty() ? nullptr : children.data()));
  }

  void set_log_tables(std::span<const double> log_tables) {
    check(mrf_model_set_log_tables(get(), log_tables.data(), log_tables.size()));
  }

  void freeze(uint32_t table, bool frozen = true) { check(mrf_model_freeze(get(), table, frozen ? 1 : 0)); }

  // Returns the number of the weight.
  uint32_t add_weight(const std::string& name, double value = 0) {
    check(mrf_model_add_weight(get(), name.c_str(), value));
    return weights().size() - 1;
  }

  // With a coefficient for each of `entries` or, if there are none, for each entry of the table.
  void add_feature(uint32_t table, const std::string& weight_name, const std::vector<double>& coefficients,
                   const std::vector<uint32_t>& entries = {}) {
    if (coefficients.empty() || (!entries.empty() && entries.size() != coefficients.size())) {
      throw Error(MRF_INVALID, "a feature needs a coefficient for each of its entries");
    }
    check(mrf_model_add_feature(get(), table, weight_number(weight_name), entries.empty() ? nullptr : entries.data(),
                                coefficients.data(), coefficients.size()));
  }

  void set_weights(std::span<const double> values) {
    check(mrf_model_set_weights(get(), values.data(), values.size()));
  }
  void to_log_linear() { check(mrf_model_to_log_linear(get())); }
  void to_tables() { check(mrf_model_to_tables(get())); }

  int32_t child(uint32_t factor) const { return mrf_model_child(get(), factor); }
  bool is_bayesian() const { return mrf_model_is_bayesian(get()) != 0; }
  bool is_frozen(uint32_t table) const { return mrf_model_is_frozen(get(), table) != 0; }
  double weight(const std::string& name) const { return weights()[weight_number(name)]; }

  // These views are valid until the model changes.
  Graph graph() const { return Graph(mrf_model_graph(get())); }
  std::span<const double> log_tables() const { return {mrf_model_log_tables(get()), graph().entry_total()}; }
  std::string_view variable_name(uint32_t variable) const { return present(mrf_model_variable_name(get(), variable)); }
  std::string_view state_name(uint32_t variable, uint32_t state) const {
    return present(mrf_model_state_name(get(), variable, state));
  }
  std::span<const double> weights() const { return {mrf_model_weights(get()), mrf_model_weight_count(get())}; }
  std::string_view weight_name(uint32_t number) const { return present(mrf_model_weight_name(get(), number)); }

  // From names to numbers.
  uint32_t weight_number(const std::string& name) const {
    return made<uint32_t>(mrf_model_find_weight, get(), name.c_str());
  }
  uint32_t variable(const std::string& name) const {
    return made<uint32_t>(mrf_model_find_variable, get(), name.c_str());
  }
  uint32_t state(uint32_t variable, const std::string& name) const {
    return made<uint32_t>(mrf_model_find_state, get(), variable, name.c_str());
  }
  std::vector<uint32_t> variables(const Names& names) const {
    std::vector<uint32_t> numbers;
    numbers.reserve(names.size());
    for (const std::string& name : names) numbers.push_back(variable(name));
    return numbers;
  }

  // Adds evidence to what has been observed already. Two states for one variable are MRF_IMPOSSIBLE.
  Assignment observe(const Evidence& evidence, Assignment observed = {}) const {
    observed.resize(graph().variable_count, MRF_UNOBSERVED);
    for (const auto& [name, state_name] : evidence) {
      const uint32_t number = variable(name);
      const auto seen = static_cast<int32_t>(state(number, state_name));
      if (const int32_t before = std::exchange(observed[number], seen); before != MRF_UNOBSERVED && before != seen) {
        throw Error(MRF_IMPOSSIBLE, "the evidence is impossible: it gives \"" + name + "\" two states");
      }
    }
    return observed;
  }

 private:
  explicit Model(mrf_model* model) : model_(model) {}

  uint32_t add_variable(const char* name, uint32_t cardinality, const char* const* states) {
    check(mrf_model_add_variable(get(), name, cardinality, states));
    return graph().variable_count - 1;
  }

  static std::string_view present(const char* name) {
    if (name == nullptr) throw Error(MRF_INVALID, "the model has no variable, state or weight with that number");
    return name;
  }

  Handle<mrf_model, mrf_model_free> model_;
};

// A square matrix, row after row.
inline std::vector<double> couplings(const Model& model, bool apc = false) {
  const size_t count = model.graph().variable_count;
  std::vector<double> matrix(count <= MRF_MAX_COUPLING_VARIABLES ? count * count : 0);
  check(mrf_model_couplings(model.get(), apc ? 1 : 0, matrix.data()));
  return matrix;
}

}  // namespace mrf
