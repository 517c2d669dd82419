// Takes named values as a stream, since an answer can hold millions of numbers. The command's writer prints JSON, and
// Python's makes objects.
//
//   out.member("log_z", 1.5);
//   out.key("warnings").values(sentences);
//   out.key("rows").array([&] { for (...) out.object([&] { ... }); });
//
// The `write_` functions of this folder give the members of one object, so that a caller can add its own. Those that
// take `warnings` do so because the command lists all that it has printed, and Python only those of the one call.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mrf {
class Model;
}

namespace mrf::reports {

using Warnings = std::span<const std::string>;

// libmrf gives NaN for a figure that it does not have.
inline std::optional<double> if_known(double figure) {
  return std::isnan(figure) ? std::nullopt : std::optional(figure);
}

class Writer {
 public:
  virtual ~Writer() = default;

  Writer& key(std::string_view name) {
    put_key(name);
    return *this;
  }

  // A writer may have no use for a key. It then calls neither of these functions, so the value costs nothing.
  template <class Members>
  void object(const Members& members) {
    if (!open(Container::kObject)) return;
    members();
    close(Container::kObject);
  }

  template <class Items>
  void array(const Items& items) {
    if (!open(Container::kArray)) return;
    items();
    close(Container::kArray);
  }

  void value(std::string_view text) { put_text(text); }
  void value(const char* text) { put_text(text); }
  void value(double number) { put_real(number); }
  void value(std::nullptr_t) { put_null(); }

  template <std::integral Integer>
  void value(Integer number) {
    if constexpr (std::same_as<Integer, bool>) {
      put_flag(number);
    } else if constexpr (std::signed_integral<Integer>) {
      put_signed(number);
    } else {
      put_unsigned(number);
    }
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

  void member_if_known(std::string_view name, double figure) {
    if (!std::isnan(figure)) member(name, figure);
  }

  // A square one, as an array of its rows.
  void matrix(size_t width, const double* cells) {
    array([&] {
      for (size_t row = 0; row < width; ++row)
        numbers(width, [&](size_t column) { return cells[row * width + column]; });
    });
  }

  // These are made of the values above, unless a writer has a better form for them.

  // An array of at(0), at(1) and so on.
  virtual void numbers(size_t count, const std::function<double(size_t)>& at);

  // {variable: {state: number}}
  virtual void by_state(const Model& model, const double* numbers);

  virtual void path(std::string_view bytes) { value(bytes); }

 protected:
  enum class Container { kObject, kArray };

 private:
  virtual void put_key(std::string_view name) = 0;
  virtual void put_text(std::string_view text) = 0;  // It need not be UTF-8.
  virtual void put_real(double number) = 0;
  virtual void put_signed(int64_t number) = 0;
  virtual void put_unsigned(uint64_t number) = 0;
  virtual void put_flag(bool flag) = 0;
  virtual void put_null() = 0;
  virtual bool open(Container container) = 0;  // False skips it.
  virtual void close(Container container) = 0;
};

}  // namespace mrf::reports
