#include "host/formats/row_reader.h"

#include <algorithm>

#include "host/formats/alignment.h"

namespace mrf::formats {
namespace {

const std::filesystem::path& of_records(const std::filesystem::path& path) {
  if (!is_alignment(path)) return path;
  throw Error(MRF_INVALID,
              path.string() + " is an alignment, which only fitting and scoring read; this needs a CSV or TSV file");
}

Names wanted_columns(const DataTableOptions& options, const ColumnUse& use) {
  Names names = options.ignored;
  names.insert(names.end(), use.kept.begin(), use.kept.end());
  names.push_back(options.weight_column);
  const uint32_t variables = options.model ? options.model->graph().variable_count : 0;
  for (uint32_t variable = 0; variable < variables; ++variable) {
    names.emplace_back(options.model->variable_name(variable));
  }
  return names;
}

}  // namespace

RowReader::RowReader(const std::filesystem::path& path, const DataTableOptions& options, const ColumnUse& use)
    : records_(of_records(path), true, options.dialect),
      warnings_(records_.doubts()),
      table_(read_header(options, use)) {
  if (!options.model && table_.columns().empty()) throw records_.error("no column is left to be a variable");
}

TableStates RowReader::read_header(const DataTableOptions& options, const ColumnUse& use) {
  records_.respell_header(wanted_columns(options, use));
  TableRules rules = rules_for(options, use);
  try {
    return {records_.header(), std::move(rules), warnings_};
  } catch (const Error& error) {
    throw records_.error(error.what() + records_.first_doubt(), error.status());
  }
}

TableRules RowReader::rules_for(const DataTableOptions& options, const ColumnUse& use) {
  TableRules rules = {.model = options.model, .file = records_.name()};
  if (use.needs_every_column) rules.remedy_for_no_column = "if it is never observed, name it as hidden";
  for (const std::string& name : use.kept) rules.kept_columns.push_back(records_.column(name));
  for (const std::string& name : options.ignored) rules.skipped_columns.push_back(records_.column(name));
  if (!options.weight_column.empty()) {
    rules.skipped_columns.push_back(weight_column_.emplace(records_.column(options.weight_column)));
  }
  if (options.model) {
    rules.hidden = options.model->variables(options.hidden);
  } else if (!options.hidden.empty()) {
    throw Error(MRF_INVALID, "a hidden variable needs a model that gives its states and factors");
  } else if (records_.header()[0].empty()) {
    rules.skipped_columns.push_back(0);
    warnings_.push_back("The first column of " + records_.name() + " has no name, and is left out.");
  }
  return rules;
}

std::optional<records::Record> RowReader::next(std::span<int32_t> row) {
  const auto record = records_.next();
  if (!record) return record;
  if (table_.columns().size() < row.size()) std::ranges::fill(row, MRF_UNOBSERVED);
  for (TableStates::Column& column : table_.columns()) {
    try {
      row[column.variable] = table_.state_of(column, (*record)[column.position]);
    } catch (const Error& error) {
      throw records_.error(column.position, error.what() + records_.first_doubt(), error.status());
    }
  }
  return record;
}

double RowReader::weight() {
  const double given = weight_column_ ? records_.number(*weight_column_) : 1;
  if (given < 0) throw records_.error(*weight_column_, "a weight must not be negative");
  return given;
}

}  // namespace mrf::formats
