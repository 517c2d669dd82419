// Streams JSON, since an answer can hold millions of numbers.
//
//   JsonWriter json(out);
//   json.object([&] {
//     json.member("log_z", 1.5);
//     json.key("warnings").values(sentences);
//     json.key("rows").array([&] { for (...) json.object([&] { ... }); });
//   });
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "host/cli/output/output.h"

namespace mrf::cli {

// The outermost value is followed by a line end.
class JsonWriter {
 public:
  explicit JsonWriter(Output& out) : out_(out) {}

  template <class Members>
  void object(const Members& members) {
    open('{');
    members();
    close('}');
  }

  template <class Items>
  void array(const Items& items) {
    open('[');
    items();
    close(']');
  }

  JsonWriter& key(std::string_view name);

  void value(std::string_view text);  // A byte that is not UTF-8 becomes U+FFFD.
  void value(double number);          // In full, and null unless it is finite.
  void value(std::nullptr_t) { literal("null"); }
  void value(const char* text) { value(std::string_view(text)); }

  template <std::integral Integer>
  void value(Integer number) {
    literal(fmt::format("{}", number));
  }

  template <class Value>
  void value(const std::optional<Value>& item) {
    item ? value(*item) : value(nullptr);
  }

  template <class Range>
  void values(const Range& range) {
    array([&] {
      for (const auto& item : range) value(item);
    });
  }

  template <class Value>
  void member(std::string_view name, const Value& item) {
    key(name).value(item);
  }

 private:
  void separate();
  void literal(std::string_view text);
  void open(char bracket);
  void close(char bracket);

  Output& out_;
  uint32_t depth_ = 0;
  bool follows_value_ = false;
};

}  // namespace mrf::cli
