#include "core/training/packed_map.h"

#include <sys/mman.h>

#include <algorithm>
#include <functional>

#include "core/simd.h"

namespace mrf::core {
namespace {

constexpr size_t kEntriesPerSingle = 6;  // A stretch of a row this long costs about as much as a single.
constexpr size_t kMostListedRows = 64;   // An attribute's singles may be listed in the memory of so many rows.
constexpr size_t kTermGrain = size_t{1} << 15;

}  // namespace

std::vector<Slots::Usage> Slots::usage_in(const Features& features, Examples examples) {
  std::vector<Usage> usage(features.attribute_count);
  for (const mrf_example* example : examples) {
    const mrf_graph& graph = *example->graph;
    for (uint32_t table = 0; table < graph.table_count; ++table) {
      const auto size = static_cast<uint32_t>(graph.table_starts[table + 1] - graph.table_starts[table]);
      for (size_t at = example->attribute_starts[table]; at < example->attribute_starts[table + 1]; ++at) {
        Usage& used = usage[example->attributes[at]];
        used = {std::max(used.table_size, size), used.count + 1};
      }
    }
  }
  return usage;
}

Slots::Slots(const Features& features, std::span<const Usage> usage)
    : features_(features), encodings_(features.attribute_count), slots_(features.term_total()) {
  for (size_t attribute = 0; attribute < encodings_.size(); ++attribute) {
    const std::span entries(features.entries + features.term_starts[attribute],
                            features.entries + features.term_starts[attribute + 1]);
    const auto [table_size, count] = usage[attribute];
    Encoding& encoding = encodings_[attribute];
    encoding.singles = entries.size();
    // Only rising entries are sure to have a slot each.
    if (table_size == 0 || std::ranges::adjacent_find(entries, std::greater_equal()) != entries.end()) continue;
    const size_t width = round_up(table_size, kVectorLanes);
    const size_t in_head = std::ranges::lower_bound(entries, kHeadSize) - entries.begin();
    const size_t rest = entries.size() - in_head;
    const bool earns_head = in_head >= 3 || (in_head == 2 && count >= kHeadSize);
    // In a table no wider than a head, a row takes no more memory and is summed in registers.
    const bool earns_row = width <= kHeadSize
                               ? earns_head
                               : rest * kEntriesPerSingle > width - kHeadSize || rest * count > kMostListedRows * width;
    if (entries.size() == table_size || earns_row) {
      encoding = {take_slots(width, kVectorLanes), 0, 1, 0};
    } else if (earns_head) {
      encoding = {take_slots(kHeadSize, kHeadSize), static_cast<uint32_t>(rest), 0, 1};
    }
  }
  first_single_slot_ = size_;
  for (size_t attribute = 0; attribute < encodings_.size(); ++attribute) {
    Encoding& encoding = encodings_[attribute];
    encoding.first_single = single_entries_.size();
    const size_t end = features.term_starts[attribute + 1];
    for (size_t term = features.term_starts[attribute]; term < end; ++term) {
      const bool is_single = term >= end - encoding.singles;
      slots_[term] = is_single ? size_++ : encoding.first_slot + features.entries[term];
      if (is_single) single_entries_.push_back(features.entries[term]);
    }
  }
  single_entries_.resize(single_entries_.size() + 2);
  if (std::max(size_, slots_.size() * 4) >= UINT32_MAX) throw Error(MRF_TOO_LARGE, "there are too many weights");
}

uint32_t Slots::take_slots(size_t count, size_t alignment) {
  size_ = round_up(size_, alignment) + count;
  return static_cast<uint32_t>(size_ - count);
}

void Slots::clear(BySlot& values) const {
  if (values.capacity() < size_) {
    values.reserve(size_);
    // Only advice. Memory that was in use before must first give up its small pages.
    const size_t bytes = size_ * sizeof(double) / kSlotAlignment * kSlotAlignment;
    for (const int advice : {MADV_DONTNEED, MADV_HUGEPAGE}) madvise(values.data(), bytes, advice);
  }
  values.clear();
  values.resize(size_);
}

void Slots::pack(Context context, std::span<const double> weights, double* packed) const {
  parallel_ranges(context, slots_.size(), kTermGrain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    const Features features = features_;
    for (size_t term = begin; term < end; ++term) {
      packed[slots_[term]] = features.coefficient(term) * weights[features.weight(term)];
    }
  });
}

