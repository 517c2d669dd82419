#include "host/python/binding/names.h"

namespace mrf::python {
namespace {

bool is_whole_float(nb::handle value) {
  if (PyUnicode_Check(value.ptr()) || PyLong_Check(value.ptr())) return false;
  if (!PyFloat_Check(value.ptr()) && !nb::isinstance(value, nb::module_::import_("numpy").attr("floating"))) {
    return false;
  }
  const auto number = static_cast<double>(nb::float_(value));
  return std::isfinite(number) && number == std::floor(number);
}

}  // namespace

std::string name_of(nb::handle value) {
  const nb::str text = is_whole_float(value) ? nb::str(nb::handle(nb::int_(value))) : nb::str(value);
  Py_ssize_t length = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &length);
  if (bytes == nullptr) throw nb::python_error();
  std::string name(bytes, length);
  if (name.find('\0') == name.npos) return name;
  throw Error(MRF_INVALID, std::string("the name ") + nb::repr(text).c_str() + " has a NUL character");
}

Names names_of(nb::handle values) {
  if (PyUnicode_Check(values.ptr())) return {name_of(values)};
  Names names;
  for (const nb::handle value : values) names.push_back(name_of(value));
  return names;
}

// NaN and NaT differ from themselves. pandas.NA and numpy.ma.masked answer any comparison with themselves.
bool is_gap(nb::handle value) {
  if (PyUnicode_Check(value.ptr()) || PyLong_Check(value.ptr())) return false;
  if (value.is_none()) return true;
  const auto compared = [&](int relation) {
    const nb::object outcome = nb::steal(PyObject_RichCompare(value.ptr(), value.ptr(), relation));
    if (!outcome.is_valid()) throw nb::python_error();
    return outcome;
  };
  const nb::object differs = compared(Py_NE);
  if (differs.is(value)) return compared(Py_EQ).is(value);
  return !nb::hasattr(differs, "__len__") && static_cast<bool>(nb::bool_(differs));
}

Assignment observed_states(const Model& model, nb::handle mapping) {
  const nb::object pairs = nb::steal(PyMapping_Items(mapping.ptr()));
  if (!pairs.is_valid()) throw nb::python_error();
  Evidence evidence;
  evidence.reserve(nb::len(pairs));
  for (const nb::handle pair : nb::borrow<nb::list>(pairs)) {
    const auto [variable, state] = nb::cast<std::pair<nb::object, nb::object>>(pair);
    if (!is_gap(state)) evidence.emplace_back(name_of(variable), name_of(state));
  }
  return model.observe(evidence);
}

void bind_names(nb::module_& module) {
  using namespace nb::literals;
  module.def("name_of", name_of, "value"_a.none());
  module.def("is_gap", is_gap, "value"_a.none());
  module.def("names_of", names_of, "values"_a.none());
}

}  // namespace mrf::python
