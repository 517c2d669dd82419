// Cuts a contraction of any shape into small matrix products.
//
// Each axis has one of four roles, which make the contraction a batch of matrix products:
//   result[batch, row, column] = the sum over depth of left[batch, row, depth] right[batch, column, depth]
// A tile is a set of axes for which all three operands fit the inner caches. The operands' parts are copied to dense
// scratch, multiplied there with one role along the vector lanes, and copied back. So the arithmetic never sees the
// tables' layouts, and the copies walk each table in its own order.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/elimination/algebra.h"
#include "core/elimination/axis.h"

namespace mrf::core {

enum Role : size_t { kBatch, kRow, kColumn, kDepth };

// Moves an operand's part of a tile, into scratch or out of it: `run` neighbouring entries at each sum of an inner and
// an outer offset.
struct TileCopy {
  enum Side : size_t { kSource, kTarget };
  size_t run = 1;
  std::vector<std::array<size_t, 2>> inner;
  std::vector<std::array<size_t, 2>> outer;

  // Where runs of 1 or 2 lie side by side in the target, a step gathers a vector of them from these further offsets.
  bool gathers = false;
  std::array<size_t, 2> gather_strides{};
};

struct Tiling {
  // Scratch begins with the offsets of the left and right tiles that it holds, so that a later call need not copy them
  // again. The three tiles follow.
  static constexpr size_t kHeader = 8;
  static constexpr double kNoTile = -1;

  explicit Tiling(std::span<const Axis> axes);

  // Must precede the first use of some scratch on any tables.
  static void empty(double* scratch) { scratch[kLeft] = scratch[kRight] = kNoTile; }

  size_t scratch_size() const { return kHeader + sizes[kLeft] + sizes[kRight] + sizes[kResult]; }
  size_t bytes() const;

  bool swapped = false;  // Left and right have changed places, so that `lanes` is never kColumn.
  Role lanes = kRow;
  bool padded = false;                             // The lanes' extent was rounded up to whole vectors.
  std::array<size_t, 4> extents{};                 // By role.
  std::array<std::array<size_t, 4>, 3> strides{};  // In scratch, by operand and role.
  Offsets sizes{};                                 // In scratch.
  std::array<TileCopy, 3> copies;

  // The axes outside the tile: those of the result, and those that are summed.
  std::vector<Axis> kept;
  std::vector<Axis> summed;
};

struct TileRange {
  size_t begin;
  size_t end;
};

// Writes the result's tiles in `kept`, each as the sum over `summed`, and returns their greatest entry.
double contract_tiles(const Tiling& tiling, Algebra algebra, const double* left, const double* right, double* result,
                      TileRange kept, TileRange summed, double* scratch);

}  // namespace mrf::core
