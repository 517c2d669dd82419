// Python hands a snapshot of its model to every call that releases the GIL, so other threads may go on changing it.
#include "host/formats/bayesian_network.h"
#include "host/formats/formats.h"
#include "host/python/binding/names.h"
#include "host/reports/edges.h"

namespace mrf::python {
namespace {

using Path = std::filesystem::path;

nb::list variable_names(const Model& model, uint32_t first) {
  nb::list names;
  for (uint32_t variable = first; variable < model.graph().variable_count; ++variable) {
    names.append(model.variable_name(variable));
  }
  return names;
}

nb::list state_names(const Model& model, uint32_t variable) {
  const Graph graph = model.graph();
  nb::list names;
  for (uint32_t state = 0; variable < graph.variable_count && state < graph.cardinalities[variable]; ++state) {
    names.append(model.state_name(variable, state));
  }
  return names;
}

nb::list factors(const Model& model, uint32_t first) {
  const Graph graph = model.graph();
  nb::list all;
  for (uint32_t factor = first; factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    all.append(nb::make_tuple(std::vector(scope.begin(), scope.end()), graph.factor_tables[factor]));
  }
  return all;
}

// From the factor `first` on; or None if all are 1.
nb::object factor_weights(const Model& model, uint32_t first) {
  const Graph graph = model.graph();
  if (graph.factor_weights == nullptr) return nb::none();
  return to_numpy(std::span(graph.factor_weights, graph.factor_count).subspan(std::min(first, graph.factor_count)));
}

// A tuple that gains items at its end. While nobody else holds it, that takes no copy.
class GrowingTuple {
 public:
  size_t size() const { return items_.size(); }

  // `added` are the items from `first` on. Another thread may have brought them already.
  nb::tuple extended(size_t first, const nb::list& added) {
    if (first != size() || added.size() == 0) return items_;
    if (Py_REFCNT(items_.ptr()) > 1) return items_ = nb::steal<nb::tuple>((items_ + nb::tuple(added)).release());
    PyObject* grown = std::exchange(items_, nb::tuple()).release().ptr();
    if (_PyTuple_Resize(&grown, static_cast<Py_ssize_t>(first + added.size())) != 0) throw nb::python_error();
    for (const nb::handle item : added) PyTuple_SET_ITEM(grown, first++, item.inc_ref().ptr());
    return items_ = nb::steal<nb::tuple>(grown);
  }

