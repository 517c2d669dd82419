// What callers of the C API pass.
#pragma once

#include <algorithm>
#include <string>

#include "mrf/model.hpp"
#include "mrf/table_dialect.hpp"

namespace mrf::formats {

template <class T>
T* given_pointer(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(MRF_INVALID, std::string("`") + name + "` is NULL");
  return pointer;
}

inline Names given_names(const char* const* names, size_t count) {
  if (count > 0 && (names == nullptr || std::count(names, names + count, nullptr) > 0))
    throw Error(MRF_INVALID, "a name is NULL");
  return {names, names + count};
}

inline TableDialect given_dialect(const mrf_table_dialect* dialect) {
  const auto given = c_options(dialect, "mrf_table_dialect");
  if (given.skip_line_count > 0) given_pointer(given.skip_lines, "skip_lines");
  return {given.separator,
          {given.skip_lines, given.skip_lines + given.skip_line_count},
          given_names(given.missing, given.missing_count)};
}

}  // namespace mrf::formats
