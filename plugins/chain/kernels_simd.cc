#include <algorithm>
#include <array>

#include "core/log_space.h"
#include "core/simd.h"
#include "plugins/chain/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/chain/kernels_simd.cc"
#include <hwy/foreach_target.h>
// Highway's other headers must follow that one.
#include <hwy/highway.h>

#include "core/exp_simd.h"

HWY_BEFORE_NAMESPACE();
namespace mrf::chain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, padded(1)>;
using Vector = hn::Vec<Tag>;
constexpr Tag d;
constexpr size_t kLanes = hn::MaxLanes(d);

struct SumProduct {
  static HWY_INLINE Vector none() { return hn::Zero(d); }
  static HWY_INLINE Vector add(Vector x, Vector y, Vector total) { return hn::MulAdd(x, y, total); }
};

struct MaxSum {
  static HWY_INLINE Vector none() { return hn::Set(d, core::kLogZero); }
  static HWY_INLINE Vector add(Vector x, Vector y, Vector total) { return hn::Max(hn::Add(x, y), total); }
};

struct Matrix {
  const double* values;
  size_t rows;
  size_t stride;
};

// The product of a row and a matrix, in blocks of columns whose totals stay in registers. Calls finish(column, total)
// for each vector of the result.
template <class Semiring, size_t kVectors = 8, class Finish>
HWY_INLINE void multiply(const double* row, Matrix matrix, const Finish& finish, size_t column = 0) {
  for (; column + kVectors * kLanes <= padded(matrix.stride); column += kVectors * kLanes) {
    Vector totals[kVectors];
    for (Vector& total : totals) total = Semiring::none();
    const double* entries = matrix.values + column;
    for (size_t i = 0; i < matrix.rows; ++i, entries += matrix.stride) {
      const Vector x = hn::Set(d, row[i]);
      for (size_t v = 0; v < kVectors; ++v) totals[v] = Semiring::add(x, hn::LoadU(d, entries + v * kLanes), totals[v]);
    }
    for (size_t v = 0; v < kVectors; ++v) finish(column + v * kLanes, totals[v]);
  }
  if constexpr (kVectors > 1) {
    if (column < padded(matrix.stride)) multiply<Semiring, kVectors - 1>(row, matrix, finish, column);
  }
}

HWY_INLINE void add_to(const double* values, size_t count, double* totals) {
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    hn::StoreU(hn::Add(hn::LoadU(d, totals + i), hn::LoadU(d, values + i)), d, totals + i);
  }
  for (; i < count; ++i) totals[i] += values[i];
}

void sum_unary_tables(const Paths& paths, const double* log_tables, double* rows) {
  for (size_t t = 0; t < paths.steps.size(); ++t) {
    const size_t states = paths.steps[t].states;
    double* row = rows + paths.steps[t].row;
    const auto tables = paths.unary_tables[t];
    size_t j = 0;
    if (tables.size() == 1) {
      const double* table = log_tables + tables[0];
      for (; j + kLanes <= states; j += kLanes) hn::Store(hn::LoadU(d, table + j), d, row + j);
      for (; j < states; ++j) row[j] = table[j];
    } else {
      for (; j < states; ++j) row[j] = 0;
      for (const uint64_t start : tables) add_to(log_tables + start, states, row);
    }
    for (; j < padded(states); ++j) row[j] = core::kLogZero;
  }
}

void add_to_unary_tables(const Paths& paths, const double* rows, double* counts) {
  for (size_t t = 0; t < paths.steps.size(); ++t) {
    const Step& step = paths.steps[t];
    for (const uint64_t start : paths.unary_tables[t]) add_to(rows + step.row, step.states, counts + start);
  }
}

