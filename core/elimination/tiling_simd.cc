#include <limits>
#include <utility>

#include "core/elimination/tiling.h"
#include "core/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/elimination/tiling_simd.cc"
#include <hwy/foreach_target.h>
// Highway's other headers must follow that one.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "core/exp_simd.h"

HWY_BEFORE_NAMESPACE();
namespace mrf::core::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, 4>;
using Vector = hn::Vec<Tag>;
constexpr size_t kLanes = hn::MaxLanes(Tag());

// A running sum or maximum in each lane.
template <Algebra kAlgebra>
struct Total {
  Vector value;

  HWY_INLINE void start(Vector first) { value = first; }
  HWY_INLINE void add_product(Vector a, Vector b) {
    if constexpr (kAlgebra == Algebra::kSumProduct) value = hn::MulAdd(a, b, value);
    if constexpr (kAlgebra == Algebra::kMaxProduct) value = hn::Max(hn::Mul(a, b), value);
    if constexpr (kAlgebra == Algebra::kMaxSum) value = hn::Max(hn::Add(a, b), value);
  }
  HWY_INLINE Vector by_lane() const { return value; }
  HWY_INLINE double of_lanes() const {
    return hn::GetLane(kAlgebra == Algebra::kSumProduct ? hn::SumOfLanes(Tag(), value) : hn::MaxOfLanes(Tag(), value));
  }
};

// The total is top + log(sum), where `top` is the greatest term so far. A term then takes one exp.
template <>
struct Total<Algebra::kLogSum> {
  Vector top;
  Vector sum;

  // Whatever is that far below the top is lost in rounding.
  static HWY_INLINE Vector exp_below(Vector gap) { return exp_in_range(Tag(), hn::Max(gap, hn::Set(Tag(), -100))); }
  static HWY_INLINE Vector finite(Vector x) {
    return hn::Max(x, hn::Set(Tag(), std::numeric_limits<double>::lowest()));
  }

  HWY_INLINE void start(Vector first) {
    top = first;
    sum = hn::Set(Tag(), 1);
  }
  HWY_INLINE void add_product(Vector a, Vector b) {
    const Vector term = hn::Add(a, b);
    const Vector greater = hn::Max(term, top);
    const Vector ratio = exp_below(hn::Sub(hn::Min(term, top), finite(greater)));
    sum = hn::IfThenElse(hn::Gt(term, top), hn::MulAdd(sum, ratio, hn::Set(Tag(), 1)), hn::Add(sum, ratio));
    top = greater;
  }
  HWY_INLINE Vector by_lane() const { return hn::Add(top, hn::Log(Tag(), sum)); }
  HWY_INLINE double of_lanes() const {
    const Vector greatest = hn::MaxOfLanes(Tag(), top);
    const Vector sums = hn::SumOfLanes(Tag(), hn::Mul(sum, exp_below(hn::Sub(top, finite(greatest)))));
    return hn::GetLane(greatest) + std::log(hn::GetLane(sums));
  }
};

// A tile in scratch, with the role along the lanes counted in vectors.
struct Product {
  const double* left;
  const double* right;
  double* result;
  std::array<size_t, 4> counts;
  std::array<std::array<size_t, 4>, 3> strides;
  bool adds = false;  // To what the result holds.
};

