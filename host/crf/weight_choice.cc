#include "host/crf/weight_choice.h"

#include <algorithm>
#include <numeric>

#include "core/training/structure.h"
#include "core/units.h"
#include "host/runtime/messages.h"

namespace mrf::runtime::crf {
namespace {

// The weight, its gradients and the optimiser's history.
constexpr double kTrainingBytesPerWeight = 150;

// The data's labels, numbered from the commonest down, so that most attributes touch only a table's first entries.
struct Labelling {
  explicit Labelling(const Data& data) : schema(data.schema), labels(data.labels) {
    const size_t stride = schema.targets.size();
    for (size_t target = 0; target < stride; ++target) {
      const Target& old = data.schema.targets[target];
      if (old.labels.size() == 0)
        fail(MRF_INVALID, "the data have no labels{}", old.name.empty() ? "" : " for " + old.name);
      std::vector<size_t> counts(old.labels.size());
      for (size_t node = target; node < labels.size(); node += stride) {
        if (labels[node] >= 0) ++counts[labels[node]];
      }
      std::vector<int32_t> order(counts.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, [&](int32_t a, int32_t b) { return counts[a] > counts[b]; });

      std::vector<int32_t> ranks(order.size());
      Target& sorted = schema.targets[target] = {old.name, {}};
      for (const int32_t label : order) {
        ranks[label] = static_cast<int32_t>(sorted.labels.size());
        sorted.add_label(old.labels[label]);
      }
      for (size_t node = target; node < labels.size(); node += stride) {
        if (labels[node] >= 0) labels[node] = ranks[labels[node]];
      }
    }
  }