RowScaling exponentiate_rows(const Paths& paths, double* rows) {
  const Vector floor = hn::Set(d, -500.0);
  Vector least = hn::Zero(d);
  double peaks = 0;
  for (const Step& step : paths.steps) {
    double* row = rows + step.row;
    const size_t width = padded(step.states);
    Vector peak = MaxSum::none();
    for (size_t j = 0; j < width; j += kLanes) peak = hn::Max(peak, hn::Load(d, row + j));
    peak = hn::MaxOfLanes(d, peak);
    peaks += hn::GetLane(peak);
    for (size_t j = 0; j < width; j += kLanes) {
      const Vector x = hn::Sub(hn::Load(d, row + j), peak);
      least = hn::Min(least, hn::IfThenZeroElse(hn::Eq(x, MaxSum::none()), x));
      hn::Store(hn::IfThenElseZero(hn::Gt(x, floor), core::HWY_NAMESPACE::exp_in_range(d, hn::Max(x, floor))), d,
                row + j);
    }
  }
  return {peaks, -hn::GetLane(hn::MinOfLanes(d, least))};
}

void forward_steps(const Segment& segment, const double* matrix, double* e, double* a, double* s) {
  const size_t width = padded(segment.states);
  const size_t previous_width = padded(segment.previous_states);
  for (size_t t = 0; t < segment.count; ++t, e += width, a += width, ++s) {
    const Vector scale = hn::Set(d, 1 / s[-1]);
    Vector sum = hn::Zero(d);
    multiply<SumProduct>(a - previous_width, {matrix, segment.previous_states, width},
                         [&](size_t j, Vector total) HWY_ATTR {
                           const Vector scaled = hn::Mul(hn::Load(d, e + j), scale);
                           const Vector value = hn::Mul(total, scaled);
                           hn::Store(scaled, d, e + j);
                           hn::Store(value, d, a + j);
                           sum = hn::Add(sum, value);
                         });
    *s = hn::GetLane(hn::SumOfLanes(d, sum));
  }
}

void backward_steps(const Segment& segment, const double* transposed, const double* a, double* e, double* marginals) {
  const size_t width = padded(segment.states);
  const size_t previous_width = padded(segment.previous_states);
  for (size_t t = segment.count; t-- > 0;) {
    const size_t row = t * width;
    for (size_t j = row; j < row + width; j += kLanes) {
      const Vector forward = hn::Load(d, a + j);
      // Nothing bounds b at a state that cannot be reached.
      const Vector b = hn::IfThenZeroElse(hn::Eq(forward, hn::Zero(d)), hn::Load(d, marginals + j));
      hn::Store(hn::Mul(b, hn::Load(d, e + j)), d, e + j);
      hn::Store(hn::Mul(b, forward), d, marginals + j);
    }
    if (segment.starts_path()) return;
    double* previous = marginals + row - previous_width;
    multiply<SumProduct>(e + row, {transposed, segment.states, previous_width},
                         [&](size_t i, Vector total) HWY_ATTR { hn::Store(total, d, previous + i); });
  }
}

// A matrix product over the steps, in tiles of four rows.
template <size_t kVectors = 3>
HWY_INLINE void count_tiles(const Segment& segment, const double* matrix, const double* previous, const double* w,
                            double* counts, size_t column = 0) {
  constexpr size_t kRows = padded(1);
  const size_t width = padded(segment.states);
  for (; column + kVectors * kLanes <= width; column += kVectors * kLanes) {
    for (size_t row = 0; row < segment.previous_states; row += kRows) {
      Vector totals[kRows * kVectors];
      for (Vector& total : totals) total = hn::Zero(d);
      for (size_t t = 0; t < segment.count; ++t) {
        for (size_t i = 0; i < kRows; ++i) {
          const Vector x = hn::Set(d, previous[t * width + row + i]);
          for (size_t v = 0; v < kVectors; ++v) {
            Vector& total = totals[i * kVectors + v];
            total = hn::MulAdd(x, hn::Load(d, w + t * width + column + v * kLanes), total);
          }
        }
      }
      for (size_t i = 0; i < kRows; ++i) {
        for (size_t v = 0; v < kVectors; ++v) {
          const size_t entry = (row + i) * width + column + v * kLanes;
          hn::Store(hn::Mul(totals[i * kVectors + v], hn::Load(d, matrix + entry)), d, counts + entry);
        }
      }
    }
  }
  if constexpr (kVectors > 1) count_tiles<kVectors - 1>(segment, matrix, previous, w, counts, column);
}

