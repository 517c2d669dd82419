#include "host/formats/crf/template.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>

#include "host/files/input.h"
#include "host/files/text.h"

namespace mrf::formats {
namespace {

constexpr int kFurthestRow = 999'999;
constexpr size_t kLongestMark = 9;  // _B-999999
constexpr size_t kMostNameBytes = size_t{4} << 30;

// Each takes what it wants from the front of the text, after any spaces, or returns false.
bool take_letter(std::string_view& text, char letter) {
  text = files::without_blanks(text);
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(1);
  return true;
}

template <class Integer>
bool take_integer(std::string_view& text, Integer& value) {
  take_letter(text, '+');
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

// x[-1,0] by itself. As in suffix[-2,0], or before an "=", it is a part of a name.
bool has_macro_without_percent(std::string_view text) {
  for (size_t at = text.find("x["); at != text.npos; at = text.find("x[", at + 1)) {
    const std::string_view rest = text.substr(at);
    const size_t end = std::min(rest.find(']'), rest.size() - 1);
    const bool ends_word =
        at > 1 && (std::isalpha(static_cast<unsigned char>(text[at - 1])) != 0 || text[at - 1] == '_');
    if (!ends_word && rest.find(',') < end && rest.find('=') == rest.npos) return true;
  }
  return false;
}

char* copy_blocks(const char* from, size_t length, char* to) {
  size_t done = 0;
  do {
    std::memcpy(to + done, from + done, kCopyBlock);
  } while ((done += kCopyBlock) < length);
  return to + length;
}

char* write_mark(char sign, ptrdiff_t distance, char* out) {
  *out++ = '_';
  *out++ = 'B';
  *out++ = sign;
  return std::to_chars(out, out + kLongestMark, distance).ptr;
}

}  // namespace

CrfTemplate::CrfTemplate(std::string_view text, std::string name) : name_(std::move(name)) {
  for (uint64_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = files::without_blanks(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
    if (line.empty() || line[0] == '#') continue;
    if (!files::is_text(line)) throw files::line_error(name_, number, files::kNotText);
    const bool is_unigram = line[0] == 'U' || line[0] == 'u';
    if (!is_unigram && line[0] != 'B' && line[0] != 'b') {
      throw files::line_error(name_, number, "a template's line must start with U, B or #");
    }
    (is_unigram ? unigrams_ : bigrams_).push_back(parse(line, number));
  }
  if (unigrams_.empty() && bigrams_.empty()) throw Error(MRF_INVALID, name_ + ": the template has no U or B lines");

  // A line without a macro is always there, which is what the empty name says.
  for (std::vector<Rule>* rules : {&unigrams_, &bigrams_}) {
    const auto plain = std::ranges::find_if(*rules, [](const Rule& rule) { return !rule.pieces[0].has_cell; });
    if (plain != rules->end()) plain->pieces.clear();
  }
}

CrfTemplate::Rule CrfTemplate::parse(std::string_view text, uint64_t line) const {
  Rule rule{line, {}};
  while (!text.empty()) {
    const std::string_view literal = text.substr(0, text.find('%'));
    if (has_macro_without_percent(literal)) {
      throw files::line_error(name_, line,
                              fmt::format("a macro starts with %, as in %x[-1,0], but found \"{}\"", literal));
    }
    rule.pieces.push_back({std::string(literal).append(kCopyBlock, '\0'), literal.size()});
    text.remove_prefix(literal.size());
    Piece& piece = rule.pieces.back();
    piece.has_cell = !text.empty();
    if (!piece.has_cell) break;
    const std::string_view macro = text.substr(0, std::min(text.find(']'), text.size() - 1) + 1);
    text.remove_prefix(macro.size());
    std::string_view rest = macro.substr(1);
    if (!(take_letter(rest, 'x') && take_letter(rest, '[') && take_integer(rest, piece.row) && take_letter(rest, ',') &&
          take_integer(rest, piece.column) && take_letter(rest, ']'))) {
      throw files::line_error(name_, line, fmt::format("expected a macro such as %x[-1,0], but found \"{}\"", macro));
    }
    if (piece.row < -kFurthestRow || piece.row > kFurthestRow) {
      throw files::line_error(name_, line, fmt::format("a macro may look at most {} rows away", kFurthestRow));
    }
  }
  return rule;
}

void CrfTemplate::check_columns(size_t column_count, size_t label_column, const std::string& data) const {
  for (const std::vector<Rule>* rules : {&unigrams_, &bigrams_}) {
    for (const Rule& rule : *rules) {
      for (const Piece& piece : rule.pieces) {
        if (!piece.has_cell || (piece.column < column_count && piece.column != label_column)) continue;
        throw files::line_error(name_, rule.line,
                                fmt::format("it names column {}, but the last column of {}, counted from 0, is {}, and "
                                            "column {} holds the label",
                                            piece.column, data, column_count - 1, label_column));
      }
    }
  }
}

// A macro meets each cell once at most.
size_t CrfTemplate::room_for(const Sentence& sentence) const {
  size_t cell_bytes = 0;
  for (const std::string_view cell : sentence.cells) cell_bytes += cell.size();
  size_t bytes = kCopyBlock;
  for (const std::vector<Rule>* rules : {&unigrams_, &bigrams_}) {
    for (const Rule& rule : *rules) {
      for (const Piece& piece : rule.pieces) {
        const size_t marks = std::min<size_t>(std::abs(piece.row), sentence.length());
        bytes += piece.length * sentence.length() + cell_bytes + kLongestMark * marks;
      }
    }
  }
  if (bytes > kMostNameBytes)
    throw Error(MRF_TOO_LARGE, "the sentence is too long; blank lines must separate sentences");
  return bytes;
}

char* CrfTemplate::apply(const Rule& rule, const Sentence& sentence, ptrdiff_t position, char* out) const {
  for (const Piece& piece : rule.pieces) {
    out = copy_blocks(piece.text.data(), piece.length, out);
    if (!piece.has_cell) break;
    const ptrdiff_t row = position + piece.row;
    if (row < 0) {
      out = write_mark('-', -row, out);
    } else if (const size_t index = row * sentence.width + piece.column; index < sentence.cells.size()) {
      out = copy_blocks(sentence.cells[index].data(), sentence.cells[index].size(), out);
    } else {
      out = write_mark('+', row - static_cast<ptrdiff_t>(sentence.length()) + 1, out);
    }
  }
  return out;
}

void CrfTemplate::expand(const Sentence& sentence, mrf_crf_input& input) {
  const size_t length = sentence.length();
  names_.resize(std::max(names_.size(), room_for(sentence)));
  attributes_.resize(std::max(attributes_.size(), length * (unigrams_.size() + bigrams_.size())));
  starts_.assign(1, 0);
  char* out = names_.data();
  size_t count = 0;
  const auto list = [&](const std::vector<Rule>& rules, size_t position) {
    for (const Rule& rule : rules) {
      const char* name = std::exchange(out, apply(rule, sentence, static_cast<ptrdiff_t>(position), out));
      attributes_[count++] = {rule.pieces.empty() ? "" : name, 1, static_cast<size_t>(out - name)};
    }
    starts_.push_back(count);
  };
  for (size_t position = 0; position < length; ++position) list(unigrams_, position);
  for (size_t position = 1; position < length; ++position) list(bigrams_, position);
  input.node_count = length;
  input.edge_count = length - 1;
  input.starts = starts_.data();
  input.attributes = attributes_.data();
}

}  // namespace mrf::formats
