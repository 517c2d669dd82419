// Distinct names, numbered in the order that they were added.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace mrf::runtime {

class NameList {
 public:
  // It begins with "0", "1" and so on, which are not spelt out until one is read.
  explicit NameList(size_t numeral_count);
  NameList() = default;

  // Throws, calling it a `kind` name, if it is empty, not UTF-8, or there already.
  void add(std::string_view name, const char* kind);

  size_t size() const { return numeral_count_ + names_.size(); }
  const std::string& operator[](size_t number) const {
    return number < numeral_count_ ? numerals()[number] : names_[number - numeral_count_];
  }
  std::optional<uint32_t> find(std::string_view name) const;

 private:
  struct Numerals {
    std::once_flag spelt;
    std::vector<std::string> names;
  };

  const std::vector<std::string>& numerals() const;

  size_t numeral_count_ = 0;
  std::shared_ptr<Numerals> numerals_;  // Copies of the list share them.
  std::vector<std::string> names_;
  std::unordered_map<std::string, uint32_t> numbers_;  // Without the names that spell their own number.
};

}  // namespace mrf::runtime
