// A conditional random field: attributes, and their weights.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/crf/encoding.h"
#include "host/runtime/model/model.h"
#include "mrf/plugin/training.hpp"

namespace mrf::runtime::crf {

struct Field {
  plugin::Features features() const;

  // The attribute's name and the weight's value, with the targets and the labels.
  mrf_crf_weight explain(uint64_t weight) const;

  // Without the weights that are zero, and the attributes that are left with none.
  Field pruned() const;

  // With only the attributes that another dictionary has, and a table's edges. `numbers` gets those of its weights
  // here.
  Field part_for(const Dictionary& used, std::vector<uint32_t>& numbers) const;

  // Takes each weight that `other` has for the same attribute, targets and labels.
  void copy_weights(const Field& other);

  Model network(const mrf_crf_input& input) const;

  Schema schema;
  Dictionary dictionary = {};
  std::vector<uint64_t> term_starts = {0};  // By attribute.
  std::vector<uint32_t> entries = {};       // By weight, rising within an attribute.
  std::vector<double> weights = {};
};

// In the form of schemas/mrfkit/crf.proto.
Field field_from_binary(std::string_view bytes);
std::string field_to_binary(const Field& field);

}  // namespace mrf::runtime::crf

struct mrf_crf {
  std::shared_ptr<const mrf::runtime::crf::Field> value;
};
