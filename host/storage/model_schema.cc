#include "host/storage/model_schema.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/shortest_exp.h"
#include "host/runtime/messages.h"
#include "host/storage/binary.h"
#include "host/storage/json.h"
#include "host/storage/pairwise_schema.h"
#include "libmrf/model.pb.h"

namespace mrf::runtime {
namespace {

// A file has the earliest version that can hold it.
constexpr uint32_t kPlainFormatVersion = 1;
constexpr uint32_t kModelFormatVersion = 2;

// Names the place of a part of the message in the user's file.
using Locate = std::function<std::string(const google::protobuf::Message&)>;

// A table with features may leave out its values, and a feature its entries. There is a limit on how many, or a few
// bytes could take gigabytes.
class Omissions {
 public:
  // Counts them if they are within the limit.
  bool allow(double entries) {
    if (total_ + entries > kMost) return false;
    total_ += entries;
    return true;
  }

  void require(double entries) {
    if (allow(entries)) return;
    fail(MRF_TOO_LARGE, "the tables and features leave out more than the limit of {} entries; list them", kMost);
  }

 private:
  static constexpr double kMost = 1 << 22;

  double total_ = 0;
};

// Adds a factor with the entries of a Factor or a Table message.
template <class Entries>
void add_factor_from(const Entries& entries, Scope scope, Omissions& omissions, Model& model) {
  if (!entries.values().empty() && !entries.log_values().empty())
    fail(MRF_INVALID, R"(give "values" or "log_values", not both)");
  const bool logs = !entries.log_values().empty();
  const auto& values = logs ? entries.log_values() : entries.values();
  const uint32_t table = model.graph().table_count;
  double size = 1;
  for (const uint32_t variable : scope) size *= model.graph().cardinalities[variable];
  if (values.empty() && entries.features().empty()) {
    fail(MRF_INVALID, R"(give its {} "values"; for a structure to fit, all ones will do)", size);
  }
  if (values.empty()) {
    omissions.require(size);
    model.add_uniform_factor(scope);
  } else {
    model.add_factor(scope, {values.data(), static_cast<size_t>(values.size())}, logs ? MRF_LOG_VALUES : MRF_VALUES);
  }
  model.freeze(table, entries.frozen());
  for (const proto::Feature& feature : entries.features()) {
    if (feature.entries().empty() && feature.coefficients().empty()) omissions.require(size);
    model.add_feature(table, {model.weight(feature.weight()),
                              {feature.entries().begin(), feature.entries().end()},
                              {feature.coefficients().begin(), feature.coefficients().end()}});
  }
}

// The tables that factors name. Each enters the model with its first factor, whose scope gives it a shape.
class SharedTables {
 public:
  void declare(const proto::Table& table) {
    names_.add(table.name(), "table");
    tables_.push_back({&table});
  }

  void add_factor(const std::string& name, Scope scope, Omissions& omissions, Model& model) {
    const auto found = names_.find(name);
    if (!found)
      fail(MRF_INVALID, "unknown table \"{}\"; the model has {}", name,
           listing(names_.size(), [&](size_t i) { return names_[i]; }));
    Shared& table = tables_[*found];
    if (table.number) return model.add_tied_factor(scope, *table.number);
    table.number = model.graph().table_count;
    at([&] { return fmt::format("table \"{}\"", name); },
       [&] { add_factor_from(*table.message, scope, omissions, model); });
    model.table_names[*table.number] = name;
  }

  void check_used(const std::string& name) const {
    if (!tables_[*names_.find(name)].number) fail(MRF_INVALID, "no factor uses the table \"{}\"", name);
  }

 private:
  struct Shared {
    const proto::Table* message;
    std::optional<uint32_t> number = std::nullopt;
  };

