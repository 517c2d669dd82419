#include "host/formats/scanner.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>

#include "host/files/text.h"

namespace mrf::formats {
namespace {

using files::excerpt;

// log(m * 10^e) = log(m) + e * log(10), for a well-formed number.
double log_by_parts(std::string_view number) {
  const auto part = [](std::string_view text) {
    double value = 0;
    fast_float::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), text.data() + text.size(), value);
    return value;
  };
  const size_t split = number.find_first_of("eE");
  const double log_mantissa = std::log(part(number.substr(0, split)));
  return split == number.npos ? log_mantissa : log_mantissa + part(number.substr(split + 1)) * std::numbers::ln10;
}

}  // namespace

Scanner::Scanner(const std::filesystem::path& path, Syntax syntax)
    : chunks_(path, files::Contents::kKept), syntax_(syntax) {
  for (const char blank : std::string_view(" \t\r\n\f\v")) kinds_[blank] = kBlank;
  if (syntax == Syntax::kNumbers) {
    kinds_['#'] = kComment;
  } else {
    for (const char mark : std::string_view("{}()[],;|")) kinds_[mark] = kMark;
  }
  next_ = end_ = window_.data();
}

void Scanner::refill() {
  const std::string_view chunk = chunks_.next();
  last_chunk_ = chunk.empty();
  window_.erase(0, next_ - window_.data());
  window_ += chunk;
  next_ = window_.data();
  end_ = next_ + window_.size();
}

// Says whether there is a byte left.
inline bool Scanner::fill() {
  while (static_cast<size_t>(end_ - next_) <= kMaxWordBytes && !last_chunk_) refill();
  return next_ != end_;
}

// A string ends in a null, so the byte after any other can be read.
inline void Scanner::advance() {
  line_ += *next_ == '\n' || (*next_ == '\r' && next_[1] != '\n') ? 1 : 0;
  ++next_;
}

bool Scanner::skip_comment() {
  const bool slash = syntax_ == Syntax::kBlocks && *next_ == '/';
  if (kind(*next_) == kComment || (slash && next_[1] == '/')) {
    while (fill() && *next_ != '\n' && *next_ != '\r') ++next_;
    return true;
  }
  if (!slash || next_[1] != '*') return false;
  const uint64_t opened = line_;
  for (next_ += 2; fill(); advance()) {
    if (*next_ != '*' || next_[1] != '/') continue;
    next_ += 2;
    return true;
  }
  throw files::line_error(name(), opened, "this comment never ends");
}

bool Scanner::at_end() {
  while (fill()) {
    if (kind(*next_) == kBlank) {
      advance();
    } else if ((*next_ != '#' && *next_ != '/') || !skip_comment()) {
      return false;
    }
  }
  return true;
}

void Scanner::expect_end(std::string_view after) {
  if (!at_end()) throw unexpected(fmt::format("the end of the file after {}", after));
}

std::string_view Scanner::peek() {
  if (at_end()) return {};
  const char* after = next_ + 1;
  if (syntax_ == Syntax::kBlocks && *next_ == '"') {
    after = std::find_if(after, end_, [](char byte) { return byte == '"' || byte == '\n'; });
    if (*after++ != '"') throw error("a quotation mark is not closed");
  } else if (kind(*next_) == kLetter) {
    while (!ends_word(after)) ++after;
  }
  const std::string_view found(next_, after);
  if (found.size() <= kMaxWordBytes) return found;
  throw error(fmt::format("\"{}\" is longer than the limit of {} bytes", excerpt(found), kMaxWordBytes), MRF_TOO_LARGE);
}

bool Scanner::accept(std::string_view keyword) {
  const std::string_view found = peek();
  if (found.size() != keyword.size() || ::strncasecmp(found.data(), keyword.data(), found.size()) != 0) return false;
  next_ += found.size();
  return true;
}

void Scanner::expect(std::string_view keyword) {
  if (!accept(keyword)) throw unexpected(fmt::format("\"{}\"", keyword));
}

std::string_view Scanner::word(std::string_view what) {
  const std::string_view found = peek();
  if (found.empty() || kind(found.front()) == kMark) throw unexpected(what);
  if (!files::is_text(found)) throw error(files::kNotText);
  next_ += found.size();
  return syntax_ == Syntax::kBlocks && found.front() == '"' ? found.substr(1, found.size() - 2) : found;
}