void Slots::unpack(Context context, const double* packed, std::span<double> gradient) const {
  const size_t grain = features_.weights == nullptr ? kTermGrain : slots_.size() + 1;  // Terms may share a weight.
  parallel_ranges(context, slots_.size(), grain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    const Features features = features_;
    for (size_t term = begin; term < end; ++term) {
      gradient[features.weight(term)] += features.coefficient(term) * packed[slots_[term]];
    }
  });
}

// An attribute's encoding cannot be predicted, so each is written to every list, which then moves on only if it
// belongs.
void PackedExample::assign(const Slots& slots, const Example& example) {
  const mrf_graph& graph = *example.graph;
  const uint64_t* starts = example.attribute_starts;
  size_t single_count = 0;
  for (size_t at = starts[0]; at < starts[graph.table_count]; ++at)
    single_count += slots.encodings_[example.attributes[at]].singles;
  terms_.row_counts.resize(graph.table_count);
  terms_.rows.resize(starts[graph.table_count] - starts[0] + 1);
  terms_.heads.resize(terms_.rows.size());
  terms_.singles.resize(single_count + 2);

  uint32_t* row = terms_.rows.data();
  PackedTerms::Link* head = terms_.heads.data();
  PackedTerms::Link* single = terms_.singles.data();
  const uint32_t first_single_slot = slots.first_single_slot_;
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    const uint32_t* first_row = row;
    const auto first_entry = static_cast<uint32_t>(graph.table_starts[table]);
    for (size_t at = starts[table]; at < starts[table + 1]; ++at) {
      const Slots::Encoding encoding = slots.encodings_[example.attributes[at]];
      const auto link = [&](uint32_t k) -> PackedTerms::Link {
        return {first_single_slot + encoding.first_single + k,
                first_entry + slots.single_entries_[encoding.first_single + k]};
      };
      *row = encoding.first_slot;
      *head = {encoding.first_slot, first_entry};
      single[0] = link(0);
      single[1] = link(1);
      for (uint32_t k = 2; k < encoding.singles; ++k) single[k] = link(k);
      row += encoding.has_row;
      head += encoding.has_head;
      single += encoding.singles;
    }
    terms_.row_counts[table] = row - first_row;
  }
  terms_.rows.resize(row - terms_.rows.data());
  terms_.heads.resize(head - terms_.heads.data());
  terms_.singles.resize(single_count);
  terms_.graph = &graph;
  base_ = example.base;
  list_values(slots, example);
}

void PackedExample::list_values(const Slots& slots, const Example& example) {
  terms_.row_values.clear();
  terms_.head_values.clear();
  terms_.single_values.clear();
  if (example.values == nullptr) return;
  for (size_t at = example.attribute_starts[0]; at < example.attribute_starts[example.graph->table_count]; ++at) {
    const Slots::Encoding encoding = slots.encodings_[example.attributes[at]];
    if (encoding.has_row) terms_.row_values.push_back(example.values[at]);
    if (encoding.has_head) terms_.head_values.push_back(example.values[at]);
    terms_.single_values.insert(terms_.single_values.end(), size_t{encoding.singles}, example.values[at]);
  }
}

void PackedExample::fill_tables(const double* packed, double* log_tables) const {
  sum_terms(terms_, packed, log_tables);
  if (base_ == nullptr) return;
  for (size_t entry = 0; entry < Graph(terms_.graph).entry_total(); ++entry) log_tables[entry] += base_[entry];
}

void PackedExample::add_gradient(const double* by_entry, double scale, double* gradient) const {
  add_to_terms(terms_, by_entry, scale, gradient);
}

void PackedExample::add_squares(const double* by_entry, double* sums) const {
  if (terms_.has_only_ones()) return add_to_terms(terms_, by_entry, 1, sums);
  PackedTerms squared = terms_;
  for (std::vector<double>* values : {&squared.row_values, &squared.head_values, &squared.single_values}) {
    for (double& value : *values) value *= value;
  }
  add_to_terms(squared, by_entry, 1, sums);
}

double PackedExample::seconds() const {
  return 1e-9 * static_cast<double>(10 + 8 * terms_.rows.size() + 5 * terms_.heads.size() + 4 * terms_.singles.size());
}

}  // namespace mrf::core
