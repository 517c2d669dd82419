#include "host/formats/table_states.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "host/files/text.h"
#include "host/records/record_reader.h"
#include "host/records/spelling.h"
#include "mrf/data_table.h"

namespace mrf::formats {
namespace {

void require_distinct_columns(const Names& header) {
  std::unordered_set<std::string_view> seen;
  for (const std::string& name : header) {
    if (!seen.insert(name).second) throw Error(MRF_INVALID, fmt::format("two columns are named \"{}\"", name));
  }
}

// Positions among the column's names.
std::vector<int32_t> order_of_states(const TableStates::Column& column) {
  if (column.order == StateOrder::kNatural) return natural_order(column.states.names());
  std::vector<int32_t> order(column.states.names().size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace

TableStates::TableStates(const Names& header, TableRules rules, Names& warnings) : rules_(std::move(rules)) {
  require_distinct_columns(header);
  std::vector<bool> taken(header.size());
  for (const size_t position : rules_.skipped_columns) taken[position] = true;
  if (rules_.model) {
    match_columns(header, std::move(taken), warnings);
    return;
  }
  for (size_t position = 0; position < header.size(); ++position) {
    if (taken[position]) continue;
    if (!files::is_text(header[position])) throw Error(MRF_INVALID, files::kNotText);
    columns_.push_back({position, header[position], static_cast<uint32_t>(columns_.size())});
  }
}

void TableStates::match_columns(const Names& header, std::vector<bool> taken, Names& warnings) {
  std::unordered_map<std::string_view, size_t> positions;
  for (size_t position = 0; position < header.size(); ++position) positions.emplace(header[position], position);
  std::vector<bool> hidden(variable_count());
  for (const uint32_t variable : rules_.hidden) hidden[variable] = true;

  for (uint32_t variable = 0; variable < hidden.size(); ++variable) {
    const std::string_view name = rules_.model->variable_name(variable);
    if (const auto found = positions.find(name); found != positions.end()) {
      const size_t position = found->second;
      if (!hidden[variable] && !taken[position]) columns_.push_back({position, header[position], variable});
      taken[position] = true;
    } else if (!hidden[variable] && !rules_.remedy_for_no_column.empty()) {
      throw Error(MRF_INVALID,
                  fmt::format("there is no column for the variable \"{}\"; {}", name, rules_.remedy_for_no_column));
    }
  }

  for (const size_t position : rules_.kept_columns) taken[position] = true;
  const auto spare = std::count(taken.begin(), taken.end(), false);
  if (spare == 0) return;
  const std::string& first = header[std::find(taken.begin(), taken.end(), false) - taken.begin()];
  warnings.push_back(fmt::format("The model has no variable for the column \"{}\"{}{}, which is left out.",
                                 rules_.file.empty() ? first : files::excerpt(first), of_file(),
                                 spare > 1 ? fmt::format(" (nor for {} more)", spare - 1) : ""));
}

// The state for a text that is new to its column.
int32_t TableStates::meet(Column& column, std::string_view cell) const {
  if (!files::is_text(cell)) throw Error(MRF_INVALID, files::kNotText);
  const int32_t state = rules_.model ? model_state(column, std::string(cell)) : new_state(column, cell);
  column.states.add(cell, state);
  return state;
}

int32_t TableStates::model_state(const Column& column, const std::string& cell) const {
  const Model& model = *rules_.model;
  uint32_t state = 0;
  if (mrf_model_find_state(model.get(), column.variable, cell.c_str(), &state) == MRF_OK) {
    return static_cast<int32_t>(state);
  }
  if (records::is_missing(cell)) return MRF_UNOBSERVED;
  std::string unknown = mrf_last_error();
  Names names;
  for (; state < model.graph().cardinalities[column.variable]; ++state) {
    names.emplace_back(model.state_name(column.variable, state));
  }
  if (const auto same = records::find_same_value(names, cell)) return static_cast<int32_t>(*same);
  for (const std::string& name : names) {
    if (const auto pair = records::lookalikes(Names{name, cell})) {
      throw Error(MRF_INVALID, fmt::format("{}; between them, the model and the data have {}", unknown, *pair));
    }
  }
  if (looks_missing(cell, names)) unknown += "; if it marks a missing cell, " + remedy_for_missing();
  throw Error(MRF_INVALID, unknown);
}

std::string TableStates::remedy_for_missing() const {
  return rules_.file.empty() ? "replace it with None" : kMissingFlag;
}

int32_t TableStates::new_state(const Column& column, std::string_view cell) const {
  if (column.order != StateOrder::kDeclared && records::is_missing(cell)) return MRF_UNOBSERVED;
  const size_t count = column.states.names().size();
  if (count < MRF_MAX_COLUMN_STATES || column.order == StateOrder::kDeclared) return static_cast<int32_t>(count);
  throw Error(MRF_TOO_LARGE, fmt::format("it has over {} different values, like an id or a measurement; ignore the "
                                         "column, or put its values in bins",
                                         int{MRF_MAX_COLUMN_STATES}));
}

Model TableStates::make_variables(uint64_t row_count, std::span<int32_t> rows, Names& warnings) const {
  look_for_mistakes(row_count, warnings);
  Model model;
  std::vector<std::vector<int32_t>> ranks;
  for (const Column& column : columns_) {
    const Names& names = column.states.names();
    Names states;
    ranks.emplace_back(names.size());
    for (const int32_t position : order_of_states(column)) {
      ranks.back()[position] = static_cast<int32_t>(states.size());
      states.push_back(names[position]);
    }
    model.add_variable(column.name, states);
  }
  for (auto cell = rows.begin(); cell != rows.end();) {
    for (const std::vector<int32_t>& rank : ranks) {
      if (*cell >= 0) *cell = rank[*cell];
      ++cell;
    }
  }
  return model;
}

void TableStates::look_for_mistakes(uint64_t row_count, Names& warnings) const {
  for (const Column& column : columns_) {
    const Names& names = column.states.names();
    if (names.empty()) {
      throw Error(MRF_INVALID, fmt::format("{}column \"{}\": every cell is missing, so its states are unknown; ignore "
                                           "the column, or give a model that has them",
                                           rules_.file.empty() ? "" : rules_.file + ", ", column.name));
    }
    const uint64_t rows = column.order == StateOrder::kDeclared ? UINT64_MAX : row_count;  // They need not all be seen.
    if (const auto doubt = doubt_about_column(column.name, names, rows, remedy_for_missing()))
      warnings.push_back(*doubt);
  }
  if (!header_looks_like_data()) return;
  warnings.push_back(fmt::format(
      "The first row{} is taken for the columns' names, but looks like data. Is the header missing, or there twice?",
      of_file()));
}

// Variables without names are numbered, and so are their states; that is no sign of a missing header.
bool TableStates::header_looks_like_data() const {
  const auto is_a_value = [](const Column& column) { return column.states.find(column.name).has_value(); };
  const auto is_its_number = [](const Column& column) { return column.name == std::to_string(column.position); };
  return std::ranges::all_of(columns_, is_a_value) && !std::ranges::all_of(columns_, is_its_number);
}

}  // namespace mrf::formats
