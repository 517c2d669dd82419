#include "host/crf/weight_choice.h"

#include <algorithm>
#include <numeric>

#include "core/training/named_structures.h"
#include "core/units.h"
#include "host/runtime/messages.h"

namespace mrf::runtime::crf {
namespace {

// The weight, its gradients and the optimiser's history.
constexpr double kTrainingBytesPerWeight = 150;

// Labels are numbered from the commonest down, so that most attributes touch only a table's first entries.
struct Labelling {
  explicit Labelling(const Census& census) : schema(census.schema) {
    for (size_t target = 0; target < schema.targets.size(); ++target) {
      const Target& old = census.schema.targets[target];
      if (old.labels.size() == 0)
        fail(MRF_INVALID, "the data have no labels{}", old.name.empty() ? "" : " for " + old.name);
      std::vector<int32_t> order(old.labels.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, std::greater(),
                               [&](int32_t label) { return census.label_counts[target][label]; });
      ranks.emplace_back(order.size());
      Target& sorted = schema.targets[target] = {old.name, {}};
      for (const int32_t label : order) {
        ranks[target][label] = static_cast<int32_t>(sorted.labels.size());
        sorted.add_label(old.labels[label]);
      }
    }
  }

  uint32_t entry_of(uint32_t group, const Census::Cell& cell) const {
    return group < ranks.size() ? ranks[group][cell.labels[0]]
                                : ranks[0][cell.labels[0]] * ranks[0].size() + ranks[0][cell.labels[1]];
  }

  Schema schema;
  std::vector<std::vector<int32_t>> ranks;  // By target, and by label of the census.
};

struct Frequency {
  uint64_t count = 0;
  double sum = 0;

  bool reaches(Frequency least) const { return count >= least.count && (least.sum == 0 || sum >= least.sum); }
};

Schema with_structure(plugin::Context context, const Census& census, const Labelling& labelling,
                      const char* structure) {
  Schema schema = labelling.schema;
  if (!schema.is_table()) return schema;
  std::vector<uint32_t> cardinalities;
  for (const Target& target : schema.targets) cardinalities.push_back(target.labels.size());
  std::vector<int32_t> rows = census.label_rows.states;
  for (size_t node = 0; node < rows.size(); ++node) {
    if (rows[node] >= 0) rows[node] = labelling.ranks[node % cardinalities.size()][rows[node]];
  }
  schema.edges = core::structure_edges(context, structure != nullptr ? structure : "pairs", cardinalities, rows,
                                       census.label_rows.weights);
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

  void add_frequent_entries(const Key& key, std::span<const Census::Cell> cells, const Labelling& labelling,
                            Frequency least) {
    for (const Census::Cell& cell : cells) {
      if (cell.labels[0] == Census::kUnknownLabel || !Frequency{cell.count, cell.sum}.reaches(least)) continue;
      field_.entries.push_back(labelling.entry_of(key.group, cell));
    }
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
};

}  // namespace

Field choose_weights(plugin::Context context, const Census& census, const mrf_crf_options& options,
                     uint64_t memory_limit) {
  const Labelling labelling(census);
  const Schema schema = with_structure(context, census, labelling, options.structure);
  const bool all_pairs = options.all_pairs != 0 || schema.shape != MRF_CRF_SEQUENCE;
  if (!(options.min_frequency >= 0))
    fail(MRF_INVALID, "min_frequency is {}; it must be at least 0", options.min_frequency);
  const Frequency least = {std::max<uint64_t>(options.min_count, 1), options.min_frequency};
  const bool chooses_transitions = options.seen_transitions_only != 0;
  if (chooses_transitions && schema.shape != MRF_CRF_SEQUENCE)
    fail(MRF_INVALID, "seen_transitions_only is for sequences, and not for tables or graphs");

  std::vector<Frequency> totals(census.dictionary.size());
  std::vector<uint32_t> order(totals.size());
  for (uint32_t attribute = 0; attribute < totals.size(); ++attribute) {
    order[attribute] = attribute;
    for (const Census::Cell& cell : census.cells_of(attribute))
      totals[attribute] = {totals[attribute].count + cell.count, totals[attribute].sum + cell.sum};
  }
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t attribute) { return totals[attribute].count; });

  Chooser chooser(schema, memory_limit);
  for (uint32_t edge = 0; edge < schema.edges.size(); ++edge) chooser.add_every_entry({schema.edge_group(edge), ""});
  for (const uint32_t attribute : order) {
    const Key key = census.dictionary.key(attribute);
    if ((chooses_transitions && key.group == schema.edge_group(0)) || (!all_pairs && !key.name.empty())) {
      chooser.add_frequent_entries(key, census.cells_of(attribute), labelling, least);
    } else if (key.name.empty() || totals[attribute].reaches(least)) {
      chooser.add_every_entry(key);
    }
  }
  Field field = chooser.finish();
  if (field.weights.empty()) fail(MRF_INVALID, "there is nothing to learn: no attribute was seen often enough");
  if (options.warm_start != nullptr) field.copy_weights(*options.warm_start->value);
  return field;
}

}  // namespace mrf::runtime::crf
