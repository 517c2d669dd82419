// From the records of a CSV file to distinct rows of states.
#include "mrf/data_table.hpp"

#include <algorithm>

#include "host/formats/alignment.h"
#include "host/formats/c_arguments.h"
#include "host/formats/merging_table.h"
#include "host/formats/row_reader.h"

namespace mrf::formats {
namespace {

DataTable read_distinct_rows(const std::filesystem::path& path, const DataTableOptions& options) {
  RowReader reader(path, options);
  const records::RecordReader& records = reader.records();
  MergingTable merging(records.name(), options.keeps_order);
  for (Assignment row(reader.variable_count()); reader.next(row);)
    merging.add(row, reader.weight(), records.line_number());
  DataTable table = std::move(merging).finish();
  table.warnings = reader.warnings();

  if (const auto doubt = records.doubt_about_numbers()) table.warnings.push_back(*doubt);
  if (table.file_rows == 0) throw Error(MRF_INVALID, records.name() + ": there are no rows below the header");
  table.model = options.model ? *options.model
                              : reader.table().make_variables(table.file_rows, table.rows.states, table.warnings);
  return table;
}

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
    for (const std::string& name : table.row_names) names.push_back(name.c_str());
    row_names = names.empty() ? nullptr : names.data();
  }

  DataTable table;
  mrf_rows c_rows;
  std::vector<const char*> sentences;
  std::vector<const char*> names;
};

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
        .keeps_order = given.keeps_order != 0,
        .dialect = given_dialect(given.dialect)};
    *table = new OwnedDataTable((is_alignment(path) ? read_alignment : read_distinct_rows)(path, ours));
  });
}

MRF_API void mrf_data_table_free(mrf_data_table* table) { delete static_cast<OwnedDataTable*>(table); }

}  // namespace mrf::formats