 private:
  nb::tuple items_;
};

std::vector<uint32_t> shape_of(const Graph& graph, Scope scope) {
  std::vector<uint32_t> shape;
  for (const uint32_t variable : scope) shape.push_back(graph.cardinalities[variable]);
  return shape;
}

std::vector<uint32_t> scope_shape(const Model& model, const Names& scope) {
  return shape_of(model.graph(), model.variables(scope));
}

// Tables are numbered in the order of their first factors, so the search need not begin before the table's own number.
std::vector<uint32_t> table_shape(const Model& model, uint32_t table) {
  const Graph graph = model.graph();
  for (uint32_t factor = table; factor < graph.factor_count; ++factor) {
    if (graph.factor_tables[factor] == table) return shape_of(graph, graph.scope(factor));
  }
  throw Error(MRF_INVALID, "the model has no table " + std::to_string(table));
}

nb::dict weights(const Model& model) {
  nb::dict by_name;
  for (uint32_t number = 0; number < model.weights().size(); ++number) {
    by_name[to_text(model.weight_name(number))] = model.weights()[number];
  }
  return by_name;
}

void bind_parameters(nb::class_<Model>& type) {
  type.def("freeze", &Model::freeze)
      .def("add_weight", &Model::add_weight)
      .def("add_feature", &Model::add_feature)
      .def("weights", weights)
      .def("weight_number", &Model::weight_number)
      .def("set_weights", [](Model& model, const Array<const double>& values) { model.set_weights(span_of(values)); })
      .def("to_log_linear", &Model::to_log_linear)
      .def("to_tables", &Model::to_tables);
}

nb::list children(const Model& model, uint32_t first) {
  nb::list all;
  for (uint32_t factor = first; factor < model.graph().factor_count; ++factor) all.append(model.child(factor));
  return all;
}

nb::list drawn_edges(const Model& model) {
  nb::list all;
  for (const auto& [from, to, coupling, sign, is_arrow, is_moral, width, colour] : reports::drawn_edges(model)) {
    all.append(nb::make_tuple(from, to, coupling, sign, is_arrow, is_moral, width, colour));
  }
  return all;
}

void bind_directions(nb::class_<Model>& type) {
  type.def("add_conditional",
           [](Model& model, const std::string& child, const Names& parents, const Array<const double>& values,
              bool logs) {
             return model.add_conditional(child, parents, vector_of(values), logs ? MRF_LOG_VALUES : MRF_VALUES);
           })
      .def("add_tied_conditional", &Model::add_tied_conditional)
      .def("set_children", &Model::set_children)
      .def("children", children)
      .def("is_bayesian", &Model::is_bayesian)
      .def("doubt_about_conditionals", formats::doubt_about_conditionals);
}

std::pair<Model, Names> read_with_warnings(const Path& path) {
  Names warnings;
  Model model = read_model_with_warnings(path, warnings);
  return {std::move(model), std::move(warnings)};
}

void bind_files(nb::class_<Model>& type) {
  type.def_static("read", read_with_warnings, nb::call_guard<nb::gil_scoped_release>())
      .def(
          "write",
          [](const Model& model, const Path& path) { return formats::sentences_for(write_model(model, path), path); },
          nb::call_guard<nb::gil_scoped_release>())
      .def_static("from_bytes", [](const nb::bytes& bytes) { return Model::from_bytes(view_of(bytes)); })
      .def("to_bytes", [](const Model& model) { return to_bytes(model.to_bytes()); })
      .def("read_evidence", [](const Model& model, const Path& path) { return to_numpy(read_evidence(model, path)); })
      .def("read_query", read_query)
      .def("write_evidence", [](const Model& model, const Path& path, const Array<const int32_t>& evidence) {
        write_evidence(model, path, vector_of(evidence));
      });
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<GrowingTuple>(module, "GrowingTuple")
      .def(nb::init<>())
      .def("__len__", &GrowingTuple::size)
      .def("extended", &GrowingTuple::extended);
  nb::class_<Model> type(module, "Model");
  type.def(nb::init<>())
      .def("copy", [](const Model& model) { return model; })
      .def("add_variable", nb::overload_cast<const std::string&, uint32_t>(&Model::add_variable))
      .def("add_variable", nb::overload_cast<const std::string&, const Names&>(&Model::add_variable))
      .def("add_factor",
           [](Model& model, const Names& scope, const Array<const double>& values, bool logs) {
             return model.add_factor(model.variables(scope), span_of(values), logs ? MRF_LOG_VALUES : MRF_VALUES);
           })
      .def("add_tied_factor", nb::overload_cast<const Names&, uint32_t>(&Model::add_tied_factor))
      .def("log_tables", [](const Model& model) { return to_numpy(model.log_tables()); })
      .def("set_log_tables",
           [](Model& model, const Array<const double>& values) { model.set_log_tables(span_of(values)); })
      .def("variable_names", variable_names)
      .def("state_names", state_names)
      .def("factors", factors)
      .def("scope_shape", scope_shape)
      .def("table_shape", table_shape)
      .def("cardinalities",
           [](const Model& model) { return to_numpy(model.graph().cardinalities, model.graph().variable_count); })
      .def("factor_weights", factor_weights)
      .def("couplings", [](const Model& model, bool apc) { return to_numpy(couplings(model, apc)); })
      .def("drawn_edges", drawn_edges)
      .def("counts",
           [](const Model& model) { return std::pair(model.graph().variable_count, model.graph().factor_count); })
      .def("variable", &Model::variable)
      .def("observe", [](const Model& model, nb::handle mapping) { return to_numpy(observed_states(model, mapping)); });
  bind_parameters(type);
  bind_directions(type);
  bind_files(type);
}

}  // namespace mrf::python
