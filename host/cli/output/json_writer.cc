#include "host/cli/output/json_writer.h"

#include <fmt/compile.h>

#include <array>
#include <cmath>
#include <utility>

#include "host/cli/output/text.h"

namespace mrf::cli {

inline void JsonWriter::separate() {
  if (!std::exchange(follows_value_, true)) return;
  out_.write(',');
  out_.write(' ');
}

inline void JsonWriter::literal(std::string_view text) {
  separate();
  out_.write(text);
}

bool JsonWriter::open(Container container) {
  separate();
  out_.write(container == Container::kObject ? '{' : '[');
  follows_value_ = false;
  ++depth_;
  return true;
}

void JsonWriter::close(Container container) {
  out_.write(container == Container::kObject ? '}' : ']');
  follows_value_ = --depth_ > 0;
  if (depth_ == 0) out_.write('\n');
}

void JsonWriter::put_key(std::string_view name) {
  put_text(name);
  out_.write(':');
  out_.write(' ');
  follows_value_ = false;
}

void JsonWriter::put_text(std::string_view text) {
  separate();
  out_.write('"');
  const auto is_plain = [](uint8_t byte) { return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\'; };
  size_t at = 0;
  while (at < text.size() && is_plain(text[at])) ++at;
  out_.write(text.substr(0, at));
  for (; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    if (byte < ' ') {
      out_.print("\\u{:04x}", byte);
    } else if (byte < 0x80) {
      if (byte == '"' || byte == '\\') out_.write('\\');
      out_.write(text[at]);
    } else if (const size_t length = character_length(text.substr(at)); length > 0) {
      out_.write(text.substr(at, length));
      at += length - 1;
    } else {
      out_.write("\\ufffd");
    }
  }
  out_.write('"');
}

void JsonWriter::put_real(double number) {
  if (!std::isfinite(number)) return put_null();
  std::array<char, 32> digits;
  literal({digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number)});
}

void JsonWriter::put_signed(int64_t number) { literal(fmt::format_int(number).c_str()); }
void JsonWriter::put_unsigned(uint64_t number) { literal(fmt::format_int(number).c_str()); }
void JsonWriter::put_flag(bool flag) { literal(flag ? "true" : "false"); }
void JsonWriter::put_null() { literal("null"); }

}  // namespace mrf::cli
