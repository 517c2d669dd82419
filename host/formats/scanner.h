// Reads a model file word by word, in constant memory, and keeps the line number for messages.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "host/files/input.h"

namespace mrf::formats {

enum class Syntax {
  kNumbers,  // Words between blanks, and # comments.
  kBlocks    // Also punctuation and "quoted words", with the comments of C++.
};

// In each call, `what` is what the message will say was expected, such as "the number of variables".
class Scanner {
 public:
  static constexpr size_t kMaxWordBytes = 4096;

  Scanner(const std::filesystem::path& path, Syntax syntax);

  bool at_end();
  void expect_end(std::string_view after);

  // The next word or punctuation mark, quotes included; empty at the end. Views are valid until the next call.
  std::string_view peek();

  // Passes over the next word if it is this one, in any letter case.
  bool accept(std::string_view keyword);
  void expect(std::string_view keyword);

  // Not punctuation, and without its quotes.
  std::string_view word(std::string_view what);

  uint64_t count(std::string_view what, uint64_t limit);  // Over the limit is MRF_TOO_LARGE.
  uint32_t index(std::string_view what, uint64_t bound);  // Below the bound.
  double real(std::string_view what);                     // Not NaN.

  // The logarithm of a table's entry, which may be beyond the range of a double, as 1e-400 is.
  double log_value();

  // Passes over raw text, up to and including a mark outside quotes.
  void skip_past(char mark);

  // A word that may have intervals in it, as (0, 5] and age(0,5] do.
  std::string word_with_intervals(std::string_view what);

  // Passes over the rest of the line, unless it has one of the `marks` or fewer than `least_words`.
  bool skip_free_text(std::string_view marks, size_t least_words);

  uint64_t line() const { return line_; }
  const std::string& name() const { return chunks_.name(); }
  Error error(std::string_view cause, mrf_status status = MRF_INVALID) const;
  Error unexpected(std::string_view what);

  // Runs a call to the model, adding the file and line to its errors.
  template <class Call>
  auto located(const Call& call) const {
    try {
      return call();
    } catch (const Error& failure) {
      throw error(failure.what(), failure.status());
    }
  }

 private:
  enum Kind : uint8_t { kLetter, kBlank, kMark, kComment };

  Kind kind(char byte) const { return kinds_[static_cast<uint8_t>(byte)]; }
  bool ends_word(const char* at) const { return at == end_ || kind(*at) != kLetter; }
  bool is_whole_word(const char* after) const { return ends_word(after) && after - next_ <= ptrdiff_t{kMaxWordBytes}; }
  bool fill();
  void refill();
  void advance();
  bool skip_comment();
  bool parse(double& value, const char*& after) const;

  files::ChunkReader chunks_;
  Syntax syntax_;
  std::array<Kind, 256> kinds_{};
  std::string window_;  // From `next_` on it holds a whole word, unless that is over the limit.
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  bool last_chunk_ = false;
  uint64_t line_ = 1;
};

}  // namespace mrf::formats
