// The vector loops of elimination on rows side by side. Each entry of a table has a lane for each row.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace mrf::core {

inline constexpr size_t kLanes = 16;

struct alignas(64) Lanes {
  double& operator[](size_t lane) { return values[lane]; }
  double operator[](size_t lane) const { return values[lane]; }

  double values[kLanes];
};

// One vector, whose lanes add up to a sum.
struct alignas(32) PartialSums {
  double values[4];
};

// result[k] = the sum, over each s, of left[kept[k][0] + summed[s][0]] * right[kept[k][1] + summed[s][1]]
struct LaneShape {
  std::vector<std::array<uint32_t, 2>> kept;
  std::vector<std::array<uint32_t, 2>> summed;  // The first is {0, 0}.
};

// Its operands are offsets in the arena.
struct LaneStep {
  enum Kind : uint8_t {
    kSum,       // The contraction of `left` and `right` with the shape `size`.
    kAdd,       // The same, added to the result.
    kMaximise,  // The same on logs, with a maximum for the sum.
    // Scales `size` entries of the result by the power of two that brings their peak near 1. It keeps the factor at
    // `left`, and adds the exponent that it took out to `right`.
    kRescale,
    kScale  // Multiplies `size` entries of the result by `left`.
  };

  static constexpr uint32_t kNoLeaf = UINT32_MAX;

  Kind kind;
  uint32_t size;
  uint32_t left;
  uint32_t right;
  uint32_t result;
  uint32_t leaf = kNoLeaf;  // If the result is a leaf's derivative, the offset of that leaf.
};

// Before `shared_end`, the tables are the same in all lanes. As a right operand, such a table is read from `shared`.
// With `weights`, its derivative is not stored: `new_sums` become `sums` plus the derivative times those.
struct LaneMemory {
  Lanes* arena;
  uint32_t shared_end;
  const double* shared;
  const Lanes* weights;
  PartialSums* sums;
  PartialSums* new_sums;
};

void run_lane_steps(std::span<const LaneStep> steps, const LaneShape* shapes, const LaneMemory& memory);

// A state that evidence may rule out.
struct LaneState {
  uint32_t variable;
  int32_t state;
};

// For each state, 1 in the lanes whose evidence allows it and 0 in the others; or their logs.
void indicate_states(std::span<const LaneState> states, const std::array<const int32_t*, kLanes>& evidence, bool logs,
                     Lanes* indicators);

// Turns the derivatives of log Z by those indicators into marginals. Each variable's are divided by their sum, so one
// that is observed is certain, whatever the rounding.
void turn_into_marginals(std::span<const LaneState> states, const Lanes* indicators, Lanes* derivatives);

// Further below its table's peak, a value is too near the end of the range.
inline constexpr double kLeastScaledLog = -700;

// Turns logs into exp(log - their peak), and adds `multiple` times the peak to `log_scale`. That becomes NaN in a lane
// with a value that is too small.
void exponentiate_lanes(std::span<Lanes> table, double multiple, Lanes& log_scale);

// The logs of `values`, times 2^`exponent`, times exp(`log_scale`). A lane whose value is zero gets any number.
Lanes log_lanes(const Lanes& values, const Lanes& exponent, const Lanes& log_scale);

}  // namespace mrf::core
