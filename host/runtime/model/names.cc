#include "host/runtime/model/names.h"

#include <charconv>

#include "host/files/text.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {

NameList::NameList(size_t numeral_count) : numeral_count_(numeral_count), numerals_(std::make_shared<Numerals>()) {}

const std::vector<std::string>& NameList::numerals() const {
  std::call_once(numerals_->spelt, [&] {
    numerals_->names.resize(numeral_count_);
    for (size_t number = 0; number < numeral_count_; ++number) numerals_->names[number] = std::to_string(number);
  });
  return numerals_->names;
}

void NameList::add(std::string_view name, const char* kind) {
  if (name.empty()) fail(MRF_INVALID, "a {} has no name", kind);
  if (!files::is_text(name)) fail(MRF_INVALID, "a {} name is not UTF-8 text", kind);
  if (find(name)) fail(MRF_INVALID, "the {} \"{}\" is there twice", kind, name);
  if (name != std::to_string(size())) numbers_.emplace(name, size());
  names_.emplace_back(name);
}

std::optional<uint32_t> NameList::find(std::string_view name) const {
  uint32_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  if (number < numeral_count_ ? name == std::to_string(number) : number < size() && (*this)[number] == name) {
    return number;
  }
  const auto found = numbers_.find(std::string(name));
  return found != numbers_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace mrf::runtime