// Does blocks of kRows by kColumns totals, which stay in registers, for as many rows from `row` on as fill a block.
template <Algebra kAlgebra, Role kAlong, size_t kRows, size_t kColumns>
HWY_INLINE size_t multiply_rows(const Product& p, const Offsets& at, size_t row) {
  const Tag d;
  const auto [left, right, result] = p.strides;
  const size_t rows = p.counts[kRow];
  const size_t depth = p.counts[kDepth];
  const bool adds = p.adds;
  const Vector zero = hn::Set(d, zero_of(kAlgebra));
  for (; row + kRows <= rows; row += kRows) {
    const double* a = p.left + at[kLeft] + row * left[kRow];
    const double* b = p.right + at[kRight];
    double* c = p.result + at[kResult] + row * result[kRow];
    Total<kAlgebra> totals[kRows * kColumns];
#pragma GCC unroll 8
    for (size_t i = 0; i < kRows * kColumns; ++i) {
      const double* old = c + i % kRows * result[kRow] + i / kRows * result[kColumn];
      if constexpr (kAlong == kDepth) {
        totals[i].start(adds ? hn::IfThenElse(hn::FirstN(d, 1), hn::Set(d, *old), zero) : zero);
      } else {
        totals[i].start(adds ? hn::LoadU(d, old) : zero);
      }
    }
    for (size_t k = 0; k < depth; ++k, a += left[kDepth], b += right[kDepth]) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kRows * kColumns; ++i) {
        const double* factor = b + i / kRows * right[kColumn];
        totals[i].add_product(hn::LoadU(d, a + i % kRows * (kAlong == kRow ? kLanes : left[kRow])),
                              kAlong == kRow ? hn::Set(d, *factor) : hn::LoadU(d, factor));
      }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < kRows * kColumns; ++i) {
      double* out = c + i % kRows * result[kRow] + i / kRows * result[kColumn];
      if constexpr (kAlong == kDepth) {
        *out = totals[i].of_lanes();
      } else {
        hn::StoreU(totals[i].by_lane(), d, out);
      }
    }
  }
  return row;
}

// Does the columns from `column` on: kColumns at a time, and what is left over in narrower blocks.
template <Algebra kAlgebra, Role kAlong, size_t kColumns>
HWY_INLINE void multiply_columns(const Product& p, size_t batch, size_t column) {
  constexpr size_t kRows = kAlgebra == Algebra::kLogSum ? 1 : kColumns == 4 ? 2 : 4;
  for (; column + kColumns <= p.counts[kColumn]; column += kColumns) {
    Offsets at;
    for (size_t operand = 0; operand < 3; ++operand) {
      at[operand] = batch * p.strides[operand][kBatch] + column * p.strides[operand][kColumn];
    }
    const size_t row = multiply_rows<kAlgebra, kAlong, kRows, kColumns>(p, at, 0);
    if constexpr (kRows > 1) multiply_rows<kAlgebra, kAlong, 1, kColumns>(p, at, row);
  }
  if constexpr (kColumns > 1) multiply_columns<kAlgebra, kAlong, kColumns / 2>(p, batch, column);
}

// With nothing to reuse, it is one long loop down the lanes.
template <Algebra kAlgebra>
HWY_INLINE void multiply_entrywise(const Product& p) {
  const Tag d;
  const Product q = p;
  for (size_t column = 0; column < q.counts[kColumn]; ++column) {
    for (size_t row = 0; row < q.counts[kRow]; ++row) {
      const double* a = q.left + row * q.strides[kLeft][kRow];
      const double* b = q.right + column * q.strides[kRight][kColumn];
      double* c = q.result + row * q.strides[kResult][kRow] + column * q.strides[kResult][kColumn];
      for (size_t i = 0; i < q.counts[kBatch] * kLanes; i += kLanes) {
        Total<kAlgebra> total;
        total.start(q.adds ? hn::LoadU(d, c + i) : hn::Set(d, zero_of(kAlgebra)));
        for (size_t k = 0; k < q.counts[kDepth]; ++k) {
          total.add_product(hn::LoadU(d, a + i + k * q.strides[kLeft][kDepth]),
                            hn::LoadU(d, b + i + k * q.strides[kRight][kDepth]));
        }
        hn::StoreU(total.by_lane(), d, c + i);
      }
    }
  }
}

