// A feature template in the syntax of CRF++. Each line that starts with U names an attribute of every token, and each
// that starts with B one of every token but the first, which it shares with the token before. In a line, %x[ROW,COLUMN]
// stands for a cell, with ROW counted from the token; past the ends of the sentence it is _B-1, _B-2... or _B+1,
// _B+2...
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mrf/crf.h"

namespace mrf::formats {

// Cells and literal text are copied in whole blocks of this size, so as many bytes must be readable after each.
inline constexpr size_t kCopyBlock = 16;

struct Sentence {
  std::span<const std::string_view> cells;  // Row after row.
  size_t width;

  size_t length() const { return cells.size() / width; }
};

class CrfTemplate {
 public:
  // Messages call it by `name`.
  CrfTemplate(std::string_view text, std::string name);

  // Throws if it names the label's column, or one that `data` lacks.
  void check_columns(size_t column_count, size_t label_column, const std::string& data) const;

  // Sets the input's counts and attributes, which are valid until the next call.
  void expand(const Sentence& sentence, mrf_crf_input& input);

 private:
  struct Piece {
    std::string text;  // With a block of padding.
    size_t length;
    bool has_cell = false;  // After the text.
    int row = 0;
    size_t column = 0;
  };
  struct Rule {
    uint64_t line;
    std::vector<Piece> pieces;
  };

  Rule parse(std::string_view text, uint64_t line) const;
  size_t room_for(const Sentence& sentence) const;
  char* apply(const Rule& rule, const Sentence& sentence, ptrdiff_t position, char* out) const;

  std::string name_;
  std::vector<Rule> unigrams_;
  std::vector<Rule> bigrams_;

  std::vector<char> names_;
  std::vector<mrf_crf_attribute> attributes_;
  std::vector<uint64_t> starts_;
};

}  // namespace mrf::formats
