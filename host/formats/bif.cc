// A file is a list of blocks, in each of which `property ...;` is ignored:
//
//   network NAME { }
//   variable NAME { type discrete [ 2 ] { yes, no }; }
//   probability ( CHILD | PARENT, PARENT ) { (STATE, STATE) 0.1, 0.9; default 0.5, 0.5; }
//   probability ( CHILD | PARENT ) { table 0.1, 0.3, 0.9, 0.7; }
//
// Lines of other text between the blocks are ignored too. Commas and the bar are optional. In a `table` the child runs
// slowest, and the last parent fastest.
#include "host/formats/bif.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "host/formats/bayesian_network.h"
#include "host/formats/model_checks.h"

namespace mrf::formats {
namespace {

class BifReader {
 public:
  explicit BifReader(const std::filesystem::path& path) : scanner_(path, Syntax::kBlocks) {}

  Model read() {
    do {
      if (scanner_.accept("network")) {
        skip_network();
      } else if (scanner_.skip_free_text("{}(\"/", 3)) {  // A sentence may begin with a keyword.
        continue;
      } else if (scanner_.accept("variable")) {
        read_variable();
      } else if (scanner_.accept("probability")) {
        read_probability();
      } else if (!scanner_.skip_free_text("{}", 1)) {
        throw scanner_.unexpected("network, variable or probability");
      }
    } while (!scanner_.at_end());
    require_complete();
    make_last_variables_children(model_, scanner_.name());
    return std::move(model_);
  }

 private:
  // A conditional table as its block lists it. It is made dense only when that is known to cover every row.
  struct Conditional {
    std::vector<uint32_t> parents;
    uint32_t child = 0;
    size_t states = 0;
    size_t row_count = 0;
    std::vector<size_t> rows;
    std::vector<double> log_values;  // For each of `rows` in turn.
    std::vector<double> default_row;
  };

  // Passes over properties, and says whether the block goes on.
  bool in_block() {
    while (scanner_.accept("property")) scanner_.skip_past(';');
    if (!scanner_.accept("}")) return true;
    scanner_.accept(";");
    return false;
  }

  void skip_network() {
    scanner_.skip_past('{');
    if (in_block()) throw scanner_.unexpected("property or \"}\"");
  }

  // Where there are commas, or only one name is expected, a name may have several words.
  Names read_states(std::string_view closer, size_t expected) {
    Names words;
    Names phrases;
    for (bool joins = false; !scanner_.accept(closer); joins = !scanner_.accept(",")) {
      const std::string& word = words.emplace_back(scanner_.word_with_intervals("the name of a state"));
      if (joins) {
        phrases.back() += ' ' + word;
      } else {
        phrases.push_back(word);
      }
      if (words.size() > MRF_MAX_STATES) throw scanner_.unexpected(closer);
    }
    if (words.size() == expected) return words;
    if (phrases.size() == expected) return phrases;
    throw scanner_.error(fmt::format("expected {} state names, but found {}", expected, words.size()));
  }

  void read_variable() {
    const std::string name(scanner_.word("the name of a variable"));
    scanner_.expect("{");
    if (!in_block()) throw scanner_.error(fmt::format("variable \"{}\" has no type", name));
    for (const char* keyword : {"type", "discrete", "["}) scanner_.expect(keyword);
    const size_t count = scanner_.count("the number of states", MRF_MAX_STATES);
    for (const char* keyword : {"]", "{"}) scanner_.expect(keyword);
    const Names states = read_states("}", count);
    scanner_.located([&] { model_.add_variable(name, states); });
    has_table_.push_back(false);
    scanner_.accept(";");
    if (in_block()) throw scanner_.unexpected("property or \"}\"");
  }

  uint32_t read_known_variable() {
    const std::string name(scanner_.word("the name of a variable"));
    return scanner_.located([&] { return model_.variable(name); });
  }

  Conditional read_family() {
    const Graph graph = model_.graph();
    Conditional table;
    scanner_.expect("(");
    table.child = read_known_variable();
    if (has_table_[table.child]) {
      throw scanner_.error(fmt::format("\"{}\" has a probability block already", model_.variable_name(table.child)));
    }
    size_t size = table.states = graph.cardinalities[table.child];
    while (!scanner_.accept(")")) {
      if (scanner_.accept("|") || scanner_.accept(",")) continue;
      const uint32_t parent = table.parents.emplace_back(read_known_variable());
      size = widen_table(scanner_, size, graph.cardinalities[parent]);
      if (parent != table.child) continue;
      throw scanner_.error(
          fmt::format("a Bayesian network cannot have the directed cycle {0} -> {0}", model_.variable_name(parent)));
    }
    table.row_count = size / table.states;
    return table;
  }

