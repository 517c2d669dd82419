#include "core/simd.h"
#include "core/training/packed_map.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/training/packed_map_simd.cc"
#include <hwy/foreach_target.h>
// Highway's other headers must follow that one.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mrf::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Tag = hn::CappedTag<double, kVectorLanes>;
using Link = PackedTerms::Link;
constexpr Tag d;
constexpr size_t kLanes = hn::MaxLanes(d);

// The values of a list, with no load where they are all ones.
struct Ones {
  HWY_INLINE double operator[](size_t /*position*/) const { return 1; }
};

// Each does a block of columns of one table, whose rows are those from `begin` to `end`.
template <class Values>
struct SumRows {
  const uint32_t* rows;
  Values values;
  const double* packed;
  double* tables;

  template <size_t kVectors>
  HWY_INLINE void run(size_t begin, size_t end, size_t first_entry, size_t column) const {
    hn::Vec<Tag> totals[kVectors];
    for (auto& total : totals) total = hn::Zero(d);
    for (size_t k = begin; k < end; ++k) {
      const double* row = packed + rows[k] + column;
      const auto value = hn::Set(d, values[k]);
      for (size_t v = 0; v < kVectors; ++v) totals[v] = hn::MulAdd(value, hn::Load(d, row + v * kLanes), totals[v]);
    }
    // What spills into the next table is overwritten in its turn.
    for (size_t v = 0; v < kVectors; ++v) hn::StoreU(totals[v], d, tables + first_entry + column + v * kLanes);
  }
};

template <class Values>
struct AddToRows {
  const uint32_t* rows;
  Values values;
  const double* tables;
  double scale;
  double* packed;

  template <size_t kVectors>
  HWY_INLINE void run(size_t begin, size_t end, size_t first_entry, size_t column) const {
    // What is read from the next table goes to slots at which this attribute has no term.
    hn::Vec<Tag> slopes[kVectors];
    for (size_t v = 0; v < kVectors; ++v) {
      slopes[v] = hn::Mul(hn::Set(d, scale), hn::LoadU(d, tables + first_entry + column + v * kLanes));
    }
    for (size_t k = begin; k < end; ++k) {
      double* row = packed + rows[k] + column;
      const auto value = hn::Set(d, values[k]);
      for (size_t v = 0; v < kVectors; ++v) {
        hn::Store(hn::MulAdd(value, slopes[v], hn::Load(d, row + v * kLanes)), d, row + v * kLanes);
      }
    }
  }
};

template <size_t kVectors = 8, class Block>
HWY_INLINE void each_block(const Block& block, size_t begin, size_t end, size_t first_entry, size_t width,
                           size_t column = 0) {
  for (; column + kVectors * kLanes <= width; column += kVectors * kLanes) {
    block.template run<kVectors>(begin, end, first_entry, column);
  }
  if constexpr (kVectors > 1) {
    if (column < width) each_block<kVectors - 1>(block, begin, end, first_entry, width, column);
  }
}

// Asks the memory for the slots of some links, a share at a time.
class Prefetcher {
 public:
  Prefetcher(std::span<const Link> links, size_t shares) : left_(links), share_(divide_up(links.size(), shares + 1)) {}

  HWY_INLINE void fetch_share(const double* packed) {
    const size_t count = std::min(share_, left_.size());
    for (const Link link : left_.first(count)) __builtin_prefetch(packed + link.slot);
    left_ = left_.subspan(count);
  }

 private:
  std::span<const Link> left_;
  size_t share_;
};

// Rows are mostly in the cache, and heads and singles are not, so those are fetched meanwhile. The block is a copy,
// which no store can alias.
template <class Block>
HWY_INLINE void each_table(const Block block, const PackedTerms& terms) {
  Prefetcher heads(terms.heads, terms.row_counts.size());
  Prefetcher singles(terms.singles, terms.row_counts.size());
  const uint64_t* starts = terms.graph->table_starts;
  size_t begin = 0;
  for (const uint32_t count : terms.row_counts) {
    heads.fetch_share(block.packed);
    singles.fetch_share(block.packed);
    each_block(block, begin, begin + count, starts[0], round_up(starts[1] - starts[0], kLanes));
    begin += count;
    ++starts;
  }
}

// Adds runs of `kSize` values, from one end of each link to the other.
template <size_t kSize, uint32_t Link::*kFrom, uint32_t Link::*kTo, class Values>
HWY_INLINE void add_along(std::span<const Link> links, Values values, double scale, const double* from, double* to) {
  const hn::CappedTag<double, std::min(kSize, kLanes)> part;
  for (size_t k = 0; k < links.size(); ++k) {
    const auto value = hn::Set(part, scale * values[k]);
    const double* source = from + links[k].*kFrom;
    double* target = to + links[k].*kTo;
    for (size_t i = 0; i < kSize; i += hn::MaxLanes(part)) {
      hn::StoreU(hn::MulAdd(value, hn::LoadU(part, source + i), hn::LoadU(part, target + i)), part, target + i);
    }
  }
}

