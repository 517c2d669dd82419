#include "host/crf/census.h"

#include <algorithm>
#include <numeric>

#include "host/runtime/messages.h"

namespace mrf::runtime::crf {
namespace {

// Calls visit(attribute, entry, value) each time that an attribute is seen, with the entry that the labels select
// there, or kAbsent if one is unknown.
template <class Visit>
void for_each_occurrence(const Data& data, uint64_t memory_limit, const Visit& visit) {
  for (const auto& [topology, inputs] : data.inputs) {
    const core::FactorGraph structure = data.schema.graph_of(topology, memory_limit);
    const Graph graph = structure.view();
    for (const Data::Input& input : inputs) {
      const int32_t* labels = &data.labels[input.first_node];
      for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
        const Scope scope = graph.scope(factor);
        const uint32_t entry =
            labels[scope.front()] < 0 || labels[scope.back()] < 0 ? kAbsent : graph.entry(scope, labels);
        const uint64_t* starts = &data.lists.starts[input.first_table + graph.factor_tables[factor]];
        for (size_t at = starts[0]; at < starts[1]; ++at)
          visit(data.lists.attributes[at], entry, input.weight * data.lists.value(at));
      }
    }
  }
}

// The entries at which each attribute was seen, by a counting sort.
struct Occurrences {
  Occurrences(const Data& data, uint64_t memory_limit, bool keeps_values) : starts(data.dictionary.size() + size_t{1}) {
    for_each_occurrence(data, memory_limit, [&](uint32_t attribute, uint32_t /*entry*/, double /*value*/) {
      if (starts[attribute]++ == 0) by_first_use.push_back(attribute);
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    entries.resize(starts.back());
    values.resize(keeps_values ? starts.back() : 0);
    for_each_occurrence(data, memory_limit, [&](uint32_t attribute, uint32_t entry, double value) {
      entries[--starts[attribute]] = entry;
      if (keeps_values) values[starts[attribute]] = value;
    });
  }

  std::vector<uint32_t> by_first_use;
  std::vector<size_t> starts;
  std::vector<uint32_t> entries;
  std::vector<double> values;
};

void add_cells(const Occurrences& occurrences, uint32_t attribute, uint32_t group, std::vector<uint32_t>& places,
               Census& census) {
  const size_t unknown = census.schema.entry_count(group);
  places.resize(std::max(places.size(), unknown + 1));
  const std::span entries(occurrences.entries.data() + occurrences.starts[attribute],
                          occurrences.entries.data() + occurrences.starts[attribute + 1]);
  const size_t first = census.cells.size();
  for (const uint32_t& entry : entries) {
    uint32_t& place = places[std::min<size_t>(entry, unknown)];  // From 1.
    if (place == 0) {
      const mrf_crf_weight at = entry != kAbsent
                                    ? census.schema.explain(group, entry)
                                    : mrf_crf_weight{.labels = {Census::kUnknownLabel, Census::kUnknownLabel}};
      census.cells.push_back({{static_cast<uint16_t>(at.labels[0]), static_cast<uint16_t>(at.labels[1])}, 0, 0});
      place = census.cells.size() - first;
    }
    Census::Cell& cell = census.cells[first + place - 1];
    ++cell.count;
    if (!occurrences.values.empty()) cell.sum += occurrences.values[&entry - occurrences.entries.data()];
  }
  for (const uint32_t entry : entries) places[std::min<size_t>(entry, unknown)] = 0;
  census.cell_starts.push_back(census.cells.size());
}

// For each target, the numbers in `whole` of the labels of `part`, which it gains if it must.
std::vector<std::vector<uint16_t>> add_labels(const Census& part, Census& whole) {
  std::vector<std::vector<uint16_t>> numbers(part.schema.targets.size());
  for (size_t target = 0; target < numbers.size(); ++target) {
    Target& ours = whole.schema.targets[target];
    for (size_t label = 0; label < part.label_counts[target].size(); ++label) {
      const std::string& name = part.schema.targets[target].labels[label];
      const size_t number = ours.labels.find(name).value_or(ours.labels.size());
      if (number == ours.labels.size()) ours.add_label(name);
      whole.label_counts[target].resize(ours.labels.size());
      whole.label_counts[target][number] += part.label_counts[target][label];
      numbers[target].push_back(number);
    }
  }
  const size_t width = numbers.size();
  for (size_t row = 0; row < part.label_rows.weights.size(); ++row) {
    std::vector labels(&part.label_rows.states[row * width], part.label_rows.states.data() + (row + 1) * width);
    for (size_t target = 0; target < width; ++target)
      labels[target] = labels[target] < 0 ? labels[target] : numbers[target][labels[target]];
    whole.label_rows.add(labels, part.label_rows.weights[row]);
  }
  return numbers;
}

// Ends an attribute, whose cells may repeat.
void join_last_cells(Census& census) {
  const auto begin = census.cells.begin() + static_cast<ptrdiff_t>(census.cell_starts.back());
  std::sort(begin, census.cells.end(), [](const auto& a, const auto& b) { return a.labels < b.labels; });
  auto last = begin;
  for (auto next = begin + 1; next != census.cells.end(); ++next) {
    if (next->labels != last->labels) {
      *++last = *next;
    } else {
      *last = {last->labels, last->count + next->count, last->sum + next->sum};
    }
  }
  census.cells.erase(last + 1, census.cells.end());
  census.cell_starts.push_back(census.cells.size());
}

}  // namespace

Census::Census(const Data& data, uint64_t memory_limit, bool keeps_sums) : Census(data.schema) {
  const size_t width = schema.targets.size();
  for (size_t target = 0; target < width; ++target) label_counts[target].resize(schema.targets[target].labels.size());
  for (size_t node = 0; node < data.labels.size(); ++node) {
    if (data.labels[node] >= 0) ++label_counts[width > 1 ? node % width : 0][data.labels[node]];
  }
  if (schema.is_table() && !data.inputs.empty()) {
    for (const Data::Input& row : data.inputs.begin()->second)
      label_rows.add({&data.labels[row.first_node], width}, row.weight);
  }
  const Occurrences occurrences(data, memory_limit, keeps_sums);
  std::vector<uint32_t> places;
  std::vector<Key> keys;
  for (const uint32_t attribute : occurrences.by_first_use) {
    keys.push_back(data.dictionary.key(attribute));
    add_cells(occurrences, attribute, keys.back().group, places, *this);
  }
  dictionary.add_all(keys);
}

Census merge(const Census& first, const Census& second) {
  require_alike(first.schema, second.schema, "all parts of the data");
  Census whole(first.schema);
  add_labels(first, whole);
  const auto numbers = add_labels(second, whole);
  whole.dictionary = first.dictionary;
  std::vector<uint32_t> theirs(first.dictionary.size() + size_t{second.dictionary.size()}, kAbsent);
  for (uint32_t attribute = 0; attribute < second.dictionary.size(); ++attribute) {
    theirs[whole.dictionary.add(second.dictionary.key(attribute))] = attribute;
  }
  for (uint32_t attribute = 0; attribute < whole.dictionary.size(); ++attribute) {
    if (attribute < first.dictionary.size())
      std::ranges::copy(first.cells_of(attribute), std::back_inserter(whole.cells));
    const uint32_t group = whole.dictionary.group(attribute);
    const bool is_edge = group >= numbers.size();
    for (Census::Cell cell :
         theirs[attribute] != kAbsent ? second.cells_of(theirs[attribute]) : std::span<const Census::Cell>()) {
      for (size_t end = 0; cell.labels[0] != Census::kUnknownLabel && end < (is_edge ? 2 : 1); ++end) {
        cell.labels[end] = numbers[is_edge ? 0 : group][cell.labels[end]];
      }
      whole.cells.push_back(cell);
    }
    join_last_cells(whole);
  }
  return whole;
}

void require_alike(const Schema& first, const Schema& second, const char* what) {
  if (first.shape != second.shape ||
      !std::ranges::equal(first.targets, second.targets, {}, &Target::name, &Target::name)) {
    fail(MRF_INVALID, "{} must have one shape and the same targets", what);
  }
}

}  // namespace mrf::runtime::crf
