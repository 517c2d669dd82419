#include "host/crf/field.h"

#include <algorithm>
#include <map>

#include "core/training/feature_map.h"
#include "host/runtime/messages.h"

namespace mrf::runtime::crf {
namespace {

// A group by the names of its targets, which mean the same in another model.
std::vector<std::string_view> group_name(const Schema& schema, uint32_t group) {
  const mrf_crf_weight place = schema.explain(group, 0);
  std::vector<std::string_view> names;
  for (uint32_t node = 0; node < place.node_count; ++node) names.emplace_back(schema.targets[place.targets[node]].name);
  return names;
}

// The entry with the same labels in a group of another model, or kAbsent.
uint32_t translate_entry(const Schema& from, const mrf_crf_weight& place, const Schema& to, uint32_t group) {
  const mrf_crf_weight there = to.explain(group, 0);
  uint32_t entry = 0;
  for (uint32_t node = 0; node < place.node_count; ++node) {
    const NameList& labels = to.targets[there.targets[node]].labels;
    const auto label = labels.find(from.targets[place.targets[node]].labels[place.labels[node]]);
    if (!label) return kAbsent;
    entry = entry * labels.size() + *label;
  }
  return entry;
}

}  // namespace

plugin::Features Field::features() const {
  auto features = sized<mrf_features>();
  features.weight_count = entries.size();
  features.attribute_count = dictionary.size();
  features.term_starts = term_starts.data();
  features.entries = entries.data();
  return plugin::Features(&features);
}

mrf_crf_weight Field::explain(uint64_t weight) const {
  if (weight >= weights.size()) fail(MRF_INVALID, "the model has only {} weights", weights.size());
  const auto attribute = std::upper_bound(term_starts.begin(), term_starts.end(), weight) - term_starts.begin() - 1;
  mrf_crf_weight explained = schema.explain(dictionary.group(attribute), entries[weight]);
  explained.attribute = {dictionary.name(attribute).data(), weights[weight], dictionary.name(attribute).size()};
  return explained;
}

Field Field::pruned() const {
  Field kept{schema};
  std::vector<Key> keys;
  for (uint32_t attribute = 0; attribute < dictionary.size(); ++attribute) {
    for (size_t term = term_starts[attribute]; term < term_starts[attribute + 1]; ++term) {
      if (weights[term] == 0) continue;
      kept.entries.push_back(entries[term]);
      kept.weights.push_back(weights[term]);
    }
    if (kept.weights.size() == kept.term_starts.back()) continue;
    kept.term_starts.push_back(kept.weights.size());
    keys.push_back(dictionary.key(attribute));
  }
  kept.dictionary.add_all(keys);
  return kept;
}

Field Field::part_for(const Dictionary& used, std::vector<uint32_t>& numbers) const {
  std::vector<Key> keys;
  for (uint32_t number = 0; number < used.size(); ++number) keys.push_back(used.key(number));
  for (uint32_t edge = 0; edge < schema.edges.size(); ++edge) keys.emplace_back(schema.edge_group(edge), "");
  std::vector<uint32_t> attributes(keys.size());
  dictionary.find_all(keys, attributes.data());
  std::erase(attributes, kAbsent);
  std::ranges::sort(attributes);
  Field part{schema};
  keys.clear();
  for (const uint32_t attribute : attributes) {
    for (size_t term = term_starts[attribute]; term < term_starts[attribute + 1]; ++term) {
      numbers.push_back(term);
      part.entries.push_back(entries[term]);
    }
    part.term_starts.push_back(part.entries.size());
    keys.push_back(dictionary.key(attribute));
  }
  part.dictionary.add_all(keys);
  return part;
}

void Field::copy_weights(const Field& other) {
  if (other.schema.shape != schema.shape) fail(MRF_INVALID, "the starting model is for inputs of another shape");
  std::map<std::vector<std::string_view>, uint32_t> groups;
  for (uint32_t group = 0; group < schema.group_count(); ++group) groups[group_name(schema, group)] = group;

  for (uint32_t theirs = 0; theirs < other.dictionary.size(); ++theirs) {
    const uint32_t their_group = other.dictionary.group(theirs);
    const auto group = groups.find(group_name(other.schema, their_group));
    const uint32_t ours =
        group != groups.end() ? dictionary.find({group->second, other.dictionary.name(theirs)}) : kAbsent;
    if (ours == kAbsent) continue;
    const std::span terms(entries.data() + term_starts[ours], entries.data() + term_starts[ours + 1]);
    for (size_t term = other.term_starts[theirs]; term < other.term_starts[theirs + 1]; ++term) {
      const uint32_t entry =
          translate_entry(other.schema, other.schema.explain(their_group, other.entries[term]), schema, group->second);
      const auto found = std::lower_bound(terms.begin(), terms.end(), entry);
      if (found != terms.end() && *found == entry) weights[&*found - entries.data()] = other.weights[term];
    }
  }
}

Model Field::network(const mrf_crf_input& input) const {
  Encoding encoding;
  AttributeLists lists;
  encoding.read(schema, dictionary, input);
  encoding.append_to(lists);
  const core::FactorGraph structure = schema.graph_of(encoding.topology(), 2 * sizeof(double) * MRF_MAX_ENTRY_TOTAL);
  const Graph graph = structure.view();
  const mrf_example example = lists.example(&graph, 0);
  std::vector<double> log_tables(graph.entry_total());
  core::fill_tables(features(), plugin::Example(&example), weights, log_tables);

  Model model;
  for (uint32_t node = 0; node < graph.variable_count; ++node) {
    const Target& target = schema.targets[schema.target_of(node)];
    std::vector<std::string_view> states;
    for (size_t label = 0; label < target.labels.size(); ++label) states.emplace_back(target.labels[label]);
    model.add_variable(schema.is_table() ? target.name : std::to_string(node), states);
  }
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    if (graph.factor_tables[factor] == factor) {
      model.add_factor(graph.scope(factor), graph.table_of(factor, log_tables.data()), MRF_LOG_VALUES);
    } else {
      model.add_tied_factor(graph.scope(factor), graph.factor_tables[factor]);
    }
  }
  return model;
}

}  // namespace mrf::runtime::crf