template <Algebra kAlgebra, Role kAlong>
HWY_NOINLINE void multiply(const Product& p) {
  if (kAlong == kBatch && p.counts[kRow] * p.counts[kColumn] <= 4) return multiply_entrywise<kAlgebra>(p);
  for (size_t batch = 0; batch < p.counts[kBatch]; ++batch) {
    multiply_columns<kAlgebra, kAlong, kAlgebra == Algebra::kLogSum ? 1 : 4>(p, batch, 0);
  }
}

template <class Step>
HWY_INLINE void for_each_step(const TileCopy& copy, const double* from, double* to, const Step& step) {
  const std::span inner = copy.inner;
  for (const auto& outer : copy.outer) {
    const double* sources = from + outer[TileCopy::kSource];
    double* targets = to + outer[TileCopy::kTarget];
#pragma GCC unroll 4
    for (const auto& offsets : inner) step(sources + offsets[TileCopy::kSource], targets + offsets[TileCopy::kTarget]);
  }
}

// A plain copy of bytes would be cut into half vectors.
template <size_t kCount>
HWY_INLINE void copy_entries(const double* source, double* target) {
  if constexpr (kCount % kLanes != 0) {
    hwy::CopyBytes<kCount * sizeof(double)>(source, target);
  } else {
#pragma GCC unroll 8
    for (size_t i = 0; i < kCount; i += kLanes) hn::StoreU(hn::LoadU(Tag(), source + i), Tag(), target + i);
  }
}

// Moves entries, and asks for those that the next tile has in their place. Without that, a copy in short runs would
// wait for memory one cache line at a time.
template <TileCopy::Side kTable>
struct Mover {
  ptrdiff_t ahead;  // In the table.

  template <size_t kCount>
  HWY_INLINE void move(const double* source, double* target) const {
    __builtin_prefetch((kTable == TileCopy::kSource ? source : target) + ahead, 0, 2);
    copy_entries<kCount>(source, target);
  }

  HWY_INLINE void gather(const double* source, size_t near, size_t far, double* target) const {
    if constexpr (kTable == TileCopy::kSource) {
      for (const size_t offset : {size_t{0}, near, far, near + far}) __builtin_prefetch(source + offset + ahead, 0, 2);
    } else {
      __builtin_prefetch(target + ahead, 0, 2);
    }
    const std::array gathered = {source[0], source[near], source[far], source[near + far]};
    copy_entries<4>(gathered.data(), target);
  }
};

template <TileCopy::Side kTable>
HWY_NOINLINE void copy_tile(const TileCopy& copy, const double* from, double* to, size_t start, size_t next_start) {
  const Mover<kTable> mover = {static_cast<ptrdiff_t>(next_start - start)};
  const size_t run = copy.run;
  const size_t near = copy.gather_strides[0];
  const size_t far = copy.gather_strides[1];
  const auto each = [&](const auto& step) {
    for_each_step(copy, kTable == TileCopy::kSource ? from + start : from,
                  kTable == TileCopy::kTarget ? to + start : to, step);
  };
  if (copy.gathers && run == 1)
    return each([=](auto* source, auto* target) { mover.gather(source, near, far, target); });
  if (copy.gathers) {
    return each([=](auto* source, auto* target) {
      mover.template move<2>(source, target);
      mover.template move<2>(source + far, target + 2);
    });
  }
  if (run == 1) return each([=](auto* source, auto* target) { mover.template move<1>(source, target); });
  if (run == 2) return each([=](auto* source, auto* target) { mover.template move<2>(source, target); });
  if (run == 3) return each([=](auto* source, auto* target) { mover.template move<3>(source, target); });
  if (run == 4) return each([=](auto* source, auto* target) { mover.template move<4>(source, target); });
  if (run < 8) {
    return each([=](auto* source, auto* target) {
      mover.template move<4>(source, target);
      mover.template move<4>(source + run - 4, target + run - 4);
    });
  }
  each([=](auto* source, auto* target) {
    for (size_t i = 0; i + 8 < run; i += 8) mover.template move<8>(source + i, target + i);
    mover.template move<8>(source + run - 8, target + run - 8);
  });
}

