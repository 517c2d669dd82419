#include "host/cli/output/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

namespace mrf::cli {

size_t character_length(std::string_view text) {
  const char* next = text.data();
  const auto code = boost::locale::utf::utf_traits<char>::decode(next, text.data() + text.size());
  return boost::locale::utf::is_valid_codepoint(code) ? next - text.data() : 0;
}

std::string printable(std::string_view text, std::string_view kept) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view character = text.substr(0, character_length(text));
    if (character.empty() || (character >= "\x7F" && character < "\u00A0") || character == "\uFFFE" ||
        character == "\uFFFF") {
      shown += "\uFFFD";
    } else if (character < " " && kept.find(character) == kept.npos) {
      shown += {'\xE2', '\x90', static_cast<char>(0x80 + character[0])};  // From U+2400.
    } else {
      shown += character;
    }
    text.remove_prefix(std::max<size_t>(character.size(), 1));
  }
  return shown;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

std::vector<uint32_t> likeliest(std::span<const double> values, size_t most) {
  std::vector<uint32_t> positions(values.size());
  std::iota(positions.begin(), positions.end(), 0);
  if (values.size() <= most) return positions;
  std::partial_sort(positions.begin(), positions.begin() + most, positions.end(),
                    [&](uint32_t a, uint32_t b) { return values[a] != values[b] ? values[a] > values[b] : a < b; });
  positions.resize(most);
  std::sort(positions.begin(), positions.end());
  return positions;
}

std::string bar(double fraction) {
  constexpr std::array kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths = fraction > 0 ? std::lround(std::min(fraction, 1.0) * 20 * 8) : 0;
  std::string text;
  for (int full = 0; full < eighths / 8; ++full) text += "█";
  return text + kEighths[eighths % 8];
}

std::string grouped(uint64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string probability_text(double probability) {
  return probability > 0 && probability < 1e-4 ? fmt::format("{:.1e}", probability)
                                               : fmt::format("{:.4f}", probability);
}

std::string exp_text(double log_value, int digits) {
  if (std::abs(log_value) < 700 || !std::isfinite(log_value)) {
    const double value = std::exp(log_value);
    return fmt::format("{:.{}g}", value, value >= 1e6 && value < 1e10 ? 10 : digits);
  }
  const double log10 = log_value / std::numbers::ln10;
  const double exponent = std::floor(log10 + 0.2 * std::pow(10.0, -digits));  // So that 9.9999999 is not rounded to 10.
  return fmt::format("{:.{}g}e{:+.0f}", std::pow(10.0, log10 - exponent), digits, exponent);
}

}  // namespace mrf::cli