  NameList names_;
  std::vector<Shared> tables_;
};

Model from_message(const proto::Model& message, const Locate& locate) {
  const auto each = [&](const auto& parts, const char* kind, const auto& body) {
    for (int i = 0; i < parts.size(); ++i) {
      at([&] { return fmt::format("{}, {} {}", locate(parts[i]), kind, i + 1); }, [&] { body(parts[i]); });
    }
  };
  at([&] { return locate(message); }, [&] { check_format_version(message.format_version(), kModelFormatVersion); });

  const auto from_arrays = [&] { return pairwise_from(message.pairwise()); };
  Model model = message.has_pairwise() ? at([&] { return locate(message.pairwise()); }, from_arrays) : Model();
  SharedTables shared;
  Omissions omissions;
  each(message.variables(), "variable", [&](const proto::Variable& variable) {
    model.add_variable(variable.name(),
                       std::vector<std::string_view>(variable.states().begin(), variable.states().end()));
  });
  each(message.weights(), "weight",
       [&](const proto::Weight& weight) { model.add_weight(weight.name(), weight.value()); });
  each(message.tables(), "table", [&](const proto::Table& table) { shared.declare(table); });
  std::vector<int32_t> children;
  each(message.factors(), "factor", [&](const proto::Factor& factor) {
    std::vector<uint32_t> scope;
    for (const std::string& name : factor.scope()) scope.push_back(model.variable(name));
    if (factor.table().empty()) {
      add_factor_from(factor, scope, omissions, model);
    } else if (factor.values_size() + factor.log_values_size() > 0) {
      fail(MRF_INVALID, R"(give a "table" or values, not both)");
    } else if (factor.frozen() || !factor.features().empty()) {
      fail(MRF_INVALID, R"(put "frozen" and "features" on the shared table)");
    } else {
      shared.add_factor(factor.table(), scope, omissions, model);
    }
    if (factor.given_weight_case() != 0) model.set_factor_weight(model.graph().factor_count - 1, factor.weight());
    if (factor.child().empty()) return;
    const uint32_t child = model.variable(factor.child());
    if (std::ranges::count(scope, child) == 0)
      fail(MRF_INVALID, "the child \"{}\" is not in the scope", factor.child());
    children.resize(model.graph().factor_count, MRF_NO_CHILD);
    children.back() = static_cast<int32_t>(child);
  });
  if (!children.empty()) at([&] { return locate(message); }, [&] { model.set_children(children); });
  each(message.tables(), "table", [&](const proto::Table& table) { shared.check_used(table.name()); });
  return model;
}

// People read values more easily than logs, but get them only where no bit is lost.
template <class Entries>
void set_entries(Entries& entries, std::span<const double> log_values, bool readable) {
  for (size_t i = 0; readable && i < log_values.size(); ++i) {
    entries.add_values(core::shortest_exp(log_values[i]));
    readable = std::log(*entries.values().rbegin()) == log_values[i];
  }
  if (readable) return;
  entries.clear_values();
  entries.mutable_log_values()->Add(log_values.begin(), log_values.end());
}

void set_feature(proto::Feature& message, const Feature& feature, size_t table_size, Omissions& omissions) {
  bool all_in_order = feature.entries.size() == table_size;
  for (size_t i = 0; all_in_order && i < table_size; ++i) all_in_order = feature.entries[i] == i;
  const bool ones =
      std::all_of(feature.coefficients.begin(), feature.coefficients.end(), [](double c) { return c == 1; });
  if (!all_in_order || (ones && !omissions.allow(static_cast<double>(table_size)))) {
    message.mutable_entries()->Add(feature.entries.begin(), feature.entries.end());
  }
  if (!ones) message.mutable_coefficients()->Add(feature.coefficients.begin(), feature.coefficients.end());
}

// Fills a Factor or a Table message with a factor's table.
template <class Entries>
void set_table_from(Entries& entries, const Model& model, uint32_t factor, bool readable, Omissions& omissions) {
  const Graph graph = model.graph();
  const Parameters& parameters = model.parameters();
  entries.set_frozen(parameters.frozen.contains(graph.factor_tables[factor]));
  const auto found = parameters.feature_tables.find(graph.factor_tables[factor]);
  if (found == parameters.feature_tables.end()) {
    return set_entries(entries, graph.table_of(factor, model.log_tables().data()), readable);
  }
  const std::vector<double>& base = found->second.base;
  const bool ones = std::all_of(base.begin(), base.end(), [](double log_value) { return log_value == 0; });
  if (!ones || !omissions.allow(static_cast<double>(base.size()))) set_entries(entries, base, readable);
  for (const Feature& feature : found->second.features) {
    proto::Feature& added = *entries.add_features();
    added.set_weight(parameters.weight_names[feature.weight]);
    set_feature(added, feature, base.size(), omissions);
  }
}

// A name for each table that had one or that several factors share, and an empty one for the rest.
std::vector<std::string> shared_table_names(const Model& model) {
  const Graph graph = model.graph();
  std::vector<uint32_t> users(graph.table_count);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) ++users[graph.factor_tables[factor]];
  std::vector<std::string> names(graph.table_count);
  std::set<std::string> taken;
  for (const auto& [table, name] : model.table_names) taken.insert(names[table] = name);
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    if (users[table] == 1 || !names[table].empty()) continue;
    names[table] = fmt::format("table{}", table);
    while (taken.contains(names[table])) names[table] += '_';
  }
  return names;
}