HWY_INLINE double peak_of_result(const Tiling& tiling, const double* tile) {
  const Tag d;
  Vector even = hn::LoadU(d, tile);
  Vector odd = even;
  for (size_t i = 0; i < tiling.sizes[kResult]; i += 2 * kLanes) {
    even = hn::Max(even, hn::LoadU(d, tile + i));
    odd = hn::Max(odd, hn::LoadU(d, tile + i + kLanes));
  }
  return hn::GetLane(hn::MaxOfLanes(d, hn::Max(even, odd)));
}

HWY_INLINE void fill(double* begin, size_t count, double value) {
  for (size_t i = 0; i < count; i += kLanes) hn::StoreU(hn::Set(Tag(), value), Tag(), begin + i);
}

template <Algebra kAlgebra>
double contract_tiles_in(const Tiling& tiling, std::array<const double*, 2> tables, double* result, TileRange kept,
                         TileRange summed, double* scratch) {
  const std::array<double*, 2> tiles = {scratch + Tiling::kHeader, scratch + Tiling::kHeader + tiling.sizes[kLeft]};
  Product product = {tiles[kLeft], tiles[kRight], tiles[kRight] + tiling.sizes[kRight], tiling.extents, tiling.strides};
  product.counts[tiling.lanes] /= kLanes;
  for (auto& by_role : product.strides) by_role[tiling.lanes] *= kLanes;
  if (scratch[kLeft] == Tiling::kNoTile) {
    if (tiling.padded) fill(tiles[kLeft], tiling.sizes[kLeft] + tiling.sizes[kRight], zero_of(kAlgebra));
    fill(product.result, tiling.sizes[kResult], zero_of(kAlgebra));  // For the gaps between its rows.
  }

  double peak = kLogZero;
  const size_t kept_total = volume(tiling.kept);
  Offsets next_corner = offsets_at(tiling.kept, kept.begin);
  Offsets next = offsets_at(tiling.summed, summed.begin, next_corner);
  for (size_t i = kept.begin; i < kept.end; ++i) {
    const Offsets corner = std::exchange(next_corner, offsets_at(tiling.kept, std::min(i + 1, kept_total - 1)));
    for (size_t j = summed.begin; j < summed.end; ++j) {
      const Offsets at = std::exchange(next, j + 1 < summed.end ? offsets_at(tiling.summed, j + 1, corner)
                                                                : offsets_at(tiling.summed, summed.begin, next_corner));
      for (const size_t operand : {kLeft, kRight}) {
        const auto offset = static_cast<double>(at[operand]);
        if (std::exchange(scratch[operand], offset) == offset) continue;
        copy_tile<TileCopy::kSource>(tiling.copies[operand], tables[operand], tiles[operand], at[operand],
                                     next[operand]);
      }
      product.adds = j > summed.begin;
      if (tiling.lanes == kBatch) multiply<kAlgebra, kBatch>(product);
      if (tiling.lanes == kRow) multiply<kAlgebra, kRow>(product);
      if (tiling.lanes == kDepth) multiply<kAlgebra, kDepth>(product);
    }
    copy_tile<TileCopy::kTarget>(tiling.copies[kResult], product.result, result, corner[kResult], next_corner[kResult]);
    peak = std::max(peak, peak_of_result(tiling, product.result));
  }
  return peak;
}

}  // namespace mrf::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mrf::core {

double contract_tiles(const Tiling& tiling, Algebra algebra, const double* left, const double* right, double* result,
                      TileRange kept, TileRange summed, double* scratch) {
  if (tiling.swapped) std::swap(left, right);
  return with_algebra(algebra, [&]<Algebra kAlgebra>() {
    return MRF_SIMD(contract_tiles_in<kAlgebra>)(tiling, {left, right}, result, kept, summed, scratch);
  });
}

}  // namespace mrf::core
#endif
