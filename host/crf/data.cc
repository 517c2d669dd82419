#include "host/crf/data.h"

#include "host/runtime/messages.h"

namespace mrf::runtime::crf {

void Data::add(const mrf_crf_input& input) {
  if (!(input.weight >= 0 && input.weight <= MRF_CRF_MAX_VALUE)) {
    fail(MRF_INVALID, "an input has the weight {}; it must be positive, and at most {:g}", input.weight,
         MRF_CRF_MAX_VALUE);
  }
  encoding_.read(schema, dictionary, input);
  encoding_.learn(dictionary);
  add_new_labels(input);

  const size_t first_table = lists.table_count();
  encoding_.append_to(lists);
  inputs[encoding_.topology()].push_back(
      {first_table, lists.table_count() - first_table, labels.size(), input.weight > 0 ? input.weight : 1});
  for (uint32_t node = 0; node < input.node_count; ++node) {
    const char* label = label_of(input, node);
    const NameList& known = schema.targets[schema.target_of(node)].labels;
    labels.push_back(label != nullptr ? static_cast<int32_t>(*known.find(label)) : MRF_UNOBSERVED);
  }
}

// All or none of them.
void Data::add_new_labels(const mrf_crf_input& input) {
  std::map<uint32_t, Target> changed;
  for (uint32_t node = 0; node < input.node_count; ++node) {
    const char* label = label_of(input, node);
    const uint32_t number = schema.target_of(node);
    if (label == nullptr || schema.targets[number].labels.find(label)) continue;
    Target& target = changed.try_emplace(number, schema.targets[number]).first->second;
    if (!target.labels.find(label)) target.add_label(label);
  }
  for (auto& [number, target] : changed) schema.targets[number] = std::move(target);
}

}  // namespace mrf::runtime::crf
