// The lines of a CoNLL file, each as the cells of a token. Its first lines show how many cells that is, whether tabs
// separate them, and whether it is CoNLL-U.
#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "host/files/input.h"

namespace mrf::formats {

// Left out are comments and, in CoNLL-U, the lines of multiword tokens and empty nodes. -DOCSTART- is a blank line.
class TokenLines {
 public:
  // It looks ahead by at least so many lines, to the end of a sentence. With `expects_tabs`, a line without one may be
  // a single cell with spaces in it.
  TokenLines(const std::filesystem::path& path, size_t lines_to_look_at, bool expects_tabs);

  size_t width() const { return width_; }
  uint64_t first_token_line() const { return first_token_line_; }
  bool has_tabs() const { return has_tabs_; }
  bool is_conllu() const { return is_conllu_; }

  // False at the end. A blank line has no cells, and any other has `width`. They are valid until the next call.
  bool next(std::vector<std::string_view>& cells);

  uint64_t line_number() const { return line_number_; }
  Error error(std::string_view cause, mrf_status status = MRF_INVALID) const {
    return files::line_error(lines_.name(), line_number_, cause, status);
  }

  // The first line whose cells have spaces between them, where tabs were expected; or 0.
  uint64_t first_line_without_tabs() const { return first_line_without_tabs_; }

 private:
  std::vector<std::string_view> look_ahead(size_t least_lines);
  void settle_shape(const std::vector<std::string_view>& tokens, bool expects_tabs);
  bool is_comment(std::string_view line, const std::vector<std::string_view>& cells) const;

  files::LineReader lines_;
  std::deque<std::string> looked_ahead_;
  uint64_t line_number_ = 0;
  bool in_sentence_ = false;
  size_t width_ = 0;
  uint64_t first_token_line_ = 1;
  bool has_tabs_ = false;
  bool expects_tabs_ = false;   // From these lines, or from the caller.
  bool has_only_tabs_ = false;  // In the first lines.
  bool is_conllu_ = false;
  uint64_t first_line_without_tabs_ = 0;
};

}  // namespace mrf::formats
