#include "host/records/splitter.h"

#include <csv.h>

#include "host/records/formula_guard.h"

namespace mrf::records {
namespace {

void free_parser(csv_parser* parser) {
  csv_free(parser);
  delete parser;
}

}  // namespace

Splitter::Splitter(char separator) : parser_(new csv_parser{}, free_parser) {
  csv_init(parser_.get(), CSV_STRICT | CSV_REPALL_NL | (separator == ' ' ? CSV_EMPTY_IS_NULL : 0));
  csv_set_delim(parser_.get(), separator);
  csv_set_blk_size(parser_.get(), size_t{1} << 16);
}

Splitter::Result Splitter::feed(std::string_view line, std::string_view line_end,
                                std::vector<std::string_view>& cells) {
  if (ended_) {
    text_.clear();
    ends_.clear();
    record_bytes_ = 0;
  }
  record_bytes_ += line.size() + line_end.size();
  ended_ = false;
  // Outside quotes, libcsv would take the two bytes of CRLF for two records.
  if (!parse(line) || !parse(line_end.substr(0, 1)) || (!ended_ && !parse(line_end.substr(1)))) {
    *this = Splitter(static_cast<char>(csv_get_delim(parser_.get())));
    return Result::kStrayQuote;
  }
  if (!ended_) return Result::kInsideQuotes;
  if (ends_.size() > kMaxColumns) return Result::kTooWide;
  cells.resize(ends_.size());
  for (size_t cell = 0, begin = 0; cell < ends_.size(); begin = ends_[cell++]) {
    cells[cell] = without_formula_guard({text_.data() + begin, ends_[cell] - begin});
  }
  return Result::kRecord;
}

bool Splitter::parse(std::string_view bytes) {
  const auto end_cell = [](void* cell, size_t length, void* data) {
    auto& self = *static_cast<Splitter*>(data);
    const bool between_spaces = cell == nullptr && csv_get_delim(self.parser_.get()) == ' ';
    if (between_spaces || self.ends_.size() > kMaxColumns) return;
    self.text_.append(static_cast<const char*>(cell), length);
    self.ends_.push_back(self.text_.size());
  };
  const auto end_record = [](int /*terminator*/, void* data) { static_cast<Splitter*>(data)->ended_ = true; };
  return csv_parse(parser_.get(), bytes.data(), bytes.size(), end_cell, end_record, this) == bytes.size();
}

}  // namespace mrf::records
