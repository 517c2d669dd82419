// What the bindings of the two halves of training share.
#pragma once

#include "host/python/binding/training.h"
#include "mrf/shard.h"

namespace mrf::python {

using Numbers = Array<const double>;

template <class T>
nb::object copy_or_none(const T* values, size_t count) {
  return values != nullptr ? to_numpy(values, count) : nb::none();
}

template <class T>
T* data_of(const std::optional<Array<T>>& array, size_t count) {
  if (array && array->size() != count) throw Error(MRF_INVALID, "an array has the wrong length for the shard");
  return array ? array->data() : nullptr;
}

inline size_t triangle_size(size_t rows) { return rows * (rows + 1) / 2; }

}  // namespace mrf::python
