// A network with names, which checks all that is put into it. A change that throws has changed nothing.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/factor_graph.h"
#include "host/runtime/model/names.h"
#include "host/runtime/model/parameters.h"
#include "mrf/pairwise.h"

namespace mrf::runtime {

class Model {
 public:
  static Model pairwise(const mrf_pairwise& arrays);

  void add_variable(std::string_view name, uint32_t cardinality);  // Its states are named by number.
  void add_variable(std::string_view name, std::span<const std::string_view> states);
  void add_factor(Scope scope, std::span<const double> values, mrf_scale scale);
  void add_uniform_factor(Scope scope);  // All ones.
  void add_tied_factor(Scope scope, uint32_t table);
  void set_factor_weight(uint32_t factor, double weight);
  void set_log_tables(std::span<const double> log_tables);  // It forgets the weights.

  // The child is the last of the scope.
  void add_conditional(Scope scope, std::span<const double> values, mrf_scale scale);
  void add_tied_conditional(Scope scope, uint32_t table);
  void set_children(std::span<const int32_t> children);  // By factor; or none, to forget them.

  void add_weight(std::string_view name, double value);
  void add_feature(uint32_t table, Feature feature);  // No entries means all, and no coefficients means ones.
  void set_weights(std::span<const double> weights);
  void set_plain_table(uint32_t table, std::span<const double> log_values);
  void freeze(uint32_t table, bool frozen);
  void forget_weights();  // Tables with features become plain, and keep their values.

  // With a weight for each entry of a plain table that is not zero.
  Model in_log_linear_form() const;

  // With every variable and weight, but only the factors of the tables that are kept.
  Model with_tables(const std::vector<bool>& kept) const;

  Graph graph() const { return structure_.view(); }
  const std::vector<double>& log_tables() const { return log_tables_; }
  const Parameters& parameters() const { return parameters_; }
  std::optional<mrf_pairwise> as_pairwise() const;  // If those arrays would make it again. They lack the states.
  Scope table_scope(uint32_t table) const { return graph().scope(first_factor_of_[table]); }

  int32_t child(uint32_t factor) const { return factor < children_.size() ? children_[factor] : MRF_NO_CHILD; }
  std::span<const int32_t> children() const { return children_; }  // By factor, as far as the last that has one.
  bool is_bayesian() const;

  const std::string& variable_name(uint32_t variable) const { return variables_[variable]; }
  const std::string& state_name(uint32_t variable, uint32_t state) const { return states_of(variable)[state]; }
  uint32_t variable(std::string_view name) const;
  uint32_t state(uint32_t variable, std::string_view name) const;
  uint32_t weight(std::string_view name) const;
  std::optional<uint32_t> find_variable(std::string_view name) const { return variables_.find(name); }
  std::optional<uint32_t> find_state(uint32_t variable, std::string_view name) const;

  // Throws unless the variables exist and are distinct.
  void check_scope(Scope scope) const;

  // The names that a file gave to shared tables, kept so that they are written back.
  std::map<uint32_t, std::string> table_names;

 private:
  const NameList& states_of(uint32_t variable) const { return state_lists_[state_list_of_[variable]]; }
  void check_cardinality(std::string_view name, size_t cardinality) const;
  void check_new_factor(Scope scope) const;
  void check_tied_factor(Scope scope, uint32_t table) const;
  size_t new_table_size(Scope scope) const;
  void check_new_table(Scope scope, std::span<const double> values, mrf_scale scale) const;
  void append_variable(std::string_view name, uint32_t cardinality, uint32_t state_list);
  void check_new_conditional(Scope scope, std::span<const double> log_values) const;
  void require_acyclic(std::span<const int32_t> children, Scope added) const;
  void record_child(uint32_t factor, uint32_t child);
  std::span<double> table_entries(uint32_t table);
  std::string entry_name(uint32_t table, size_t entry) const;

  core::FactorGraph structure_;
  std::vector<double> log_tables_;
  std::vector<uint32_t> first_factor_of_;  // By table; that factor's scope has the table's shape.
  NameList variables_;
  std::vector<NameList> state_lists_ = {NameList()};  // Variables share them. The first is "0", "1", ...
  std::vector<uint32_t> state_list_of_;
  Parameters parameters_;
  std::vector<int32_t> children_;
  std::vector<bool> is_child_;  // These two are by variable, and may be short.
  std::vector<bool> is_parent_;
  std::optional<std::pair<uint32_t, uint32_t>> pairwise_counts_;  // The variables and factors that came in bulk.
};

// Throws MRF_TOO_LARGE, with `what` as the plural of the things that are counted.
void check_limit(double amount, int limit, const char* what);

// Throws at the first that is NaN, +inf, or finite past MRF_MAX_LOG_VALUE.
void check_log_values(std::span<const double> log_values);

}  // namespace mrf::runtime

// Copies and sessions share one Model, which is cloned before it is changed.
struct mrf_model {
  explicit mrf_model(std::shared_ptr<mrf::runtime::Model> model, bool shared = false)
      : value_(std::move(model)), shared_(shared), graph_(value_->graph()) {}
  explicit mrf_model(mrf::runtime::Model model) : mrf_model(std::make_shared<mrf::runtime::Model>(std::move(model))) {}
  mrf_model(const mrf_model& other) : mrf_model(other.value_, true) { other.shared_ = true; }

  const mrf::runtime::Model* operator->() const { return value_.get(); }
  const mrf::runtime::Model& operator*() const { return *value_; }
  const mrf::Graph& graph() const { return graph_; }

  template <class Change>
  void edit(const Change& change) {
    if (shared_) value_ = std::make_shared<mrf::runtime::Model>(*value_);
    shared_ = false;
    graph_ = value_->graph();
    change(*value_);
    graph_ = value_->graph();
  }

 private:
  std::shared_ptr<mrf::runtime::Model> value_;
  mutable std::atomic<bool> shared_;
  mrf::Graph graph_;
};
