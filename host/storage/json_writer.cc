#include <fmt/format.h>
#include <google/protobuf/message.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "host/storage/json.h"

namespace mrf::runtime {
namespace {

using Field = google::protobuf::FieldDescriptor;
using google::protobuf::Message;

void append_object(std::string& text, const Message& message, bool top);

// Element `index` of a list, or with -1 the field's only value.
void append_value(std::string& text, const Message& message, const Field* field, int index) {
  const auto* access = message.GetReflection();
  using Reflection = google::protobuf::Reflection;
  const auto get = [&](auto only, auto element) {
    return index < 0 ? (access->*only)(message, field) : (access->*element)(message, field, index);
  };
  const auto print = [&](auto value) { fmt::format_to(std::back_inserter(text), "{}", value); };
  switch (field->cpp_type()) {
    case Field::CPPTYPE_MESSAGE:
      return append_object(
          text, index < 0 ? access->GetMessage(message, field) : access->GetRepeatedMessage(message, field, index),
          false);
    case Field::CPPTYPE_STRING:
      return print(nlohmann::json(get(&Reflection::GetString, &Reflection::GetRepeatedString)).dump());
    case Field::CPPTYPE_UINT32:
      return print(get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32));
    case Field::CPPTYPE_UINT64:
      return print(get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64));
    case Field::CPPTYPE_BOOL:
      return print(get(&Reflection::GetBool, &Reflection::GetRepeatedBool));
    default:
      const double number = get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble);
      return number == -HUGE_VAL ? print("\"-Infinity\"") : print(number);
  }
}

void append_object(std::string& text, const Message& message, bool top) {
  std::vector<const Field*> fields;
  message.GetReflection()->ListFields(message, &fields);
  text += '{';
  for (const Field* field : fields) {
    if (field != fields.front()) text += top ? "," : ", ";
    text += (top ? "\n  \"" : "\"") + std::string(field->name()) + "\": ";
    if (!field->is_repeated()) {
      append_value(text, message, field, -1);
      continue;
    }
    const bool tall = top && field->cpp_type() == Field::CPPTYPE_MESSAGE;
    text += tall ? "[\n    " : "[";
    for (int index = 0; index < message.GetReflection()->FieldSize(message, field); ++index) {
      if (index > 0) text += tall ? ",\n    " : ", ";
      append_value(text, message, field, index);
    }
    text += tall ? "\n  ]" : "]";
  }
  text += top ? "\n}\n" : "}";
}

}  // namespace

std::string write_json(const Message& message) {
  std::string text;
  append_object(text, message, true);
  if (text.size() > files::kMaxFileBytes) {
    fail(MRF_TOO_LARGE, "it would take {}, and a JSON file holds at most 2 GiB",
         core::say_bytes(static_cast<double>(text.size())));
  }
  return text;
}

}  // namespace mrf::runtime
