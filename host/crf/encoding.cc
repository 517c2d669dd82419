#include "host/crf/encoding.h"

#include <algorithm>
#include <cmath>

#include "host/files/text.h"
#include "host/runtime/arguments.h"

namespace mrf::runtime::crf {
namespace {

using Attributes = std::span<const mrf_crf_attribute>;

constexpr std::array<mrf_crf_attribute, 1> kAlways = {{{"", 1, 0}}};

std::string_view name_of(const mrf_crf_attribute& attribute) {
  const char* name = &required(attribute.name, "an attribute's name");
  return attribute.length > 0 ? std::string_view(name, attribute.length) : name;
}

Attributes attribute_list(const mrf_crf_input& input, size_t index) {
  const uint64_t* starts = &required(input.starts, "starts") + index;
  if (starts[1] < starts[0]) fail(MRF_INVALID, "the starts of the attribute lists must not fall");
  return c_array(input.attributes, starts[1], "attributes").subspan(starts[0]);
}

bool are_alike(Attributes first, Attributes second) {
  return std::ranges::equal(
      first, second, [](const auto& a, const auto& b) { return a.value == b.value && name_of(a) == name_of(b); });
}

void check_counts(const Schema& schema, const mrf_crf_input& input) {
  if (input.node_count == 0) fail(MRF_INVALID, "an input has no nodes");
  if (std::max(input.node_count, input.edge_count) > MRF_CRF_MAX_NODES) {
    fail(MRF_TOO_LARGE, "an input has more than {} nodes or edges", +MRF_CRF_MAX_NODES);
  }
  if (schema.is_table() && (input.node_count != schema.targets.size() || input.edge_count > 0)) {
    fail(MRF_INVALID, "a row must have a node for each of the {} targets, and no edges", schema.targets.size());
  }
  if (schema.shape == MRF_CRF_SEQUENCE && input.edge_count != 0 && input.edge_count != input.node_count - 1) {
    fail(MRF_INVALID, "a sequence of {} nodes cannot have {} edges", input.node_count, input.edge_count);
  }
}

void check_edges(std::span<const uint32_t> ends, uint32_t node_count) {
  for (size_t end = 0; end < ends.size(); ++end) {
    if (ends[end] >= node_count) {
      fail(MRF_INVALID, "edge {} names node {}, but the nodes are 0 to {}", end / 2, ends[end], node_count - 1);
    }
    if (ends[end] == ends[end ^ 1]) fail(MRF_INVALID, "edge {} joins node {} to itself", end / 2, ends[end]);
  }
}

}  // namespace

void AttributeLists::clear() {
  starts.resize(1);
  attributes.clear();
  are_zero.clear();
  values.clear();
}

mrf_example AttributeLists::example(const mrf_graph* graph, size_t first_table) const {
  auto example = sized<mrf_example>();
  example.graph = graph;
  example.attribute_starts = &starts[first_table];
  example.attributes = attributes.data();
  example.values = values.empty() ? nullptr : values.data();
  return example;
}

void Encoding::read(const Schema& schema, const Dictionary& dictionary, const mrf_crf_input& input) {
  check_counts(schema, input);
  topology_ = {input.node_count};
  keys_.clear();
  values_.clear();
  ends_.clear();
  if (schema.is_table()) {
    list_row(schema, input);
  } else {
    for (uint32_t node = 0; node < input.node_count; ++node) list(0, attribute_list(input, node));
    list_edges(schema, input);
  }
  numbers_.resize(keys_.size());
  dictionary.find_all(keys_, numbers_.data());
}

void Encoding::list_row(const Schema& schema, const mrf_crf_input& input) {
  for (uint32_t target = 0; target < input.node_count; ++target) {
    keys_.emplace_back(target, "");
    values_.push_back(1);
    list(target, attribute_list(input, 0));
  }
  for (uint32_t edge = 0; edge < schema.edges.size(); ++edge) list(schema.edge_group(edge), kAlways);
}

// Edges that all have the same attributes share one table.
void Encoding::list_edges(const Schema& schema, const mrf_crf_input& input) {
  const auto ends = c_array(input.edges, schema.shape == MRF_CRF_GRAPH ? 2 * input.edge_count : 0, "edges");
  check_edges(ends, input.node_count);
  if (input.edge_count == 0 && (schema.shape == MRF_CRF_GRAPH || input.node_count == 1)) return;

  const Attributes first = input.edge_count > 0 ? attribute_list(input, input.node_count) : kAlways;
  bool shared = true;
  for (uint32_t edge = 1; shared && edge < input.edge_count; ++edge) {
    shared = are_alike(first, attribute_list(input, input.node_count + edge));
  }
  if (shared && first.empty()) return;
  topology_.edge_tables = shared ? EdgeTables::kShared : EdgeTables::kSeparate;
  topology_.edges.assign(ends.begin(), ends.end());
  list(schema.edge_group(0), first);
  for (uint32_t edge = 1; !shared && edge < input.edge_count; ++edge) {
    list(schema.edge_group(edge), attribute_list(input, input.node_count + edge));
  }
}

void Encoding::list(uint32_t group, Attributes attributes) {
  for (const mrf_crf_attribute& attribute : attributes) {
    if (!(std::abs(attribute.value) <= MRF_CRF_MAX_VALUE)) {
      fail(MRF_INVALID, "the attribute \"{}\" has the value {}; it must lie between -{:g} and {:g}", name_of(attribute),
           attribute.value, MRF_CRF_MAX_VALUE, MRF_CRF_MAX_VALUE);
    }
    keys_.emplace_back(group, name_of(attribute));
    values_.push_back(attribute.value);
  }
  ends_.push_back(keys_.size());
}

void Encoding::learn(Dictionary& dictionary) {
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (numbers_[i] == kAbsent && !files::is_utf8(keys_[i].name))
      fail(MRF_INVALID, "an attribute's name is not UTF-8 text");
  }
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (numbers_[i] == kAbsent) numbers_[i] = dictionary.add(keys_[i]);
  }
}

std::vector<std::string_view> Encoding::unknown_names() const {
  std::vector<std::string_view> names;
  for (size_t i = 0; i < ends_.front(); ++i) {
    if (numbers_[i] == kAbsent) names.push_back(keys_[i].name);
  }
  return names;
}

bool Encoding::knows_a_node_attribute() const {
  return std::ranges::any_of(std::span(numbers_).first(ends_[topology_.node_count - 1]),
                             [](uint32_t number) { return number != kAbsent; });
}

void Encoding::append_to(AttributeLists& lists) const {
  size_t i = 0;
  for (const size_t end : ends_) {
    for (; i < end; ++i) lists.add(numbers_[i], values_[i]);
    lists.end_list();
  }
}

}  // namespace mrf::runtime::crf
