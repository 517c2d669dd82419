#include "core/elimination/tiling.h"

#include <algorithm>
#include <utility>

#include "core/parallel.h"
#include "core/simd.h"

namespace mrf::core {
namespace {

constexpr size_t kTileEntries = 12288;  // For each operand.
constexpr size_t kLineEntries = 8;      // In a cache line.

// An axis that only one operand has gets a role in which another operand's entries are repeated along it.
Role role_of(const Axis& axis) {
  if (axis.strides[kResult] == 0) return kDepth;
  if (axis.strides[kRight] == 0) return kRow;
  return axis.strides[kLeft] == 0 ? kColumn : kBatch;
}

bool has_role(size_t operand, size_t role) { return role != std::array{kColumn, kRow, kDepth}[operand]; }

void sort_by_stride(std::vector<Axis>& axes, size_t operand) {
  std::sort(axes.begin(), axes.end(), [&](const Axis& a, const Axis& b) {
    return std::pair(a.strides[operand] - 1, a.strides) < std::pair(b.strides[operand] - 1, b.strides);
  });
}

// So that a tile can take a part of a long axis.
std::vector<Axis> split_into_primes(std::span<const Axis> axes) {
  std::vector<Axis> primes;
  primes.reserve(32);
  for (Axis axis : axes) {
    for (size_t prime = 2; axis.extent > 1;) {
      if (prime * prime > axis.extent) prime = axis.extent;
      if (axis.extent % prime != 0) {
        ++prime;
        continue;
      }
      primes.push_back({prime, axis.strides});
      axis.extent /= prime;
      for (size_t& stride : axis.strides) stride *= prime;
    }
  }
  return primes;
}

// Joins each axis to the one before it, where it only continues that one.
void fuse(std::vector<Axis>& axes) {
  size_t count = 0;
  for (const Axis& axis : axes) {
    Offsets next = count > 0 ? axes[count - 1].strides : Offsets{};
    for (size_t& stride : next) stride *= count > 0 ? axes[count - 1].extent : 0;
    if (count > 0 && next == axis.strides) {
      axes[count - 1].extent *= axis.extent;
    } else {
      axes[count++] = axis;
    }
  }
  axes.resize(count);
}

// Moves axes into a tile for as long as they fit.
class TileChoice {
 public:
  explicit TileChoice(std::span<const Axis> axes) : outside(split_into_primes(axes)) {
    std::array<size_t, 4> whole = {1, 1, 1, 1};
    for (const Axis& axis : outside) whole[role_of(axis)] *= axis.extent;
    std::sort(by_size.begin(), by_size.end(),
              [&](size_t a, size_t b) { return std::pair(entries(a, whole), a) > std::pair(entries(b, whole), b); });
    if (entries(by_size[0], whole) <= kTileEntries) {
      extents = whole;
      inside.swap(outside);
      return;
    }
    sort_by_stride(outside, by_size[0]);
    inside.reserve(outside.size());

    // Whole cache lines come first, then the reuse of each copied entry, then long runs for the prefetcher.
    for (const size_t operand : by_size) {
      while (entries(operand, whole) > kTileEntries && lengthen_run(operand, kLineEntries)) {
      }
    }
    const size_t side = std::clamp<size_t>(std::min(whole[kRow], whole[kColumn]), 4, 64);
    while (int{widen(kRow, side)} + int{widen(kColumn, side)} + int{widen(kDepth, 16)} > 0) {
    }
    while (int{lengthen_run(by_size[0], SIZE_MAX)} + int{lengthen_run(by_size[1], SIZE_MAX)} > 0) {
    }
    for (const Role role : {kDepth, kRow, kColumn, kBatch}) {
      while (widen(role, SIZE_MAX)) {
      }
    }
  }

  static size_t entries(size_t operand, const std::array<size_t, 4>& by_role) {
    size_t product = 1;
    for (size_t role = 0; role < 4; ++role) product *= has_role(operand, role) ? by_role[role] : 1;
    return product;
  }

  std::vector<Axis> outside;
  std::vector<Axis> inside;
  std::array<size_t, 4> extents = {1, 1, 1, 1};
  Offsets by_size = {kLeft, kRight, kResult};  // The largest operand first.

 private:
  bool take(std::vector<Axis>::iterator axis) {
    if (axis == outside.end()) return false;
    std::array<size_t, 4> grown = extents;
    grown[role_of(*axis)] *= axis->extent;
    for (size_t operand = 0; operand < 3; ++operand) {
      // A prime that is longer than a tile has to go in whole.
      if (entries(operand, grown) > std::max({kTileEntries, axis->extent, entries(operand, extents)})) return false;
    }
    extents = grown;
    inside.push_back(*axis);
    outside.erase(axis);
    return true;
  }

  bool lengthen_run(size_t operand, size_t enough) {
    const auto next = std::min_element(outside.begin(), outside.end(), [&](const Axis& a, const Axis& b) {
      return a.strides[operand] - 1 < b.strides[operand] - 1;
    });
    return next != outside.end() && next->strides[operand] != 0 && next->strides[operand] < enough && take(next);
  }

