// Merges equal rows, adding up their weights.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace mrf::core {

class DistinctRows {
 public:
  // Returns the row's number among the distinct ones, which are in the order of their first occurrence.
  size_t add(std::span<const int32_t> row, double weight) {
    const size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(row.data()), row.size_bytes()});
    for (auto [at, end] = numbers_.equal_range(hash); at != end; ++at) {
      if (!std::equal(row.begin(), row.end(), states.data() + at->second * row.size())) continue;
      weights[at->second] += weight;
      return at->second;
    }
    numbers_.emplace(hash, weights.size());
    states.insert(states.end(), row.begin(), row.end());
    weights.push_back(weight);
    return weights.size() - 1;
  }

  std::vector<int32_t> states;
  std::vector<double> weights;

 private:
  std::unordered_multimap<size_t, size_t> numbers_;  // By hash.
};

}  // namespace mrf::core
