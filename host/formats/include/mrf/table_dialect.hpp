// What a caller says of a CSV or TSV file. table_dialect.h has the details of each field.
#pragma once

#include <string>
#include <vector>

#include "mrf/table_dialect.h"

namespace mrf {

struct TableDialect {
  char separator = '\0';
  std::vector<uint64_t> skip_lines = {};
  std::vector<std::string> missing = {};
};

inline namespace detail {

// A TableDialect as the C API takes it. It points into that.
struct CTableDialect : mrf_table_dialect {
  explicit CTableDialect(const TableDialect& dialect)
      : mrf_table_dialect{sizeof(mrf_table_dialect), dialect.separator, dialect.skip_lines.data(),
                          dialect.skip_lines.size(), nullptr,           dialect.missing.size()} {
    for (const std::string& text : dialect.missing) texts.push_back(text.c_str());
    missing = texts.data();
  }
  CTableDialect(const CTableDialect&) = delete;

  std::vector<const char*> texts;
};

}  // namespace detail
}  // namespace mrf
