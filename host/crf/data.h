// Inputs to train on, as numbers.
#pragma once

#include <map>
#include <vector>

#include "host/crf/encoding.h"

namespace mrf::runtime::crf {

struct Data {
  struct Input {
    size_t first_table;
    size_t table_count;
    size_t first_node;
    double weight;
  };

  explicit Data(Schema shared) : schema(std::move(shared)) {}

  // An input that is refused changes nothing that training would see.
  void add(const mrf_crf_input& input);

  Schema schema;  // A table's has no edges yet: training chooses them.
  Dictionary dictionary;
  std::map<Topology, std::vector<Input>> inputs;
  AttributeLists lists = {.keeps_zeros = true};
  std::vector<int32_t> labels;  // By node.

 private:
  void add_new_labels(const mrf_crf_input& input);

  Encoding encoding_;
};

}  // namespace mrf::runtime::crf

struct mrf_crf_data : mrf::runtime::crf::Data {
  using Data::Data;
};
