// A model file has its kind, the cardinalities, all scopes and then all tables, each list after its length. The last
// variable of a scope runs fastest, as ours does; in a Bayesian network that variable is the child.
#include <fmt/ranges.h>

#include "core/shortest_exp.h"
#include "host/files/output.h"
#include "host/formats/bayesian_network.h"
#include "host/formats/model_checks.h"
#include "host/formats/uai.h"

namespace mrf::formats {
namespace {

// Nothing is reserved by a declared size, so memory grows only with what the file really holds.
struct UaiScopes {
  std::vector<uint32_t> variables;
  std::vector<uint16_t> lengths;
  std::vector<uint32_t> table_sizes;
};

void read_uai_variables(Scanner& scanner, Model& model) {
  for (uint64_t left = scanner.count("the number of variables", MRF_MAX_VARIABLES); left > 0; --left) {
    const uint32_t states = scanner.count("a variable's number of states", MRF_MAX_STATES);
    scanner.located([&] { model.add_variable(states); });
  }
}

UaiScopes read_uai_scopes(Scanner& scanner, const Graph& graph) {
  UaiScopes scopes;
  for (uint64_t left = scanner.count("the number of factors", MRF_MAX_FACTORS); left > 0; --left) {
    const uint64_t length = scanner.count("the size of a scope", MRF_MAX_SCOPE);
    uint64_t size = 1;
    for (uint64_t place = 0; place < length; ++place) {
      const uint32_t variable = scanner.index("a scope's variable", graph.variable_count);
      if (std::find(scopes.variables.end() - place, scopes.variables.end(), variable) != scopes.variables.end()) {
        throw scanner.error(fmt::format("the scope has variable {} twice", variable));
      }
      scopes.variables.push_back(variable);
      size = widen_table(scanner, size, graph.cardinalities[variable]);
    }
    scopes.lengths.push_back(length);
    scopes.table_sizes.push_back(size);
  }
  return scopes;
}

void read_uai_tables(Scanner& scanner, const UaiScopes& scopes, Model& model) {
  std::vector<double> table;
  const uint32_t* variables = scopes.variables.data();
  for (size_t factor = 0; factor < scopes.lengths.size(); variables += scopes.lengths[factor++]) {
    const Scope scope(variables, scopes.lengths[factor]);
    const uint64_t size = scanner.count("the size of a table", MRF_MAX_TABLE_SIZE);
    if (size != scopes.table_sizes[factor]) {
      throw scanner.error(fmt::format("table {} declares {} entries, but its scope ({}) needs {}", factor, size,
                                      fmt::join(scope, ", "), scopes.table_sizes[factor]));
    }
    table.clear();
    while (table.size() < size) table.push_back(scanner.log_value());
    scanner.located([&] {
      check(mrf_model_add_factor(model.get(), scope.data(), scope.size(), table.data(), size, MRF_LOG_VALUES));
    });
  }
}

// A file may call itself BAYES and yet give a variable two tables. It is then read as a Markov network.
bool has_distinct_last_variables(const Graph& graph) {
  std::vector<bool> is_last(graph.variable_count);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (graph.scope(factor).empty()) continue;
    if (is_last[graph.scope(factor).back()]) return false;
    is_last[graph.scope(factor).back()] = true;
  }
  return true;
}

bool can_be_written_as_bayes(const Model& model) {
  const Graph graph = model.graph();
  bool can = model.is_bayesian();
  for (uint32_t factor = 0; can && factor < graph.factor_count; ++factor) {
    can = std::cmp_equal(model.child(factor), graph.scope(factor).back());
  }
  return can;
}

}  // namespace

Model read_uai(const std::filesystem::path& path) {
  Scanner scanner(path, Syntax::kNumbers);
  const bool directed = scanner.accept("BAYES");
  if (!directed && !scanner.accept("MARKOV")) throw scanner.unexpected("MARKOV or BAYES");
  Model model;
  read_uai_variables(scanner, model);
  read_uai_tables(scanner, read_uai_scopes(scanner, model.graph()), model);
  scanner.expect_end("the last table");
  if (directed && has_distinct_last_variables(model.graph())) make_last_variables_children(model, scanner.name());
  return model;
}

mrf_losses write_uai(const Model& model, const std::filesystem::path& path) {
  require_plain_values(model, path);
  const Graph graph = model.graph();
  files::OutputFile file(path);
  const bool directed = can_be_written_as_bayes(model);
  file.write(fmt::format("{}\n{}\n{}\n{}\n", directed ? "BAYES" : "MARKOV", graph.variable_count,
                         fmt::join(std::span(graph.cardinalities, graph.variable_count), " "), graph.factor_count));
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    file.write(fmt::format("{}{}{}\n", scope.size(), scope.empty() ? "" : " ", fmt::join(scope, " ")));
  }
  const double* log_tables = model.log_tables().data();
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    const auto table = graph.table_of(factor, log_tables);
    const size_t row = scope.empty() ? 1 : graph.cardinalities[scope.back()];
    file.write(fmt::format("\n{}\n", table.size()));
    for (size_t entry = 0; entry < table.size(); ++entry) {
      file.write(fmt::to_string(core::shortest_exp(weighted_log(graph.factor_weight(factor), table[entry]))));
      file.write((entry + 1) % row == 0 ? "\n" : " ");
    }
  }
  file.commit();
  return losses_by_numbering(model, false) & ~(directed ? mrf_losses{MRF_LOST_DIRECTIONS} : 0);
}

}  // namespace mrf::formats