  Schema schema;
  std::vector<int32_t> labels;
};

// Calls visit(attribute, entry, value) each time that an attribute is seen, with the entry that the labels select
// there, or kAbsent if one is unknown.
template <class Visit>
void for_each_occurrence(const Data& data, const Labelling& labelling, uint64_t memory_limit, const Visit& visit) {
  for (const auto& [form, inputs] : data.inputs) {
    const core::FactorGraph structure = data.schema.graph_of(form, memory_limit);
    const Graph graph = structure.view();
    for (const Data::Input& input : inputs) {
      const int32_t* labels = &labelling.labels[input.first_node];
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
class Occurrences {
 public:
  Occurrences(const Data& data, const Labelling& labelling, uint64_t memory_limit, bool keeps_values)
      : starts_(data.dictionary.size() + size_t{1}) {
    for_each_occurrence(data, labelling, memory_limit, [&](uint32_t attribute, uint32_t /*entry*/, double /*value*/) {
      if (starts_[attribute]++ == 0) by_frequency.push_back(attribute);
    });
    std::ranges::stable_sort(by_frequency, [&](uint32_t a, uint32_t b) { return starts_[a] > starts_[b]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    entries_.resize(starts_.back());
    values_.resize(keeps_values ? starts_.back() : 0);
    for_each_occurrence(data, labelling, memory_limit, [&](uint32_t attribute, uint32_t entry, double value) {
      entries_[--starts_[attribute]] = entry;
      if (keeps_values) values_[starts_[attribute]] = value;
    });
  }

  // Calls visit(entry, value). The values are 0 unless they are kept.
  template <class Visit>
  void each_of(uint32_t attribute, const Visit& visit) const {
    for (size_t at = starts_[attribute]; at < starts_[attribute + 1]; ++at) {
      visit(entries_[at], values_.empty() ? 0 : values_[at]);
    }
  }

  std::vector<uint32_t> by_frequency;  // Ties are in the order of their first use.

 private:
  std::vector<size_t> starts_;
  std::vector<uint32_t> entries_;
  std::vector<double> values_;
};

struct Frequency {
  uint64_t count = 0;
  double sum = 0;

  void add(double value) { *this = {count + 1, sum + value}; }
  bool reaches(Frequency least) const { return count >= least.count && sum >= least.sum; }
};

Schema with_structure(plugin::Context context, const Data& data, const Labelling& labelling, const char* structure) {
  Schema schema = labelling.schema;
  if (!schema.is_table()) return schema;
  std::vector<uint32_t> cardinalities;
  for (const Target& target : schema.targets) cardinalities.push_back(target.labels.size());
  std::vector<double> weights;
  for (const Data::Input& row : data.inputs.begin()->second) weights.push_back(row.weight);
  schema.edges = core::structure_edges(context, structure != nullptr ? structure : "pairs", cardinalities,
                                       labelling.labels, weights);
  return schema;
}

class Chooser {
 public:
  Chooser(Schema schema, uint64_t memory_limit) : field_{std::move(schema)}, memory_limit_(memory_limit) {}

  void add_every_entry(const Key& key) {
    const size_t count = field_.schema.entry_count(key.group);
    require_room(field_.entries.size() + count);
    for (uint32_t entry = 0; entry < count; ++entry) field_.entries.push_back(entry);
    end_attribute(key);
  }

  void add_frequent_entries(const Key& key, const Occurrences& occurrences, uint32_t attribute, Frequency least) {
    frequencies_.resize(std::max(frequencies_.size(), field_.schema.entry_count(key.group)));
    occurrences.each_of(attribute, [&](uint32_t entry, double value) {
      if (entry != kAbsent) frequencies_[entry].add(value);
    });
    occurrences.each_of(attribute, [&](uint32_t entry, double /*value*/) {
      if (entry != kAbsent && std::exchange(frequencies_[entry], {}).reaches(least)) field_.entries.push_back(entry);
    });
    std::sort(field_.entries.begin() + static_cast<ptrdiff_t>(field_.term_starts.back()), field_.entries.end());
    require_room(field_.entries.size());
    end_attribute(key);
  }

  Field finish() {
    require_room(field_.entries.size(), true);
    field_.dictionary.add_all(keys_);
    field_.weights.resize(field_.entries.size());
    return std::move(field_);
  }

 private:
  void end_attribute(const Key& key) {
    if (field_.entries.size() == field_.term_starts.back()) return;
    field_.term_starts.push_back(field_.entries.size());
    keys_.push_back(key);
  }

  // Counting the weights takes far less than training them, so it goes on for long enough to say what would do.
  void require_room(size_t weights, bool is_all = false) const {
    constexpr size_t kFreelyCounted = size_t{1} << 24;
    const auto limit = static_cast<double>(memory_limit_);
    if (weights > MRF_CRF_MAX_WEIGHTS) {
      fail(MRF_TOO_LARGE, "there would be more than {} weights; raise the minimum count", +MRF_CRF_MAX_WEIGHTS);
    }
    const double bytes = kTrainingBytesPerWeight * static_cast<double>(weights);
    if (bytes <= limit || (!is_all && weights < kFreelyCounted)) return;
    fail(MRF_TOO_LARGE, "training {}{} weights needs {}{} of memory and the limit is {}; raise it or the minimum count",
         is_all ? "" : "over ", weights, is_all ? "" : "over ", core::say_bytes_needed(bytes), core::say_bytes(limit));
  }

  Field field_;
  uint64_t memory_limit_;
  std::vector<Key> keys_;
  std::vector<Frequency> frequencies_;  // By entry; all zero between attributes.
};

}  // namespace

Field choose_weights(plugin::Context context, const Data& data, const mrf_crf_options& options, uint64_t memory_limit) {
  const Labelling labelling(data);
  const Schema schema = with_structure(context, data, labelling, options.structure);
  const bool all_pairs = options.all_pairs != 0 || schema.shape != MRF_CRF_SEQUENCE;
  if (!(options.min_frequency >= 0))
    fail(MRF_INVALID, "min_frequency is {}; it must be at least 0", options.min_frequency);
  const Frequency least = {std::max<uint64_t>(options.min_count, 1), options.min_frequency};
  const Occurrences occurrences(data, labelling, memory_limit, least.sum > 0);
  const bool chooses_transitions = options.seen_transitions_only != 0 && schema.shape == MRF_CRF_SEQUENCE;

  Chooser chooser(schema, memory_limit);
  for (uint32_t edge = 0; edge < schema.edges.size(); ++edge) chooser.add_every_entry({schema.edge_group(edge), ""});
  for (const uint32_t attribute : occurrences.by_frequency) {
    const Key key = data.dictionary.key(attribute);
    if ((chooses_transitions && key.group == schema.edge_group(0)) || (!all_pairs && !key.name.empty())) {
      chooser.add_frequent_entries(key, occurrences, attribute, least);
      continue;
    }
    Frequency frequency;
    occurrences.each_of(attribute, [&](uint32_t /*entry*/, double value) { frequency.add(value); });
    if (key.name.empty() || frequency.reaches(least)) chooser.add_every_entry(key);
  }
  return chooser.finish();
}

}  // namespace mrf::runtime::crf
