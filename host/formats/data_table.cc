// From the records of a CSV file to distinct rows of states.
#include "mrf/data_table.hpp"

#include <fmt/format.h>

#include "core/training/distinct_rows.h"
#include "host/files/text.h"
#include "host/formats/column_states.h"
#include "host/records/record_reader.h"
#include "host/records/spelling.h"

namespace mrf::formats {
namespace {

class DataTableReader {
 public:
  DataTableReader(const std::filesystem::path& path, const DataTableOptions& options)
      : options_(options), records_(path) {}

  DataTable read() && {
    records_.respell_header(wanted_columns());
    choose_columns();
    read_records();
    if (const auto doubt = records_.doubt_about_numbers()) table_.warnings.push_back(*doubt);
    if (table_.file_rows == 0) throw Error(MRF_INVALID, records_.name() + ": there are no rows below the header");
    if (options_.model) {
      table_.model = *options_.model;
    } else {
      make_variables();
      warn_unless_header();
    }
    table_.rows.source = records_.name();
    return std::move(table_);
  }

 private:
  // A column that gives a variable its states.
  struct Source {
    size_t column;
    uint32_t variable;
    ColumnStates states = {};
  };

  Names wanted_columns() const {
    Names names = options_.ignored;
    names.push_back(options_.weight_column);
    const uint32_t variables = options_.model ? options_.model->graph().variable_count : 0;
    for (uint32_t variable = 0; variable < variables; ++variable) {
      names.emplace_back(options_.model->variable_name(variable));
    }
    return names;
  }

  void choose_columns() {
    const std::vector<std::string>& header = records_.header();
    std::vector<bool> taken(header.size());
    for (const std::string& name : options_.ignored) taken[records_.column(name)] = true;
    if (!options_.weight_column.empty()) taken[weight_column_.emplace(records_.column(options_.weight_column))] = true;
    if (options_.model) return match_columns(*options_.model, taken);

    if (!options_.hidden.empty())
      throw Error(MRF_INVALID, "a hidden variable needs a model that gives its states and factors");
    for (size_t column = 0; column < header.size(); ++column) {
      if (taken[column] || header[column].empty()) continue;
      if (!files::is_text(header[column])) throw records_.error(files::kNotText);
      sources_.push_back({column, width_++});
    }
    if (header[0].empty())
      table_.warnings.push_back(fmt::format("The first column of {} has no name, and is left out.", records_.name()));
    if (sources_.empty()) throw records_.error("no column is left to be a variable");
  }

  void match_columns(const Model& model, std::vector<bool> taken) {
    const std::vector<std::string>& header = records_.header();
    std::unordered_map<std::string_view, size_t> columns;
    for (size_t column = 0; column < header.size(); ++column) columns.emplace(header[column], column);
    width_ = model.graph().variable_count;
    std::vector<bool> hidden(width_);
    for (const uint32_t variable : model.variables(options_.hidden)) hidden[variable] = true;
    for (uint32_t variable = 0; variable < width_; ++variable) {
      const auto found = columns.find(model.variable_name(variable));
      if (found == columns.end() && !hidden[variable]) {
        throw records_.error(
            fmt::format("there is no column for the variable \"{}\"; if it is never observed, name it as hidden",
                        model.variable_name(variable)));
      }
      if (found == columns.end()) continue;
      if (!hidden[variable] && !taken[found->second]) sources_.push_back({found->second, variable});
      taken[found->second] = true;
    }
    const auto spare = std::count(taken.begin(), taken.end(), false);
    if (spare == 0) return;
    table_.warnings.push_back(
        fmt::format("The model has no variable for the column \"{}\" of {}{}, which is left out.",
                    files::excerpt(header[std::find(taken.begin(), taken.end(), false) - taken.begin()]),
                    records_.name(), spare > 1 ? fmt::format(" (nor for {} more)", spare - 1) : ""));
  }

  void read_records() {
    core::DistinctRows distinct;
    Assignment row(width_, MRF_UNOBSERVED);
    for (; const auto record = records_.next(); ++table_.file_rows) {
      for (Source& source : sources_) {
        const std::string_view cell = (*record)[source.column];
        const auto known = source.states.find(cell);
        row[source.variable] = known ? *known : meet(source, cell);
      }
      const size_t merged = distinct.add(row, row_weight());
      if (merged == table_.rows.lines.size()) table_.rows.lines.push_back(records_.line_number());
      if (options_.keeps_order) table_.merged_into.push_back(merged);
    }
    table_.rows.states = std::move(distinct.states);
    table_.rows.weights = std::move(distinct.weights);
  }

  double row_weight() {
    const double weight = weight_column_ ? records_.number(*weight_column_) : 1;
    if (weight < 0) throw records_.error(*weight_column_, "a weight must not be negative");
    return weight;
  }

  // The state for a value that is new to its column.
  int32_t meet(Source& source, std::string_view cell) const {
    if (!files::is_text(cell)) throw records_.error(source.column, files::kNotText);
    const int32_t state = options_.model ? model_state(source, std::string(cell)) : new_state(source, cell);
    source.states.add(cell, state);
    return state;
  }