uint64_t Scanner::count(std::string_view what, uint64_t limit) {
  if (at_end()) throw unexpected(what);
  uint64_t value = 0;
  const auto [after, failure] = std::from_chars(next_, end_, value);
  if (after == next_ || !is_whole_word(after)) throw unexpected(what);
  if (failure != std::errc() || value > limit) {
    throw error(fmt::format("{} is {}, over the limit of {}", what, excerpt(peek()), limit), MRF_TOO_LARGE);
  }
  next_ = after;
  return value;
}

uint32_t Scanner::index(std::string_view what, uint64_t bound) {
  const uint64_t value = count(what, UINT32_MAX);
  if (value < bound) return value;
  throw error(fmt::format("{} is {}, but there are only {}, numbered from 0", what, value, bound));
}

inline bool Scanner::parse(double& value, const char*& after) const {
  const char* begin = next_ + (*next_ == '+' ? 1 : 0);
  after = fast_float::from_chars(begin, end_, value).ptr;
  return after != begin && is_whole_word(after) && !std::isnan(value);
}

double Scanner::real(std::string_view what) {
  double value = 0;
  const char* after = nullptr;
  if (at_end() || !parse(value, after)) throw unexpected(what);
  next_ = after;
  return value;
}

double Scanner::log_value() {
  double value = 0;
  const char* after = nullptr;
  if (at_end() || !parse(value, after)) throw unexpected("a table's entry");
  const double log = std::isnormal(value) ? std::log(value) : log_by_parts({next_, after});
  if (!(log < HUGE_VAL)) {
    throw error(fmt::format("the entry {} is {}", excerpt(peek()),
                            std::signbit(value) ? "negative; this format holds values, not logarithms" : "infinite"));
  }
  next_ = after;
  return log;
}

void Scanner::skip_past(char mark) {
  const uint64_t begun = line_;
  for (bool quoted = false; fill();) {
    const char byte = *next_;
    advance();
    if (byte == mark && !quoted) return;
    quoted = byte == '"' ? !quoted : quoted && byte != '\n';
  }
  throw files::line_error(name(), begun, fmt::format("expected \"{}\", but the file ends", mark));
}

std::string Scanner::word_with_intervals(std::string_view what) {
  const auto opens = [&] { return *next_ == '(' || *next_ == '['; };
  std::string name(!at_end() && opens() ? "" : word(what));
  while (fill() && opens() && name.size() <= kMaxWordBytes) {
    const std::string_view ahead(next_, std::min<size_t>(end_ - next_, kMaxWordBytes));
    const size_t last = ahead.find_first_of(")]{};\r\n");
    if (last == ahead.npos || (ahead[last] != ')' && ahead[last] != ']')) throw error("an interval is not closed");
    if (!files::is_text(ahead.substr(0, last))) throw error(files::kNotText);
    name += ahead.substr(0, last + 1);
    next_ += last + 1;
    if (fill() && !ends_word(next_)) name += word(what);
  }
  return name;
}

bool Scanner::skip_free_text(std::string_view marks, size_t least_words) {
  if (at_end()) return false;
  const std::string_view ahead(next_, std::min<size_t>(end_ - next_, kMaxWordBytes));
  const std::string_view line = ahead.substr(0, ahead.find_first_of("\r\n"));
  if (line.find_first_of(marks) != line.npos || !files::is_text(line)) return false;
  size_t words = 1;
  for (size_t at = 1; at < line.size(); ++at) words += kind(line[at - 1]) == kBlank && kind(line[at]) != kBlank ? 1 : 0;
  if (words < least_words) return false;
  next_ += line.size();
  return true;
}

Error Scanner::error(std::string_view cause, mrf_status status) const {
  return files::line_error(name(), line_, cause, status);
}

Error Scanner::unexpected(std::string_view what) {
  if (at_end()) return error(fmt::format("expected {}, but the file ends; is it cut off?", what));
  return error(fmt::format("expected {}, but found \"{}\"", what, excerpt(peek())));
}

}  // namespace mrf::formats
