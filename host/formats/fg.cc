// A file has the number of factors and then, for each, the size of its scope, its variables' labels, their
// cardinalities, and a counted list of the entries that are not zero, each after its index. The first variable runs
// fastest, so the same table is ours over the reversed scope.
#include "host/formats/fg.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "core/log_space.h"
#include "core/shortest_exp.h"
#include "host/files/output.h"
#include "host/formats/model_checks.h"

namespace mrf::formats {
namespace {

class FgReader {
 public:
  explicit FgReader(const std::filesystem::path& path) : scanner_(path, Syntax::kNumbers) {}

  Model read() {
    for (uint64_t left = scanner_.count("the number of factors", MRF_MAX_FACTORS); left > 0; --left) {
      read_table(read_scope());
    }
    scanner_.expect_end("the last factor");
    return scanner_.located([&] { return assemble(); });
  }

 private:
  struct Variable {
    uint32_t cardinality = 0;
    uint32_t number = 0;  // Known only once all labels are.
  };
  using Variables = std::map<uint64_t, Variable>;
  using Entry = std::pair<uint32_t, double>;  // An index and a log-value.

  // Returns the size of its table.
  uint64_t read_scope() {
    const uint64_t length = scanner_.count("the size of a scope", MRF_MAX_SCOPE);
    for (uint64_t place = 0; place < length; ++place) {
      const auto variable = variables_.try_emplace(scanner_.count("a variable's label", UINT64_MAX)).first;
      if (std::find(scopes_.end() - place, scopes_.end(), variable) != scopes_.end()) {
        throw scanner_.error(fmt::format("the scope has variable {} twice", variable->first));
      }
      scopes_.push_back(variable);
    }
    uint64_t size = 1;
    for (const auto variable : std::span(scopes_).last(length)) {
      const uint32_t states = scanner_.count("a variable's number of states", MRF_MAX_STATES);
      const uint32_t before = std::exchange(variable->second.cardinality, states);
      if (states == 0) throw scanner_.error(fmt::format("variable {} has no states", variable->first));
      if (before != 0 && before != states) {
        throw scanner_.error(
            fmt::format("variable {} has {} states here and {} in an earlier factor", variable->first, states, before));
      }
      size = widen_table(scanner_, size, states);
    }
    lengths_.push_back(length);
    return size;
  }

  // The entries are read before the table is made, so a declared size alone takes no memory.
  void read_table(uint64_t size) {
    const uint64_t listed = scanner_.count("the number of entries", size);
    count_implied_entries(scanner_, size - listed, implied_entries_);
    entries_.clear();
    while (entries_.size() < listed) {
      const uint32_t index = scanner_.index("an entry's index", size);
      entries_.emplace_back(index, scanner_.log_value());
    }
    std::ranges::sort(entries_);
    if (const auto twice = std::ranges::adjacent_find(entries_, {}, &Entry::first); twice != entries_.end()) {
      throw scanner_.error(fmt::format("the factor that ends here lists entry {} twice", twice->first));
    }
    const size_t start = log_tables_.size();
    log_tables_.resize(start + size, core::kLogZero);
    for (const auto& [index, log_value] : entries_) log_tables_[start + index] = log_value;
  }

  Model assemble() {
    Model model;
    for (auto& [label, variable] : variables_) {
      variable.number = model.add_variable(std::to_string(label), variable.cardinality);
    }
    auto variable = scopes_.begin();
    std::span<const double> tables = log_tables_;
    std::vector<uint32_t> scope;
    for (const uint32_t length : lengths_) {
      scope.resize(length);
      std::generate(scope.rbegin(), scope.rend(), [&] { return (*variable++)->second.number; });
      const size_t size = model.graph().table_size(scope);
      model.add_factor(scope, tables.first(size), MRF_LOG_VALUES);
      tables = tables.subspan(size);
    }
    return model;
  }

  Scanner scanner_;
  Variables variables_;
  std::vector<Variables::iterator> scopes_;
  std::vector<uint32_t> lengths_;
  std::vector<double> log_tables_;
  std::vector<Entry> entries_;
  uint64_t implied_entries_ = 0;
};

bool names_are_labels(const Model& model) {
  const uint32_t count = model.graph().variable_count;
  for (uint32_t variable = 0; variable < count; ++variable) {
    const std::string_view name = model.variable_name(variable);
    uint64_t label = 0;
    std::from_chars(name.data(), name.data() + name.size(), label);
    if (name != std::to_string(label)) return false;
  }
  return true;
}

std::vector<uint32_t> variables_in_no_factor(const Graph& graph) {
  std::vector<bool> used(graph.variable_count);
  for (const uint32_t variable : Scope(graph.scopes, graph.scope_starts[graph.factor_count])) used[variable] = true;
  std::vector<uint32_t> unused;
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    if (!used[variable]) unused.push_back(variable);
  }
  return unused;
}

}  // namespace

Model read_fg(const std::filesystem::path& path) { return FgReader(path).read(); }

mrf_losses write_fg(const Model& model, const std::filesystem::path& path) {
  require_plain_values(model, path);
  const Graph graph = model.graph();
  const bool keeps_names = names_are_labels(model);
  const double* log_tables = model.log_tables().data();
  const auto count_zeros = [](std::span<const double> table) { return std::ranges::count(table, core::kLogZero); };
  uint64_t implied_entries = 0;
  files::OutputFile file(path);

  const auto write_factor = [&](Scope scope, std::span<const double> table, double weight) {
    std::vector<std::string> labels;
    std::vector<uint32_t> cardinalities;
    for (auto variable = scope.rbegin(); variable != scope.rend(); ++variable) {
      labels.push_back(keeps_names ? std::string(model.variable_name(*variable)) : std::to_string(*variable));
      cardinalities.push_back(graph.cardinalities[*variable]);
    }
    // Zeros are left out only as far as the reader allows.
    const bool sparse = (implied_entries += count_zeros(table)) <= kMaxImpliedEntries;
    file.write(fmt::format("\n{}\n{}\n{}\n{}\n", scope.size(), fmt::join(labels, " "), fmt::join(cardinalities, " "),
                           table.size() - (sparse ? count_zeros(table) : 0)));
    for (size_t entry = 0; entry < table.size(); ++entry) {
      if (sparse && table[entry] == core::kLogZero) continue;
      file.write(fmt::format("{} {}\n", entry, core::shortest_exp(weighted_log(weight, table[entry]))));
    }
  };

  // The format knows a variable only through a factor, so one that has none gets a table of ones.
  const std::vector<uint32_t> unused = variables_in_no_factor(graph);
  file.write(fmt::format("{}\n", graph.factor_count + unused.size()));
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    write_factor(graph.scope(factor), graph.table_of(factor, log_tables), graph.factor_weight(factor));
  }
  for (const uint32_t& variable : unused) {
    write_factor({&variable, 1}, std::vector<double>(graph.cardinalities[variable], 0.0), 1);
  }
  file.commit();
  return losses_by_numbering(model, keeps_names);
}

}  // namespace mrf::formats
