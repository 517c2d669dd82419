// From the names of a table's columns and the texts of its cells to variables and states, for a file and for a
// DataFrame alike. Every check of those names and texts belongs here.
//
//   TableStates table(header, rules, warnings);
//   for (TableStates::Column& column : table.columns()) row[column.variable] = table.state_of(column, cell);
//   Model model = table.make_variables(row_count, rows, warnings);  // If the rules have no model.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/formats/column_states.h"
#include "mrf/model.hpp"

namespace mrf::formats {

// How the states of a column are numbered, where no model gives them.
enum class StateOrder {
  kNatural,  // 1, 2, 10, a: see natural_order.
  kAsMet,
  kDeclared  // As met, and each text is a state, even one that would mark a missing cell.
};

struct TableRules {
  // Columns are matched to its variables by name. With none, each column makes a variable.
  std::optional<Model> model = {};
  std::vector<size_t> skipped_columns = {};
  std::vector<size_t> kept_columns = {};  // The caller has a use for these, so they need not be variables of the model.
  std::vector<uint32_t> hidden = {};      // Unobserved, whether or not they have a column.

  // What to do about any other variable that has no column. With no remedy that is no error, and it is unobserved.
  std::string remedy_for_no_column = {};
  std::string file = {};  // For messages. Empty for a table in memory.
};

// An error from the constructor or from `state_of` gives only the cause, since the caller knows the place.
class TableStates {
 public:
  struct Column {
    size_t position;  // In the header.
    std::string name;
    uint32_t variable;
    StateOrder order = StateOrder::kNatural;  // Set it before the first cell.
    ColumnStates states = {};
  };

  TableStates(const Names& header, TableRules rules, Names& warnings);

  // Those that give a variable its states.
  std::span<Column> columns() { return columns_; }
  std::span<const Column> columns() const { return columns_; }
  uint32_t variable_count() const { return rules_.model ? rules_.model->graph().variable_count : columns_.size(); }

  // MRF_UNOBSERVED for a missing cell. Each distinct text is looked at once, so a caller may give just those.
  int32_t state_of(Column& column, std::string_view cell) const {
    const auto known = column.states.find(cell);
    return known ? *known : meet(column, cell);
  }

  // With no model, `state_of` numbers the states as it meets them. This puts them in order, also in `rows`.
  Model make_variables(uint64_t row_count, std::span<int32_t> rows, Names& warnings) const;

 private:
  void match_columns(const Names& header, std::vector<bool> taken, Names& warnings);
  int32_t meet(Column& column, std::string_view cell) const;
  int32_t model_state(const Column& column, const std::string& cell) const;
  int32_t new_state(const Column& column, std::string_view cell) const;
  void look_for_mistakes(uint64_t row_count, Names& warnings) const;
  bool header_looks_like_data() const;
  std::string remedy_for_missing() const;
  std::string of_file() const { return rules_.file.empty() ? "" : " of " + rules_.file; }

  TableRules rules_;
  std::vector<Column> columns_;
};

}  // namespace mrf::formats