void count_transitions(const Segment& segment, const double* matrix, const double* a, const double* w, double* counts) {
  count_tiles(segment, matrix, a - padded(segment.previous_states), w, counts);
}

// A state that the greatest transition leaves behind the best state with the least can precede no other. Where few
// states are left, only their rows are tried. Returns false if too many are.
HWY_INLINE bool step_from_few(Matrix logs, std::ranges::minmax_result<double> range, const double* previous,
                              const double* unary, double* best) {
  constexpr size_t kMost = 16;
  const double sure = core::peak({previous, logs.rows}) + range.min;
  const size_t most = std::min(kMost, logs.rows / 3);
  std::array<size_t, kMost + 1> states{};
  size_t count = 0;
  for (size_t i = 0; i < logs.rows && count <= most; ++i) {
    states[count] = i;
    count += static_cast<size_t>(previous[i] + range.max >= sure);
  }
  for (size_t j = 0; count <= most && j < padded(logs.stride); j += kLanes) {
    Vector total = MaxSum::none();
    for (const size_t i : std::span(states).first(count)) {
      total = MaxSum::add(hn::Set(d, previous[i]), hn::LoadU(d, logs.values + i * logs.stride + j), total);
    }
    hn::Store(hn::Add(total, hn::Load(d, unary + j)), d, best + j);
  }
  return count <= most;
}

void viterbi_steps(const Segment& segment, const double* logs, const double* unary, double* best) {
  const size_t width = padded(segment.states);
  // The lanes past a row of `logs` meet the padding of `unary`, which is log zero.
  const Matrix matrix = {logs, segment.previous_states, segment.states};
  // Finding the range costs as much as some steps, and each try that fails a part of one.
  int tries_left = segment.count >= 64 && matrix.rows >= 16 ? 4 : 0;
  std::ranges::minmax_result<double> range = {logs[0], logs[0]};
  for (size_t at = 0; tries_left > 0 && at < matrix.rows * matrix.stride; ++at) {
    range = {std::min(range.min, logs[at]), std::max(range.max, logs[at])};
  }
  for (size_t t = 0; t < segment.count; ++t, unary += width, best += width) {
    const double* previous = best - padded(segment.previous_states);
    const bool is_done = tries_left > 0 && step_from_few(matrix, range, previous, unary, best);
    tries_left += is_done ? 1 : -1;
    if (is_done) continue;
    multiply<MaxSum>(previous, matrix, [&](size_t j, Vector total) HWY_ATTR {
      hn::Store(hn::Add(total, hn::Load(d, unary + j)), d, best + j);
    });
  }
}

}  // namespace mrf::chain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mrf::chain {

void sum_unary_tables(const Paths& paths, const double* log_tables, double* rows) {
  MRF_SIMD(sum_unary_tables)(paths, log_tables, rows);
}

void add_to_unary_tables(const Paths& paths, const double* rows, double* counts) {
  MRF_SIMD(add_to_unary_tables)(paths, rows, counts);
}

RowScaling exponentiate_rows(const Paths& paths, double* rows) { return MRF_SIMD(exponentiate_rows)(paths, rows); }

void forward_steps(const Segment& segment, const double* matrix, double* e, double* a, double* s) {
  MRF_SIMD(forward_steps)(segment, matrix, e, a, s);
}

void backward_steps(const Segment& segment, const double* transposed, const double* a, double* e, double* marginals) {
  MRF_SIMD(backward_steps)(segment, transposed, a, e, marginals);
}

void count_transitions(const Segment& segment, const double* matrix, const double* a, const double* w, double* counts) {
  MRF_SIMD(count_transitions)(segment, matrix, a, w, counts);
}

void viterbi_steps(const Segment& segment, const double* logs, const double* unary, double* best) {
  MRF_SIMD(viterbi_steps)(segment, logs, unary, best);
}

}  // namespace mrf::chain
#endif
