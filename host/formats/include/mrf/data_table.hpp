// A table of data in a file. data_table.h has the details of each field.
//
//   mrf::DataTable data = mrf::read_data_table("votes.csv");
//   mrf::Fitted fitted = mrf::fit(host, data.model, data.rows, {.structure = "tree"});
#pragma once

#include "mrf/data_table.h"
#include "mrf/fit.hpp"
#include "mrf/table_dialect.hpp"

namespace mrf {

struct DataTableOptions {
  std::optional<Model> model = {};
  std::string weight_column = {};
  Names ignored = {};
  Names hidden = {};
  bool keeps_order = false;
  TableDialect dialect = {};
};

struct DataTable {
  Model model = {};
  Rows rows = {};
  uint64_t file_rows = 0;
  std::vector<uint64_t> merged_into = {};
  std::vector<std::string> warnings = {};
  Names row_names = {};
};

inline DataTable read_data_table(const std::filesystem::path& path, const DataTableOptions& options = {}) {
  std::vector<const char*> names;
  for (const Names* list : {&options.ignored, &options.hidden}) {
    for (const std::string& name : *list) names.push_back(name.c_str());
  }
  auto c_options = sized<mrf_data_table_options>();
  c_options.model = options.model ? options.model->get() : nullptr;
  c_options.weight_column = options.weight_column.empty() ? nullptr : options.weight_column.c_str();
  c_options.ignored = names.data();
  c_options.ignored_count = options.ignored.size();
  c_options.hidden = names.data() + options.ignored.size();
  c_options.hidden_count = options.hidden.size();
  c_options.keeps_order = options.keeps_order ? 1 : 0;
  const CTableDialect dialect(options.dialect);
  c_options.dialect = &dialect;
  const Handle<mrf_data_table, mrf_data_table_free> table(
      made<mrf_data_table*>(mrf_formats_read_data_table, path.c_str(), &c_options));

  const mrf_rows rows = read_sized(table->rows);
  const char* const* row_names = read_sized(table.get()).row_names;
  return {Model::copy_of(table->model),
          {{rows.states, rows.states + rows.count * mrf_model_graph(table->model)->variable_count},
           {rows.weights, rows.weights + rows.count},
           rows.source,
           {rows.lines, rows.lines + rows.count},
           {rows.copies, rows.copies + (rows.copies != nullptr ? rows.count : 0)}},
          table->file_rows,
          {table->merged_into, table->merged_into + (options.keeps_order ? table->file_rows : 0)},
          {table->warnings, table->warnings + table->warning_count},
          {row_names, row_names + (row_names != nullptr ? table->file_rows : 0)}};
}

}  // namespace mrf
