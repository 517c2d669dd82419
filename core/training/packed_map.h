// The map of feature_map.h, rearranged for examples with many attributes to a table, where it is most of the work.
//
// Each term gets a slot, and the work is bound by the memory that the slots take. An attribute has one of three
// encodings:
//   a row     If it touches a good part of its table, a slot for each entry. A table's rows are summed in registers.
//   a head    If it touches several of the first entries, which are best the likeliest, one cache line for those.
//   singles   Otherwise, and for what a head leaves over, a slot for each term.
// An example's heads, and its singles, are each one list, which a loop goes through without a branch for each table.
#pragma once

#include <array>
#include <boost/align/aligned_allocator.hpp>
#include <vector>

#include "core/parallel.h"
#include "core/training/feature_map.h"

namespace mrf::core {

inline constexpr size_t kHeadSize = 8;

// So many values may be touched past the end of an array by entry.
inline constexpr size_t kEntryPadding = kHeadSize;

// Slots are read and written at random, so they lie in huge pages, which spare most misses of the page table.
inline constexpr size_t kSlotAlignment = size_t{2} << 20;
using BySlot = std::vector<double, boost::alignment::aligned_allocator<double, kSlotAlignment>>;

class Slots {
 public:
  struct Usage {
    uint32_t table_size = 0;  // The largest that has the attribute.
    uint32_t count = 0;
  };
  static std::vector<Usage> usage_in(const Features& features, Examples examples);

  // `usage` is by attribute.
  Slots(const Features& features, std::span<const Usage> usage);

  size_t size() const { return size_; }
  uint32_t of(size_t term) const { return slots_[term]; }

  // Makes it a zero for each slot.
  void clear(BySlot& values) const;

  // By slot, from weights. Slots without a term are not written, and must be zero.
  void pack(Context context, std::span<const double> weights, double* packed) const;

  // The chain rule for `pack`. It adds to the gradient.
  void unpack(Context context, const double* packed, std::span<double> gradient) const;

 private:
  friend class PackedExample;
  // The slots of an attribute's row or head, and the number of its terms that are singles, which are its last.
  struct Encoding {
    uint32_t first_slot = 0;
    uint32_t singles : 30 = 0;
    uint32_t has_row : 1 = 0;
    uint32_t has_head : 1 = 0;
    uint32_t first_single = 0;  // Counted among all singles, whose slots come last.
  };

  uint32_t take_slots(size_t count, size_t alignment);  // Returns the first.

  Features features_;
  std::vector<Encoding> encodings_;       // By attribute.
  std::vector<uint32_t> slots_;           // By term.
  std::vector<uint32_t> single_entries_;  // With two to spare.
  uint32_t first_single_slot_ = 0;
  size_t size_ = 0;
};

// What an example's tables are made of. Each list of values is empty for all ones.
struct PackedTerms {
  struct Link {
    uint32_t slot;
    uint32_t entry;
  };

  bool has_only_ones() const { return row_values.empty() && head_values.empty() && single_values.empty(); }

  const mrf_graph* graph = nullptr;
  std::vector<uint32_t> row_counts;  // By table.
  std::vector<uint32_t> rows;        // The first slot of each.
  std::vector<Link> heads;
  std::vector<Link> singles;
  std::vector<double> row_values;
  std::vector<double> head_values;
  std::vector<double> single_values;
};

// No two parts share a slot, so they can be written at once.
enum class Part { kRows, kHeads, kSingles };
inline constexpr std::array kParts = {Part::kRows, Part::kHeads, Part::kSingles};

// A step of descent adds scale * rate * gradient to each slot, but may pass over slopes that are under this.
inline constexpr double kNegligibleSlope = 2e-3;
struct SlotStep {
  const double* slopes;  // By entry.
  double scale;
  const double* rates;  // Zero for a slot without a term.
  double* packed;
};

// The vector loops: the first overwrites the tables, and the second is its transpose.
void sum_terms(const PackedTerms& terms, const double* packed, double* tables);
void add_to_terms(const PackedTerms& terms, const double* tables, double scale, double* packed);
void step_terms(const PackedTerms& terms, Part part, const SlotStep& step);

class PackedExample {
 public:
  // Reuses its memory. It points to the example's graph and base.
  void assign(const Slots& slots, const Example& example);

  // As in feature_map.h, but by slot. `packed` and `gradient` are aligned.
  void fill_tables(const double* packed, double* log_tables) const;
  void add_gradient(const double* by_entry, double scale, double* gradient) const;

  // As `add_gradient`, with the squares of the attributes' values.
  void add_squares(const double* by_entry, double* sums) const;

  void take_step(Part part, const SlotStep& step) const { step_terms(terms_, part, step); }

  // A rough time to fill the tables and add the gradient.
  double seconds() const;

 private:
  void list_values(const Slots& slots, const Example& example);

  PackedTerms terms_;
  const double* base_ = nullptr;
};

}  // namespace mrf::core
