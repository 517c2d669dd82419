// What the parts of mrfkit._core share. The module is a thin layer; defaults and documentation are in the Python
// classes above it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cmath>
#include <optional>
#include <span>
#include <string_view>

#include "host/python/binding/shared_session.h"
#include "mrf/mrf.hpp"

namespace mrf::python {

namespace nb = nanobind;

template <class T>
using Array = nb::ndarray<T, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<T> span_of(const Array<T>& array) {
  return {array.data(), array.size()};
}

using Unlocked = nb::call_guard<nb::gil_scoped_release>;

template <class T>
std::vector<T> vector_of(const Array<const T>& array) {
  return {array.data(), array.data() + array.size()};
}

// A flat numpy array with its own copy of the values.
template <class T>
nb::object to_numpy(const T* values, size_t count) {
  static const T kNone{};
  return nb::ndarray<nb::numpy, T>(const_cast<T*>(count > 0 ? values : &kNone), {count}).cast(nb::rv_policy::copy);
}

template <class Values>
nb::object to_numpy(const Values& values) {
  return to_numpy(values.data(), values.size());
}

// Messages may quote a file's bytes, which need not be UTF-8.
inline nb::object to_text(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

inline nb::bytes to_bytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }
inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

void bind_names(nb::module_& module);
void bind_model(nb::module_& module);
void bind_pairwise(nb::module_& module);
void bind_frame(nb::module_& module);
void bind_answer(nb::module_& module);
void bind_host(nb::module_& module);
void bind_session(nb::module_& module);
void bind_log_partition(nb::module_& module, nb::class_<SharedSession>& sessions);
void bind_training(nb::module_& module);
void bind_crf(nb::module_& module);
void bind_census(nb::module_& module);
void bind_shard(nb::module_& module);
void bind_objective(nb::module_& module);

}  // namespace mrf::python
