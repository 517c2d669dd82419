// From an input's text to the numbers of its tables' attributes.
#pragma once

#include <vector>

#include "host/crf/dictionary.h"
#include "host/crf/schema.h"

namespace mrf::runtime::crf {

// The attributes of one table after another, as mrf_example has them.
struct AttributeLists {
  // A value of 0, such as a feature that is False, changes no table. It matters only to the choice of weights.
  bool keeps_zeros = false;
  std::vector<uint64_t> starts = {0};
  std::vector<uint32_t> attributes = {};
  std::vector<bool> are_zero = {};  // Only if they are kept.
  std::vector<double> values = {};  // Empty while all the others are 1.

  double value(size_t position) const {
    return keeps_zeros && are_zero[position] ? 0 : values.empty() ? 1 : values[position];
  }
  size_t table_count() const { return starts.size() - 1; }

  // Adds to the list that is open, unless the attribute is kAbsent.
  void add(uint32_t attribute, double value) {
    if (attribute == kAbsent || (value == 0 && !keeps_zeros)) return;
    if (keeps_zeros) are_zero.push_back(value == 0);
    if ((value != 1 && value != 0) || !values.empty()) {
      values.resize(attributes.size(), 1);
      values.push_back(value);
    }
    attributes.push_back(attribute);
  }
  void end_list() { starts.push_back(attributes.size()); }
  void clear();

  // Without rows. The lists must not keep zeros.
  mrf_example example(const mrf_graph* graph, size_t first_table) const;
};

// It keeps its memory from one input to the next, and points into the last.
class Encoding {
 public:
  // Checks the input, and looks its attributes up.
  void read(const Schema& schema, const Dictionary& dictionary, const mrf_crf_input& input);

  const Topology& topology() const { return topology_; }

  // Adds the attributes that were not found to the dictionary.
  void learn(Dictionary& dictionary);

  // Those of the first table that were not found.
  std::vector<std::string_view> unknown_names() const;
  bool knows_a_node_attribute() const;

  // Leaves out those that were not found.
  void append_to(AttributeLists& lists) const;

 private:
  void list_row(const Schema& schema, const mrf_crf_input& input);
  void list_edges(const Schema& schema, const mrf_crf_input& input);
  void list(uint32_t group, std::span<const mrf_crf_attribute> attributes);

  Topology topology_;
  std::vector<Key> keys_;
  std::vector<double> values_;
  std::vector<size_t> ends_;  // By table.
  std::vector<uint32_t> numbers_;
};

// Null where it is unknown.
inline const char* label_of(const mrf_crf_input& input, uint32_t node) {
  return input.labels != nullptr ? input.labels[node] : nullptr;
}

}  // namespace mrf::runtime::crf
