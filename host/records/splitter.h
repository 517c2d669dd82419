// Cuts lines into cells with libcsv, which is fed a line at a time so that the line numbers are known.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace mrf::records {

inline constexpr size_t kMaxColumns = size_t{1} << 20;

class Splitter {
 public:
  enum class Result { kRecord, kInsideQuotes, kStrayQuote, kTooWide };

  // A run of spaces is one separator.
  explicit Splitter(char separator);

  // After kInsideQuotes the next line goes on with the record; after any other result it begins one. After kRecord,
  // `cells` points into this object until the next call.
  Result feed(std::string_view line, std::string_view line_end, std::vector<std::string_view>& cells);

  // Of all the lines that the record has so far.
  size_t record_bytes() const { return record_bytes_; }

 private:
  bool parse(std::string_view bytes);

  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  std::string text_;
  std::vector<size_t> ends_;
  size_t record_bytes_ = 0;
  bool ended_ = true;
};

}  // namespace mrf::records
