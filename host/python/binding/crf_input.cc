#include "host/python/binding/crf_input.h"

#include "host/python/binding/names.h"

namespace mrf::python {
namespace {

// It also ends a dict that holds itself.
constexpr int kDeepestFeatures = 32;

// Names are made as python-crfsuite makes them: the keys on the way to a value, joined by ':'.
class FeatureReader {
 public:
  explicit FeatureReader(CrfInput& input) : input_(input) {}

  void read(nb::handle features) {
    if (!PyDict_Check(features.ptr()) && (is_text(features) || !nb::isinstance<nb::iterable>(features))) {
      throw nb::type_error(("features are a dict or a list of names, not " + shown(features)).c_str());
    }
    name_.clear();
    read_collection(features, 0);
  }

 private:
  static bool is_text(nb::handle value) { return PyUnicode_Check(value.ptr()) || PyBytes_Check(value.ptr()); }
  static std::string shown(nb::handle value) { return nb::repr(value).c_str(); }

  void read_collection(nb::handle features, int depth) {
    if (depth > kDeepestFeatures) throw Error(MRF_INVALID, "the features are nested more than 32 deep");
    const size_t prefix = name_.size();
    const auto read_pair = [&](nb::handle key, nb::handle value) {
      append(key);
      read_value(value, depth);
      name_.resize(prefix);
    };
    if (PyDict_CheckExact(features.ptr())) {
      for (const auto [key, value] : nb::borrow<nb::dict>(features)) read_pair(nb::borrow(key), nb::borrow(value));
      return;
    }
    if (nb::hasattr(features, "items")) {
      for (const nb::handle pair : features.attr("items")()) read_pair(nb::object(pair[0]), nb::object(pair[1]));
      return;
    }
    for (const nb::handle name : features) {
      if (!is_text(name)) {
        const std::string place = prefix == 0 ? "" : "in \"" + name_.substr(0, prefix - 1) + "\", ";
        throw nb::type_error(
            (place + "a list of features holds names, not " + shown(name) + "; give numbers in a dict").c_str());
      }
      append(name);
      input_.add(name_);
      name_.resize(prefix);
    }
  }

  void read_value(nb::handle value, int depth) {
    double number = 0;
    if (is_text(value)) {
      name_ += ':';
      append(value);
      input_.add(name_);
    } else if (PyBool_Check(value.ptr())) {
      input_.add(name_, value.is(Py_True) ? 1 : 0);
    } else if (nb::try_cast(value, number)) {
      if (!std::isfinite(number)) throw Error(MRF_INVALID, "the feature \"" + name_ + "\" is " + shown(value));
      input_.add(name_, number);
    } else if (nb::isinstance<nb::iterable>(value)) {
      name_ += ':';
      read_collection(value, depth + 1);
    } else {
      throw nb::type_error(("the feature \"" + name_ + "\" is " + shown(value) + ", not a number or text").c_str());
    }
  }

  void append(nb::handle text) {
    if (PyBytes_Check(text.ptr())) {
      name_ += view_of(nb::borrow<nb::bytes>(text));
      return;
    }
    if (!PyUnicode_CheckExact(text.ptr())) return append_text(nb::str(text));
    append_text(text);
  }

  void append_text(nb::handle name) {
    Py_ssize_t length = 0;
    const char* bytes = PyUnicode_AsUTF8AndSize(name.ptr(), &length);
    if (bytes == nullptr) throw nb::python_error();
    name_.append(bytes, length);
  }

  CrfInput& input_;
  std::string name_;
};

}  // namespace

CrfInput read_input(mrf_crf_shape shape, nb::handle input, nb::handle given_labels) {
  std::vector<std::optional<std::string>> labels;
  for (const nb::handle label : given_labels)
    labels.push_back(is_gap(label) ? std::nullopt : std::optional(name_of(label)));
  CrfInput result;
  FeatureReader features(result);
  if (shape == MRF_CRF_TABLE) {
    result.add_row({labels.begin(), labels.end()});
    features.read(input);
    return result;
  }

  const nb::object nodes = shape == MRF_CRF_GRAPH ? input.attr("nodes") : nb::borrow(input);
  for (const nb::handle node : nodes) {
    const size_t number = result.node_count();
    result.add_node(number < labels.size() ? CrfInput::Label(labels[number]) : std::nullopt);
    features.read(node);
  }
  if (shape != MRF_CRF_GRAPH) return result;
  for (const nb::handle edge : input.attr("edges")) {
    std::tuple<uint32_t, uint32_t, nb::object> parts;
    if (!nb::try_cast(edge, parts))
      throw nb::type_error(R"(an edge is the numbers of two nodes and its features, such as (0, 1, ["edge"]))");
    result.add_edge(std::get<0>(parts), std::get<1>(parts));
    features.read(std::get<2>(parts));
  }
  return result;
}

}  // namespace mrf::python
