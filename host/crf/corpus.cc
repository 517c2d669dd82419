#include "host/crf/corpus.h"

#include <algorithm>

namespace mrf::runtime::crf {

// From the data's numbers to the field's.
struct Corpus::Translation {
  Translation(const Data& data, const Field& field) : attributes(data.dictionary.size()) {
    std::vector<Key> keys;
    for (uint32_t number = 0; number < data.dictionary.size(); ++number) keys.push_back(data.dictionary.key(number));
    field.dictionary.find_all(keys, attributes.data());
    for (size_t target = 0; target < data.schema.targets.size(); ++target) {
      const NameList& names = data.schema.targets[target].labels;
      std::vector<int32_t>& numbers = labels.emplace_back();
      for (size_t label = 0; label < names.size(); ++label) {
        const auto number = field.schema.targets[target].labels.find(names[label]);
        numbers.push_back(number ? static_cast<int32_t>(*number) : MRF_UNOBSERVED);
      }
    }
    for (uint32_t edge = 0; edge < field.schema.edges.size(); ++edge) {
      edges.push_back(field.dictionary.find({field.schema.edge_group(edge), ""}));
    }
  }

  std::vector<uint32_t> attributes;
  std::vector<std::vector<int32_t>> labels;  // By target.
  std::vector<uint32_t> edges;               // The one attribute of each of a table's edges.
};

Corpus::Corpus(const Data& data, const Field& field, uint64_t memory_limit) {
  const Translation translation(data, field);
  lists_.attributes.reserve(data.lists.attributes.size());
  std::vector<const Graph*> kept;
  for (const auto& [topology, inputs] : data.inputs) {
    const Graph& graph =
        graphs_.emplace_back(structures_.emplace_back(field.schema.graph_of(topology, memory_limit)).view());
    for (const Data::Input& input : inputs) {
      const std::span labels(&data.labels[input.first_node], topology.node_count);
      if (std::ranges::count(labels, MRF_UNOBSERVED) == topology.node_count) continue;
      append(data, translation, input, topology.node_count);
      kept.push_back(&graph);
      weights_.push_back(input.weight);
    }
  }

  size_t first_table = 0;
  size_t first_node = 0;
  examples_.reserve(kept.size());
  for (const Graph* graph : kept) {
    mrf_example& example = examples_.emplace_back(lists_.example(graph, first_table));
    example.row_count = 1;
    example.rows = &labels_[first_node];
    example.row_weights = &weights_[pointers_.size()];
    pointers_.push_back(&example);
    first_table += graph->table_count;
    first_node += graph->variable_count;
  }
}

void Corpus::append(const Data& data, const Translation& translation, const Data::Input& input, uint32_t node_count) {
  for (size_t table = input.first_table; table < input.first_table + input.table_count; ++table) {
    for (size_t at = data.lists.starts[table]; at < data.lists.starts[table + 1]; ++at) {
      lists_.add(translation.attributes[data.lists.attributes[at]], data.lists.value(at));
    }
    lists_.end_list();
  }
  for (const uint32_t attribute : translation.edges) {
    lists_.add(attribute, 1);
    lists_.end_list();
  }
  for (uint32_t node = 0; node < node_count; ++node) {
    const int32_t label = data.labels[input.first_node + node];
    labels_.push_back(label < 0 ? label : translation.labels[data.schema.target_of(node)][label]);
  }
}

}  // namespace mrf::runtime::crf