  bool widen(Role role, size_t enough) {
    return extents[role] < enough &&
           take(std::find_if(outside.begin(), outside.end(), [&](const Axis& axis) { return role_of(axis) == role; }));
  }
};

// About the nanoseconds that a tile takes with this role along the lanes.
double lane_cost(const TileChoice& tile, Role lanes) {
  std::array<size_t, 4> padded = tile.extents;
  padded[lanes] = round_up(padded[lanes], kVectorLanes);
  const auto results = static_cast<double>(TileChoice::entries(kResult, padded));
  double cost = results * (0.06 * static_cast<double>(padded[kDepth]) + (lanes == kDepth ? 1 : 0.1));
  for (size_t operand = 0; operand < 3; ++operand) {
    size_t run = 1;
    const auto continues = [&](const Axis& axis) { return role_of(axis) == lanes && axis.strides[operand] == run; };
    for (auto axis = tile.inside.begin();
         (axis = std::find_if(tile.inside.begin(), tile.inside.end(), continues)) != tile.inside.end();) {
      run *= axis->extent;
    }
    cost += static_cast<double>(TileChoice::entries(operand, padded)) * (0.1 + 0.5 / static_cast<double>(run));
  }
  return cost;
}

// Takes out the one or two binary axes that make a short run up to a vector in the target, if there are such.
void plan_gather(std::vector<Axis>& axes, TileCopy& copy) {
  const auto binary_at = [&](size_t stride) {
    return std::find_if(axes.begin(), axes.end(), [&](const Axis& axis) {
      return axis.extent == 2 && axis.strides[TileCopy::kTarget] == stride;
    });
  };
  copy.gathers = (copy.run == 2 || (copy.run == 1 && binary_at(1) != axes.end())) && binary_at(2) != axes.end();
  for (size_t stride = copy.run; copy.gathers && stride <= 2; ++stride) {
    const auto axis = binary_at(stride);
    copy.gather_strides[stride - 1] = axis->strides[TileCopy::kSource];
    axes.erase(axis);
  }
}

// Each axis has its stride in the table and then in scratch. The copy walks the table in order.
TileCopy plan_copy(std::vector<Axis> axes, bool to_table) {
  constexpr size_t kInnerTurns = 32;
  sort_by_stride(axes, 0);
  TileCopy copy;
  auto axis = axes.begin();
  for (; axis != axes.end() && axis->strides == Offsets{copy.run, copy.run, 0}; ++axis) copy.run *= axis->extent;
  axes.erase(axes.begin(), axis);
  if (to_table) {
    for (Axis& each : axes) std::swap(each.strides[TileCopy::kSource], each.strides[TileCopy::kTarget]);
  }
  plan_gather(axes, copy);
  auto middle = axes.begin();
  for (size_t turns = 1; middle != axes.end() && turns < kInnerTurns; ++middle) turns *= middle->extent;
  copy.inner = list_offsets({axes.begin(), middle});
  copy.outer = list_offsets({middle, axes.end()});
  return copy;
}

}  // namespace

Tiling::Tiling(std::span<const Axis> axes) {
  TileChoice tile(axes);
  std::array<double, 4> costs{};
  for (const Role role : {kBatch, kRow, kColumn, kDepth}) costs[role] = lane_cost(tile, role);
  lanes = static_cast<Role>(std::min_element(costs.begin(), costs.end()) - costs.begin());
  extents = tile.extents;
  padded = extents[lanes] % kVectorLanes != 0;
  extents[lanes] = round_up(extents[lanes], kVectorLanes);

  // Within a role, the axes run in the order of the largest operand that has them.
  std::array<std::vector<Axis>, 3> copied;
  for (size_t operand = 0; operand < 3; ++operand) {
    size_t size = 1;
    for (const size_t role : {size_t{lanes}, (lanes + 3) % 4, (lanes + 2) % 4, (lanes + 1) % 4}) {
      if (!has_role(operand, role)) continue;
      strides[operand][role] = size;
      size *= extents[role];
      if (role == lanes && size % 64 == 0) size += kLineEntries;  // Or all rows would share a few sets of the cache.
    }
    sizes[operand] = round_up(size, kLineEntries);
    copied[operand].reserve(tile.inside.size());
  }
  for (size_t role = 0; role < 4; ++role) {
    if (tile.extents[role] == 1) continue;
    sort_by_stride(tile.inside, tile.by_size[has_role(tile.by_size[0], role) ? 0 : 1]);
    size_t step = 1;
    for (const Axis& axis : tile.inside) {
      if (role_of(axis) != role) continue;
      for (size_t operand = 0; operand < 3; ++operand) {
        if (!has_role(operand, role)) continue;
        copied[operand].push_back({axis.extent, {axis.strides[operand], step * strides[operand][role], 0}});
      }
      step *= axis.extent;
    }
  }
  for (size_t operand = 0; operand < 3; ++operand)
    copies[operand] = plan_copy(std::move(copied[operand]), operand == kResult);

  swapped = lanes == kColumn;
  if (swapped) {
    lanes = kRow;
    std::swap(extents[kRow], extents[kColumn]);
    for (auto& by_role : strides) std::swap(by_role[kRow], by_role[kColumn]);
    std::swap(strides[kLeft], strides[kRight]);
    std::swap(sizes[kLeft], sizes[kRight]);
    std::swap(copies[kLeft], copies[kRight]);
    for (Axis& axis : tile.outside) std::swap(axis.strides[kLeft], axis.strides[kRight]);
  }
  for (const Axis& axis : tile.outside) (axis.strides[kResult] == 0 ? summed : kept).push_back(axis);
  fuse(kept);
  fuse(summed);
}

size_t Tiling::bytes() const {
  size_t total = sizeof(Tiling) + (kept.capacity() + summed.capacity()) * sizeof(Axis);
  for (const TileCopy& copy : copies) total += (copy.inner.size() + copy.outer.size() + 2) * sizeof(copy.inner[0]);
  return total;
}

}  // namespace mrf::core