  void read_values(size_t count, std::vector<double>& log_values) {
    size_t found = 0;
    for (; found < count && scanner_.peek() != ";"; ++found) {
      log_values.push_back(scanner_.log_value());
      scanner_.accept(",");
    }
    if (found < count) throw scanner_.error(fmt::format("expected {} values, but found {}", count, found));
    if (!scanner_.accept(";")) throw scanner_.unexpected(fmt::format("\";\" after {} values", count));
  }

  void read_labelled_row(Conditional& table) {
    const Names states = read_states(")", table.parents.size());
    const Graph graph = model_.graph();
    size_t row = 0;
    for (size_t place = 0; place < states.size(); ++place) {
      const uint32_t parent = table.parents[place];
      row = row * graph.cardinalities[parent] + scanner_.located([&] { return model_.state(parent, states[place]); });
    }
    table.rows.push_back(row);
    read_values(table.states, table.log_values);
  }

  void read_all_rows(Conditional& table) {
    std::vector<double> by_child;
    read_values(table.states * table.row_count, by_child);
    for (size_t row = 0; row < table.row_count; ++row) {
      table.rows.push_back(row);
      for (size_t state = 0; state < table.states; ++state) {
        table.log_values.push_back(by_child[state * table.row_count + row]);
      }
    }
  }

  void read_probability() {
    Conditional table = read_family();
    scanner_.expect("{");
    while (in_block()) {
      if (scanner_.accept("(")) {
        read_labelled_row(table);
      } else if (scanner_.accept("table")) {
        read_all_rows(table);
      } else if (table.default_row.empty() && scanner_.accept("default")) {
        read_values(table.states, table.default_row);
      } else {
        throw scanner_.unexpected("a row of the table or \"}\"");
      }
    }
    require_each_row_once(table);
    add_factor(table);
  }

  Error row_error(const Conditional& table, size_t row, const char* fault) const {
    return scanner_.error(fmt::format("the table of \"{}\" {} the row ({})", model_.variable_name(table.child), fault,
                                      fmt::join(states_of_row(model_, table.parents, row), ", ")));
  }

  void require_each_row_once(const Conditional& table) {
    std::vector<size_t> rows = table.rows;
    std::sort(rows.begin(), rows.end());
    if (const auto twice = std::adjacent_find(rows.begin(), rows.end()); twice != rows.end()) {
      throw row_error(table, *twice, "repeats");
    }
    if (rows.size() < table.row_count && table.default_row.empty()) {
      size_t absent = 0;
      while (absent < rows.size() && rows[absent] == absent) ++absent;
      throw row_error(table, absent, "lacks");
    }
    count_implied_entries(scanner_, (table.row_count - rows.size()) * table.states, implied_entries_);
  }

  void add_factor(const Conditional& table) {
    std::vector<double> dense(table.row_count * table.states);
    for (size_t row = 0; row < table.row_count; ++row) {
      std::copy(table.default_row.begin(), table.default_row.end(), &dense[row * table.states]);
    }
    for (size_t listed = 0; listed < table.rows.size(); ++listed) {
      std::copy_n(&table.log_values[listed * table.states], table.states, &dense[table.rows[listed] * table.states]);
    }
    std::vector<uint32_t> scope = table.parents;
    scope.push_back(table.child);
    scanner_.located([&] { model_.add_factor(scope, dense, MRF_LOG_VALUES); });
    has_table_[table.child] = true;
  }

  void require_complete() const {
    if (has_table_.empty()) throw scanner_.error("the network has no variables; is the file cut off?");
    const size_t bare = std::find(has_table_.begin(), has_table_.end(), false) - has_table_.begin();
    if (bare == has_table_.size()) return;
    throw scanner_.error(
        fmt::format("\"{}\" has no probability block; is the file cut off?", model_.variable_name(bare)));
  }

  Scanner scanner_;
  Model model_;
  std::vector<bool> has_table_;
  uint64_t implied_entries_ = 0;
};

}  // namespace

Model read_bif(const std::filesystem::path& path) { return BifReader(path).read(); }

}  // namespace mrf::formats