  int32_t model_state(const Source& source, const std::string& cell) const {
    const Model& model = *options_.model;
    uint32_t state = 0;
    if (mrf_model_find_state(model.get(), source.variable, cell.c_str(), &state) == MRF_OK)
      return static_cast<int32_t>(state);
    if (records::is_missing(cell)) return MRF_UNOBSERVED;
    const std::string unknown = mrf_last_error();
    for (; state < model.graph().cardinalities[source.variable]; ++state) {
      const auto pair = records::lookalikes(Names{std::string(model.state_name(source.variable, state)), cell});
      if (pair)
        throw records_.error(source.column,
                             fmt::format("{}; between them, the model and the data have {}", unknown, *pair));
    }
    throw records_.error(source.column, unknown);
  }

  int32_t new_state(const Source& source, std::string_view cell) const {
    if (records::is_missing(cell)) return MRF_UNOBSERVED;
    if (source.states.names().size() < MRF_MAX_COLUMN_STATES) return static_cast<int32_t>(source.states.names().size());
    throw records_.error(source.column,
                         fmt::format("it has over {} different values, like an id or a measurement; ignore "
                                     "the column, or put its values in bins",
                                     int{MRF_MAX_COLUMN_STATES}),
                         MRF_TOO_LARGE);
  }

  // States were numbered as they were met. In order, they do not depend on the order of the rows.
  void make_variables() {
    std::vector<std::vector<int32_t>> ranks;
    for (const Source& source : sources_) {
      const std::string& column = records_.header()[source.column];
      const Names& names = source.states.names();
      if (names.empty()) {
        throw Error(MRF_INVALID,
                    fmt::format("{}, column \"{}\": every cell is missing, so its states are unknown; ignore the "
                                "column, or give a model that has them",
                                records_.name(), column));
      }
      if (const auto doubt = doubt_about_column(column, names, table_.file_rows)) table_.warnings.push_back(*doubt);
      Names states;
      ranks.emplace_back(names.size());
      for (const int32_t position : natural_order(names)) {
        ranks.back()[position] = static_cast<int32_t>(states.size());
        states.emplace_back(names[position]);
      }
      table_.model.add_variable(column, states);
    }
    for (auto cell = table_.rows.states.begin(); cell != table_.rows.states.end();) {
      for (const std::vector<int32_t>& rank : ranks) {
        if (*cell >= 0) *cell = rank[*cell];
        ++cell;
      }
    }
  }

  // Variables without names are numbered, and so are their states; that is no sign of a missing header.
  void warn_unless_header() {
    const auto name_of = [&](const Source& source) -> const std::string& { return records_.header()[source.column]; };
    const auto is_a_value = [&](const Source& source) { return source.states.find(name_of(source)).has_value(); };
    const auto is_its_number = [&](const Source& source) { return name_of(source) == std::to_string(source.column); };
    if (!std::ranges::all_of(sources_, is_a_value) || std::ranges::all_of(sources_, is_its_number)) return;
    table_.warnings.push_back(
        fmt::format("The first row of {} is taken for the columns' names, but looks like data. Is the header missing?",
                    records_.name()));
  }

  const DataTableOptions& options_;
  records::RecordReader records_;
  std::optional<size_t> weight_column_;
  std::vector<Source> sources_;
  uint32_t width_ = 0;
  DataTable table_;
};

// Owns what the struct points to.
struct OwnedDataTable : mrf_data_table {
  explicit OwnedDataTable(DataTable read)
      : mrf_data_table(sized<mrf_data_table>()),
        table(std::move(read)),
        c_rows(detail::c_rows(table.rows, table.model)) {
    for (const std::string& sentence : table.warnings) sentences.push_back(sentence.c_str());
    model = table.model.get();
    rows = &c_rows;
    file_rows = table.file_rows;
    merged_into = table.merged_into.data();
    warnings = sentences.data();
    warning_count = sentences.size();
  }

  DataTable table;
  mrf_rows c_rows;
  std::vector<const char*> sentences;
};

Names given_names(const char* const* names, uint32_t count) {
  if (count > 0 && (names == nullptr || std::count(names, names + count, nullptr) > 0))
    throw Error(MRF_INVALID, "a name is NULL");
  return {names, names + count};
}

}  // namespace

MRF_API mrf_status mrf_formats_read_data_table(const char* path, const mrf_data_table_options* options,
                                               mrf_data_table** table) {
  return guard([&] {
    if (path == nullptr || table == nullptr) throw Error(MRF_INVALID, "`path` or `table` is NULL");
    const auto given = c_options(options, "mrf_data_table_options");
    const DataTableOptions ours = {
        .model = given.model != nullptr ? std::optional(Model::copy_of(given.model)) : std::nullopt,
        .weight_column = given.weight_column != nullptr ? given.weight_column : "",
        .ignored = given_names(given.ignored, given.ignored_count),
        .hidden = given_names(given.hidden, given.hidden_count),
        .keeps_order = given.keeps_order != 0};
    *table = new OwnedDataTable(DataTableReader(path, ours).read());
  });
}

MRF_API void mrf_data_table_free(mrf_data_table* table) { delete static_cast<OwnedDataTable*>(table); }

}  // namespace mrf::formats