// In these two, `size` is a multiple of the lanes of `tag`.
template <class D>
HWY_INLINE bool is_negligible(D tag, const double* slopes, size_t size) {
  auto largest = hn::Zero(tag);
  for (size_t i = 0; i < size; i += hn::MaxLanes(tag)) largest = hn::Max(largest, hn::Abs(hn::LoadU(tag, slopes + i)));
  return hn::AllTrue(tag, hn::Lt(largest, hn::Set(tag, kNegligibleSlope)));
}

template <class D>
HWY_INLINE void step_slots(D tag, const SlotStep& step, Link link, size_t size, double value) {
  const auto scale = hn::Set(tag, step.scale * value);
  for (size_t i = 0; i < size; i += hn::MaxLanes(tag)) {
    double* slots = step.packed + link.slot + i;
    const auto length = hn::Mul(scale, hn::Load(tag, step.rates + link.slot + i));
    hn::Store(hn::MulAdd(length, hn::LoadU(tag, step.slopes + link.entry + i), hn::Load(tag, slots)), tag, slots);
  }
}

template <size_t kSize, class Values>
HWY_INLINE void step_along(const SlotStep step, std::span<const Link> links, Values values) {
  const hn::CappedTag<double, std::min(kSize, kLanes)> tag;
  for (size_t k = 0; k < links.size(); ++k) {
    if (!is_negligible(tag, step.slopes + links[k].entry, kSize)) step_slots(tag, step, links[k], kSize, values[k]);
  }
}

template <class Values>
HWY_INLINE void step_rows(const SlotStep step, const PackedTerms& terms, Values values) {
  const uint64_t* starts = terms.graph->table_starts;
  for (size_t table = 0, end = 0; table < terms.row_counts.size(); ++table) {
    end += terms.row_counts[table];
    const auto entry = static_cast<uint32_t>(starts[table]);
    const size_t width = round_up(starts[table + 1] - entry, kLanes);
    if (is_negligible(d, step.slopes + entry, width)) continue;
    for (size_t k = end - terms.row_counts[table]; k < end; ++k)
      step_slots(d, step, {terms.rows[k], entry}, width, values[k]);
  }
}

// Calls body(values of the rows, of the heads, of the singles).
template <class Body>
HWY_INLINE void with_values(const PackedTerms& terms, const Body& body) {
  if (terms.has_only_ones()) return body(Ones(), Ones(), Ones());
  body(terms.row_values.data(), terms.head_values.data(), terms.single_values.data());
}

}  // namespace

void sum_terms(const PackedTerms& terms, const double* packed, double* tables) {
  with_values(terms, [&](auto rows, auto heads, auto singles) HWY_ATTR {
    each_table(SumRows<decltype(rows)>{terms.rows.data(), rows, packed, tables}, terms);
    add_along<kHeadSize, &Link::slot, &Link::entry>(terms.heads, heads, 1, packed, tables);
    add_along<1, &Link::slot, &Link::entry>(terms.singles, singles, 1, packed, tables);
  });
}

void add_to_terms(const PackedTerms& terms, const double* tables, double scale, double* packed) {
  with_values(terms, [&](auto rows, auto heads, auto singles) HWY_ATTR {
    each_table(AddToRows<decltype(rows)>{terms.rows.data(), rows, tables, scale, packed}, terms);
    add_along<kHeadSize, &Link::entry, &Link::slot>(terms.heads, heads, scale, tables, packed);
    add_along<1, &Link::entry, &Link::slot>(terms.singles, singles, scale, tables, packed);
  });
}

void step_terms(const PackedTerms& terms, Part part, const SlotStep& step) {
  with_values(terms, [&](auto rows, auto heads, auto singles) HWY_ATTR {
    if (part == Part::kRows) step_rows(step, terms, rows);
    if (part == Part::kHeads) step_along<kHeadSize>(step, terms.heads, heads);
    if (part == Part::kSingles) step_along<1>(step, terms.singles, singles);
  });
}

}  // namespace mrf::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mrf::core {

void sum_terms(const PackedTerms& terms, const double* packed, double* tables) {
  MRF_SIMD(sum_terms)(terms, packed, tables);
}

void add_to_terms(const PackedTerms& terms, const double* tables, double scale, double* packed) {
  MRF_SIMD(add_to_terms)(terms, tables, scale, packed);
}

void step_terms(const PackedTerms& terms, Part part, const SlotStep& step) { MRF_SIMD(step_terms)(terms, part, step); }

}  // namespace mrf::core
#endif
