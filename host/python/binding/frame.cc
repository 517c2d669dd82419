// The columns of a DataFrame, each as its distinct values.
#include "host/formats/table_states.h"
#include "host/python/binding/names.h"
#include "host/records/dialect.h"
#include "host/records/spelling.h"

namespace mrf::python {
namespace {

using formats::StateOrder;
using formats::TableStates;

Names header_for(nb::handle columns, const std::optional<Model>& model) {
  Names header = names_of(columns);
  Names variables;
  while (model && variables.size() < model->graph().variable_count) {
    variables.emplace_back(model->variable_name(variables.size()));
  }
  if (header != variables) records::respell(header, variables);
  return header;
}

class FrameStates {
 public:
  FrameStates(nb::handle header, const std::optional<Model>& model, const std::string& remedy_for_no_column)
      : table_(header_for(header, model), {.model = model, .remedy_for_no_column = remedy_for_no_column}, warnings_) {}
  FrameStates(const FrameStates&) = delete;

  // The position and the variable of each column that has one. `states` takes a place in this list.
  nb::list columns() {
    nb::list all;
    for (const TableStates::Column& column : table_.columns()) {
      all.append(nb::make_tuple(column.position, column.variable));
    }
    return all;
  }

  // New states keep the order of `values`, which pandas has sorted by their own type.
  nb::object states(size_t place, nb::handle values, bool are_categories) {
    if (place >= table_.columns().size()) throw nb::index_error();
    TableStates::Column& column = table_.columns()[place];
    column.order = are_categories ? StateOrder::kDeclared : StateOrder::kAsMet;
    Assignment numbers;
    try {
      for (const std::string& text : names_of(values)) numbers.push_back(table_.state_of(column, text));
    } catch (const Error& error) {
      throw Error(error.status(), "column \"" + column.name + "\": " + error.what());
    }
    return to_numpy(numbers);
  }

  Model make_variables(uint64_t row_count, nb::handle first_rows) {
    records::TextRows rows;
    for (const nb::handle row : first_rows) {
      Names& cells = rows.emplace_back();
      for (const nb::handle cell : row) cells.push_back(is_gap(cell) ? "" : name_of(cell));
    }
    if (records::begins_with_header(rows))
      warnings_.emplace_back("The first row is taken for data, but looks like a header.");
    if (!table_.columns().empty() && table_.columns()[0].name == "Unnamed: 0") {
      warnings_.emplace_back(R"(The column "Unnamed: 0" is taken for a variable. If it is a saved index, drop it.)");
    }
    return table_.make_variables(row_count, {}, warnings_);
  }
  const Names& warnings() const { return warnings_; }

 private:
  Names warnings_;
  TableStates table_;
};

}  // namespace

void bind_frame(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<FrameStates>(module, "FrameStates")
      .def(nb::init<nb::handle, const std::optional<Model>&, const std::string&>(), "header"_a, "model"_a = nb::none(),
           "remedy_for_no_column"_a = "")
      .def("columns", &FrameStates::columns)
      .def("states", &FrameStates::states, "place"_a, "values"_a, "are_categories"_a = false)
      .def("make_variables", &FrameStates::make_variables)
      .def("warnings", &FrameStates::warnings);
}

}  // namespace mrf::python
