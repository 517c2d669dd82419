#include "host/storage/json.h"

#include <fmt/format.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <boost/iterator/iterator_facade.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/units.h"
#include "host/files/input.h"
#include "host/files/text.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

using Field = google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Reads text through a position that the reader can see too.
class Cursor : public boost::iterator_facade<Cursor, const char, boost::single_pass_traversal_tag> {
 public:
  explicit Cursor(const char** position) : position_(position) {}
  void increment() { ++*position_; }
  bool equal(const Cursor& other) const { return *position_ == *other.position_; }
  const char& dereference() const { return **position_; }

 private:
  const char** position_;
};

// Fills a message from the events of nlohmann's parser. A number may stand for its own text, as in "states": [0, 1].
class JsonReader {
 public:
  JsonReader(std::string_view text, Message& root) : text_(text), position_(text.data()), root_(root) {}

  JsonOffsets read() {
    const char* end = text_.data() + text_.size();
    at([&] { return fmt::format("line {}", line_at(text_, offset())); },
       [&] {
         nlohmann::json::sax_parse(Cursor(&position_), Cursor(&end), this, nlohmann::json::input_format_t::json,
                                   /*strict=*/true, /*ignore_comments=*/true);
       });
    return std::move(offsets_);
  }

  bool start_object(size_t /*size*/) {
    Message* message = &root_;
    if (!open_.empty()) {
      const Field* field = expect(Field::CPPTYPE_MESSAGE, "an object");
      message =
          field->is_repeated() ? access()->AddMessage(object(), field) : access()->MutableMessage(object(), field);
    }
    open_.push_back({message});
    offsets_.emplace_back(message, offset());
    return true;
  }

  bool key(const std::string& name) {
    const auto* type = object()->GetDescriptor();
    const Field* field = type->FindFieldByName(name);
    if (field == nullptr) field = type->FindFieldByCamelcaseName(name);
    if (field == nullptr) {
      fail(MRF_INVALID, "unknown key \"{}\"; the keys here are {}", files::excerpt(name),
           listing(type->field_count(),
                   [&](size_t i) { return std::string(type->field(static_cast<int>(i))->name()); }));
    }
    const uint64_t bit = uint64_t{1} << field->index();
    if ((open_.back().seen & bit) != 0) fail(MRF_INVALID, "the key \"{}\" is there twice", name);
    open_.back().seen |= bit;
    open_.back().field = field;
    return true;
  }

  bool end_object() {
    open_.pop_back();
    return true;
  }

  bool start_array(size_t /*size*/) {
    if (open_.empty() || !open_.back().field->is_repeated() || open_.back().in_list) refuse("a list");
    return open_.back().in_list = true;
  }

  bool end_array() {
    open_.back().in_list = false;
    return true;
  }

  bool string(const std::string& text) {
    if (text == "-Infinity" || text == "-inf") return number_float(-HUGE_VAL, text);
    return set(expect(Field::CPPTYPE_STRING, "text"), text);
  }

  bool number_float(double number, const std::string& text) {
    switch (open_.empty() ? Field::CPPTYPE_MESSAGE : open_.back().field->cpp_type()) {
      case Field::CPPTYPE_STRING:
        return set(expect(Field::CPPTYPE_STRING, "a number"), text);
      case Field::CPPTYPE_UINT32:
        return set(expect(Field::CPPTYPE_UINT32, "a number"), whole<uint32_t>(number, text));
      case Field::CPPTYPE_UINT64:
        return set(expect(Field::CPPTYPE_UINT64, "a number"), whole<uint64_t>(number, text));
      default:
        return set(expect(Field::CPPTYPE_DOUBLE, "a number"), representable(number, text));
    }
  }

  bool number_integer(int64_t number) { return number_float(static_cast<double>(number), std::to_string(number)); }
  bool number_unsigned(uint64_t number) { return number_float(static_cast<double>(number), std::to_string(number)); }

  bool boolean(bool truth) {
    const char* text = truth ? "true" : "false";
    const bool as_text = !open_.empty() && open_.back().field->cpp_type() == Field::CPPTYPE_STRING;
    return as_text ? string(text) : set(expect(Field::CPPTYPE_BOOL, text), truth);
  }

