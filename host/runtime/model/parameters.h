// What fitting may change in a model. A table is one of three kinds:
//   plain          each entry that is not zero is a parameter
//   frozen         nothing is
//   with features  its log-values are a fixed base plus multiples of named weights, and only those weights are
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "host/runtime/model/names.h"

namespace mrf::runtime {

// Adds coefficients[i] * weight to the log-value of entries[i].
struct Feature {
  uint32_t weight;
  std::vector<uint32_t> entries;
  std::vector<double> coefficients;
};

struct FeatureTable {
  std::vector<double> base;
  std::vector<Feature> features;
};

struct Parameters {
  bool is_plain(uint32_t table) const { return !frozen.contains(table) && !feature_tables.contains(table); }

  NameList weight_names;
  std::vector<double> weights;
  std::map<uint32_t, FeatureTable> feature_tables;
  std::set<uint32_t> frozen;
};

}  // namespace mrf::runtime
