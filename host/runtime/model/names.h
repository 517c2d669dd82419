// Distinct names, numbered in the order that they were added.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace mrf::runtime {

class NameList {
 public:
  // Throws, calling it a `kind` name, if it is empty, not UTF-8, or there already.
  void add(std::string_view name, const char* kind);

  size_t size() const { return names_.size(); }
  const std::string& operator[](size_t number) const { return names_[number]; }
  std::optional<uint32_t> find(std::string_view name) const;

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, uint32_t> numbers_;  // Without the names that spell their own number.
};

}  // namespace mrf::runtime