  bool null() { refuse("null"); }
  bool binary(const nlohmann::json::binary_t& /*bytes*/) { refuse("binary data"); }

  // The library's message reads "[its code] parse error at its position: the cause".
  static bool parse_error(size_t /*offset*/, const std::string& /*token*/, const std::exception& error) {
    const std::string_view message = error.what();
    const size_t cause = std::min(message.find(": "), message.rfind("number overflow") - 2);
    fail(MRF_INVALID, "this is not valid JSON: {:.200}", cause < message.size() ? message.substr(cause + 2) : message);
  }

 private:
  struct Object {
    Message* message;
    const Field* field = nullptr;
    bool in_list = false;
    uint64_t seen = 0;  // A bit for each field.
  };

  // Of the last character read.
  size_t offset() const { return std::max<ptrdiff_t>(position_ - text_.data() - 1, 0); }
  Message* object() const { return open_.back().message; }
  const google::protobuf::Reflection* access() const { return object()->GetReflection(); }

  [[noreturn]] void refuse(std::string_view found) const {
    if (open_.empty()) fail(MRF_INVALID, "expected a JSON object, and found {}", found);
    const Field* field = open_.back().field;
    const auto type = field->cpp_type();
    const std::string_view kind = type == Field::CPPTYPE_MESSAGE  ? "object"
                                  : type == Field::CPPTYPE_STRING ? "name"
                                  : type == Field::CPPTYPE_BOOL   ? "true or false"
                                                                  : "number";
    fail(MRF_INVALID, "\"{}\" takes one {}{}{}, and has {}", std::string(field->name()),
         field->is_repeated() ? "flat list of " : "", kind, field->is_repeated() ? "s" : "", found);
  }

  const Field* expect(Field::CppType type, std::string_view found) const {
    if (open_.empty()) refuse(found);
    const Object& open = open_.back();
    if (open.field->cpp_type() != type || open.field->is_repeated() != open.in_list) refuse(found);
    return open.field;
  }

  template <class Whole>
  static Whole whole(double number, const std::string& text) {
    if (number >= 0 && number < std::ldexp(1.0, 8 * sizeof(Whole)) && number == std::floor(number)) {
      return static_cast<Whole>(number);
    }
    fail(MRF_INVALID, "{} is not a whole number in range", text);
  }

  // 1e-400 would quietly become a hard zero.
  static double representable(double number, const std::string& text) {
    if (number != 0 || text.find_first_of("123456789") >= text.find_first_of("eE")) return number;
    fail(MRF_INVALID, "{} is too small for a double; give such a table as \"log_values\"", text);
  }

  template <class T>
  bool set(const Field* field, const T& value) {
    using Reflection = google::protobuf::Reflection;
    [[maybe_unused]] const auto put = [&](auto add, auto assign) {
      (access()->*(field->is_repeated() ? add : assign))(object(), field, value);
    };
    if constexpr (std::is_same_v<T, std::string>) {  // These two have overloads in some versions.
      field->is_repeated() ? access()->AddString(object(), field, value) : access()->SetString(object(), field, value);
    }
    if constexpr (std::is_same_v<T, double>) put(&Reflection::AddDouble, &Reflection::SetDouble);
    if constexpr (std::is_same_v<T, uint32_t>) put(&Reflection::AddUInt32, &Reflection::SetUInt32);
    if constexpr (std::is_same_v<T, uint64_t>) put(&Reflection::AddUInt64, &Reflection::SetUInt64);
    if constexpr (std::is_same_v<T, bool>) put(&Reflection::AddBool, &Reflection::SetBool);
    return true;
  }

  std::string_view text_;
  const char* position_;
  Message& root_;
  std::vector<Object> open_;
  JsonOffsets offsets_;
};

}  // namespace

JsonOffsets read_json(std::string_view text, Message& message) { return JsonReader(text, message).read(); }

size_t line_at(std::string_view text, size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return 1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
}

}  // namespace mrf::runtime