proto::Model to_message(const Model& model, bool readable) {
  const Graph graph = model.graph();
  proto::Model message;
  const std::optional<mrf_pairwise> arrays = model.as_pairwise();
  const bool is_plain = !arrays && graph.factor_weights == nullptr && model.children().empty();
  message.set_format_version(is_plain ? kPlainFormatVersion : kModelFormatVersion);
  if (arrays) {
    set_pairwise(*message.mutable_pairwise(), *arrays, model);
    return message;
  }
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    proto::Variable& added = *message.add_variables();
    added.set_name(model.variable_name(variable));
    for (uint32_t state = 0; state < graph.cardinalities[variable]; ++state)
      added.add_states(model.state_name(variable, state));
  }
  for (size_t weight = 0; weight < model.parameters().weights.size(); ++weight) {
    proto::Weight& added = *message.add_weights();
    added.set_name(model.parameters().weight_names[weight]);
    added.set_value(model.parameters().weights[weight]);
  }
  const std::vector<std::string> names = shared_table_names(model);
  Omissions omissions;
  for (uint32_t factor = 0, tables_seen = 0; factor < graph.factor_count; ++factor) {
    proto::Factor& added = *message.add_factors();
    for (const uint32_t variable : graph.scope(factor)) added.add_scope(model.variable_name(variable));
    const uint32_t table = graph.factor_tables[factor];
    added.set_table(names[table]);
    if (graph.factor_weight(factor) != 1) added.set_weight(graph.factor_weight(factor));
    if (model.child(factor) != MRF_NO_CHILD) added.set_child(model.variable_name(model.child(factor)));
    if (table < tables_seen) continue;
    ++tables_seen;
    if (names[table].empty()) {
      set_table_from(added, model, factor, readable, omissions);
    } else {
      proto::Table& shared = *message.add_tables();
      shared.set_name(names[table]);
      set_table_from(shared, model, factor, readable, omissions);
    }
  }
  return message;
}

proto::Model::Counts counts_of(const Model& model) {
  proto::Model::Counts counts;
  counts.set_variables(model.graph().variable_count);
  counts.set_factors(model.graph().factor_count);
  counts.set_entries(model.graph().entry_total());
  return counts;
}

}  // namespace

Model model_from_json(std::string_view text, const std::string& source) {
  proto::Model message;
  JsonOffsets offsets;
  try {
    offsets = read_json(text, message);
  } catch (const Error& error) {
    fail(error.status(), "{}, {}", source, error.what());
  }
  return from_message(message, [&](const google::protobuf::Message& part) {
    const auto found =
        std::find_if(offsets.begin(), offsets.end(), [&](const auto& pair) { return pair.first == &part; });
    return fmt::format("{}, line {}", source, line_at(text, found->second));
  });
}

Model model_from_binary(std::string_view bytes, const std::string& source) {
  const auto refuse = [&] { fail(MRF_INVALID, "{}: it is cut off or damaged, or is not an mrfkit model", source); };
  proto::Model message;
  if (!matches_checksum(bytes) || !read_binary(bytes, message) || !message.has_counts()) refuse();
  Model model = from_message(message, [&](const google::protobuf::Message&) { return source; });
  if (write_binary(message.counts()) != write_binary(counts_of(model))) refuse();
  return model;
}

std::string model_to_json(const Model& model) { return write_json(to_message(model, true)); }

std::string model_to_binary(const Model& model) {
  proto::Model message = to_message(model, false);
  *message.mutable_counts() = counts_of(model);
  return with_checksum(write_binary(message));
}

}  // namespace mrf::runtime
