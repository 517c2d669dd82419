// A stream of the inputs of a conditional random field, from a file in any of the formats.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/files/input.h"
#include "host/files/text.h"
#include "host/formats/crf/reading.h"

namespace mrf::formats {

class CrfReader {
 public:
  static std::unique_ptr<CrfReader> open(const std::filesystem::path& path, CrfReading reading,
                                         const TableDialect& dialect = {});
  virtual ~CrfReader() = default;

  // Null at the end. It is valid until the next call.
  virtual const mrf_crf_input* next() = 0;

  // The cells of a node's line, in a format whose tagged output repeats them.
  virtual std::span<const std::string_view> cells(uint32_t /*node*/) const { return {}; }

  // Runs work on the last input, and blames that input's first line if it is refused.
  template <class Body>
  auto blaming_input(const Body& body) const {
    try {
      return body();
    } catch (const Error& error) {
      if (error.status() != MRF_INVALID && error.status() != MRF_TOO_LARGE) throw;
      throw files::line_error(name_, first_line_, error.what(), error.status());
    }
  }

  // The rest, of which one at least must have a label.
  CrfData read_all();

  const std::string& name() const { return name_; }
  const CrfReading& reading() const { return reading_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Of `read_all`.
  struct Totals {
    uint64_t inputs = 0;
    uint64_t nodes = 0;
    uint64_t unlabelled = 0;
  };
  const Totals& totals() const { return totals_; }

 protected:
  CrfReader(const std::filesystem::path& path, CrfReading reading)
      : name_(files::display_name(path)), reading_(std::move(reading)) {}

  // Without blank lines a whole file is one sequence, which is refused before it is all in memory.
  void check_length(size_t node_count, uint64_t line) const;

  std::string name_;
  CrfReading reading_;
  uint64_t first_line_ = 0;
  std::vector<std::string> warnings_;
  bool counts_ = true;  // Whether training learns from the last input.

 private:
  Totals totals_;
};

}  // namespace mrf::formats
