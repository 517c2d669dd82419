// What every reader does with a piece of a file's text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mrf::files {

bool is_utf8(std::string_view bytes);

// UTF-8, without a NUL.
bool is_text(std::string_view bytes);
inline constexpr const char* kNotText = "this is not UTF-8 text; convert the file, for example with iconv";

// Spaces and tabs, at either end.
inline std::string_view without_blanks(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

// Nothing unless the whole text is a finite number.
std::optional<double> parse_number(std::string_view text, char decimal_mark = '.');

// Enough of a word to know it by in a message, on one line and in UTF-8, even from a file that is not text.
std::string excerpt(std::string_view word);

}  // namespace mrf::files
