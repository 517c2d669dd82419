#include "host/formats/crf/token_lines.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/files/text.h"

namespace mrf::formats {
namespace {

using Cells = std::vector<std::string_view>;

constexpr size_t kMostLinesAhead = 10'000;
constexpr size_t kConlluColumns = 10;

// At tabs, and with `at_spaces` at those too. No cell is empty, or has a space at an end.
void split_line(std::string_view line, bool at_spaces, Cells& cells) {
  const auto separates = [=](char letter) { return letter == '\t' || (at_spaces && letter == ' '); };
  cells.clear();
  for (auto begin = line.begin(); begin != line.end();) {
    const auto end = std::find_if(begin, line.end(), separates);
    const std::string_view cell = files::without_blanks({begin, end});
    if (!cell.empty()) cells.push_back(cell);
    begin = end + (end != line.end() ? 1 : 0);
  }
}

Cells cells_of(std::string_view line, bool at_spaces) {
  Cells cells;
  split_line(line, at_spaces, cells);
  return cells;
}

bool ends_sentence(std::string_view line) {
  line = files::without_blanks(line);
  return line.empty() || line.starts_with("-DOCSTART-");
}

// It has a number first, and attributes or "_" last. A file with a label there is plain columns.
bool is_conllu_line(std::string_view line) {
  const Cells cells = cells_of(line, false);
  return cells.size() == kConlluColumns && cells[0].find_first_not_of("0123456789-.") == line.npos &&
         (cells.back() == "_" || cells.back().find('=') != line.npos);
}

}  // namespace

TokenLines::TokenLines(const std::filesystem::path& path, size_t lines_to_look_at, bool expects_tabs) : lines_(path) {
  settle_shape(look_ahead(lines_to_look_at), expects_tabs);
}

// Returns the lines that are certainly tokens. One that starts with # may be a comment, unless there are no others.
std::vector<std::string_view> TokenLines::look_ahead(size_t least_lines) {
  std::vector<std::string_view> tokens;
  std::vector<std::string_view> doubtful;
  for (size_t bytes = 0; looked_ahead_.size() < kMostLinesAhead && bytes < files::kMaxLineBytes;) {
    const auto next = lines_.next();
    if (!next) break;
    const std::string_view line = looked_ahead_.emplace_back(*next);
    bytes += line.size();
    if (ends_sentence(line)) {
      if (!tokens.empty() && looked_ahead_.size() >= least_lines) break;
      continue;
    }
    if (tokens.empty()) first_token_line_ = lines_.line_number();
    (line.starts_with('#') ? doubtful : tokens).push_back(line);
  }
  return tokens.empty() ? doubtful : tokens;
}

// Tabs and spaces may both separate cells. So a space is taken to be inside one only if that makes the lines agree.
void TokenLines::settle_shape(const std::vector<std::string_view>& tokens, bool expects_tabs) {
  if (tokens.empty()) return;
  const auto count_agreeing = [&](bool at_spaces) {
    const size_t first = cells_of(tokens[0], at_spaces).size();
    return std::ranges::count_if(tokens, [&](auto line) { return cells_of(line, at_spaces).size() == first; });
  };
  const size_t between_tabs = cells_of(tokens[0], false).size();
  const size_t between_blanks = cells_of(tokens[0], true).size();
  has_tabs_ = (between_tabs > 1 || expects_tabs) &&
              (between_tabs == between_blanks || count_agreeing(false) > count_agreeing(true));
  const bool has_metadata = std::ranges::any_of(looked_ahead_, [](const auto& line) { return line.starts_with("# "); });
  const auto conforming = std::ranges::count_if(tokens, is_conllu_line);
  is_conllu_ = conforming == std::ssize(tokens) || (has_metadata && 2 * conforming > std::ssize(tokens));
  expects_tabs_ = has_tabs_ || expects_tabs;
  has_tabs_ |= is_conllu_;
  has_only_tabs_ = has_tabs_ && between_tabs > 1 && count_agreeing(false) == std::ssize(tokens);
  width_ = has_tabs_ ? between_tabs : between_blanks;
}

// "#" is a token too, so a comment is a line that could not be one. The cells are those between any blanks.
bool TokenLines::is_comment(std::string_view line, const Cells& cells) const {
  if (!line.starts_with('#') || (in_sentence_ && !line.starts_with("# "))) return false;
  if (line.starts_with("# ") && cells.size() > 3 && cells[2] == "=") return true;
  const bool fits_by_tabs = has_tabs_ && width_ > 1 && cells_of(line, false).size() == width_;
  return !fits_by_tabs && (has_only_tabs_ || cells.size() != width_);
}

bool TokenLines::next(Cells& cells) {
  for (;;) {
    const bool is_ahead = line_number_ < looked_ahead_.size();
    const auto line = is_ahead ? std::optional<std::string_view>(looked_ahead_[line_number_]) : lines_.next();
    if (!line) return false;
    ++line_number_;
    if (!files::is_text(*line)) throw error(files::kNotText);
    if (ends_sentence(*line)) {
      cells.clear();
      in_sentence_ = false;
      return true;
    }
    split_line(*line, true, cells);
    if (is_comment(*line, cells)) continue;
    if (has_tabs_ && cells.size() != width_) {
      split_line(*line, false, cells);
    } else if (expects_tabs_ && first_line_without_tabs_ == 0 && line->find(' ') != line->npos &&
               cells_of(*line, false).size() != width_) {
      first_line_without_tabs_ = line_number_;
    }
    if (cells.size() != width_) {
      throw error(fmt::format("it has {} column{}, but line {} has {}", cells.size(), cells.size() == 1 ? "" : "s",
                              first_token_line_, width_));
    }
    in_sentence_ = true;
    if (!is_conllu_ || cells[0].find_first_of("-.") == line->npos) return true;
  }
}

}  // namespace mrf::formats
