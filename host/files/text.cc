#include "host/files/text.h"

#include <fast_float/fast_float.h>

#include <boost/locale/utf.hpp>
#include <cmath>

namespace mrf::files {
namespace {

// Passes over one character, and says whether it is well formed.
bool take_character(std::string_view::iterator& position, std::string_view::iterator end) {
  namespace utf = boost::locale::utf;
  return utf::is_valid_codepoint(utf::utf_traits<char>::decode(position, end));
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  unsigned char bits = 0;
  for (const char byte : bytes) bits |= byte;
  if (bits < 0x80) return true;
  for (auto position = bytes.begin(); position != bytes.end();) {
    if (!take_character(position, bytes.end())) return false;
  }
  return true;
}

bool is_text(std::string_view bytes) { return bytes.find('\0') == bytes.npos && is_utf8(bytes); }

std::optional<double> parse_number(std::string_view text, char decimal_mark) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
  double value = 0;
  const auto [end, failure] = fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, options);
  if (failure != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string excerpt(std::string_view word) {
  constexpr size_t kLength = 60;
  std::string shown;
  for (auto position = word.begin(); position != word.end();) {
    if (shown.size() >= kLength) return shown + "...";
    const auto start = position;
    const bool printable = take_character(position, word.end()) && static_cast<unsigned char>(*start) >= ' ';
    shown += printable ? std::string_view(start, position) : "?";
  }
  return shown;
}

}  // namespace mrf::files
