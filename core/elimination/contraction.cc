#include "core/elimination/contraction.h"

#include <algorithm>
#include <atomic>

#include "core/parallel.h"

namespace mrf::core {
namespace {

constexpr size_t kMostListedTerms = 256;

// Work is measured in full tiles, each of some tens of microseconds. Long prime axes make for smaller ones.
constexpr size_t kFullTile = 8192;
constexpr size_t kMostWorkAlone = 2;  // More is shared among the threads.
constexpr size_t kLeastWorkPerPart = 4;
constexpr size_t kMostWorkPerTask = 256;  // After that, a task asks whether to stop.
constexpr size_t kEnoughTasks = 16;
constexpr size_t kEntriesPerJoin = 2048;

void raise_to(std::atomic<double>& peak, double found) {
  for (double seen = peak; seen < found && !peak.compare_exchange_weak(seen, found);) {
  }
}

}  // namespace

Contraction::Contraction(std::span<const Axis> axes) {
  Offsets sizes = {1, 1, 1};
  for (const Axis& axis : axes) {
    for (size_t operand = 0; operand < 3; ++operand) sizes[operand] *= axis.strides[operand] != 0 ? axis.extent : 1;
  }
  result_size_ = sizes[kResult];
  const auto terms = static_cast<double>(volume(axes));
  if (terms <= kMostListedTerms) {
    seconds_ = 1e-9 * (6 + 0.8 * terms);
    std::vector<Axis> sorted(axes.begin(), axes.end());
    std::sort(sorted.begin(), sorted.end(), [](const Axis& a, const Axis& b) {
      return std::pair(a.strides[kResult], a.strides) < std::pair(b.strides[kResult], b.strides);
    });
    const auto kept = std::find_if(sorted.begin(), sorted.end(), [](const Axis& a) { return a.strides[kResult] != 0; });
    summed_ = list_offsets({sorted.begin(), kept});
    kept_ = list_offsets({kept, sorted.end()});
    return;
  }
  seconds_ = 1e-9 * (100 + 0.06 * terms + 0.5 * static_cast<double>(sizes[kLeft] + sizes[kRight] + sizes[kResult]));
  tiling_ = std::make_unique<Tiling>(axes);
  kept_tiles_ = volume(tiling_->kept);
  summed_tiles_ = volume(tiling_->summed);
  const size_t full = std::max<size_t>(kFullTile / *std::max_element(tiling_->sizes.begin(), tiling_->sizes.end()), 1);
  shared_ = kept_tiles_ * summed_tiles_ > kMostWorkAlone * full;
  grain_ = divide_up(full, summed_tiles_);
  parts_ = std::max(divide_up(summed_tiles_, kMostWorkPerTask * full),
                    std::min(kEnoughTasks / kept_tiles_, summed_tiles_ / (kLeastWorkPerPart * full)));
}

ScratchSize Contraction::scratch_size() const {
  if (tiling_ == nullptr) return {};
  return {.shared = parts_ > 1 ? round_up(parts_ * result_size_, 8) : 0,
          .per_worker = tiling_->scratch_size(),
          .parallel = shared_};
}

size_t Contraction::bytes() const {
  return sizeof(Contraction) + (kept_.size() + summed_.size() + 2) * sizeof(kept_[0]) +
         (tiling_ != nullptr ? tiling_->bytes() : 0);
}

double Contraction::run_tiled(Algebra algebra, const double* left, const double* right, double* result,
                              Workspace& workspace) const {
  if (!shared_) {
    Tiling::empty(workspace.scratch_of(0));
    return contract_tiles(*tiling_, algebra, left, right, result, {0, kept_tiles_}, {0, summed_tiles_},
                          workspace.scratch_of(0));
  }

  for (uint32_t worker = 0; worker < workspace.workers(); ++worker) Tiling::empty(workspace.scratch_of(worker));
  std::atomic<double> peak = kLogZero;
  const size_t ranges = divide_up(kept_tiles_, grain_);
  workspace.for_each_task(ranges * parts_, [&](size_t task, uint32_t worker) {
    const size_t part = task / ranges;
    const TileRange kept = {task % ranges * grain_, std::min((task % ranges + 1) * grain_, kept_tiles_)};
    double* const target = parts_ > 1 ? workspace.scratch + part * result_size_ : result;
    const TileRange summed = {part * summed_tiles_ / parts_, (part + 1) * summed_tiles_ / parts_};
    raise_to(peak, contract_tiles(*tiling_, algebra, left, right, target, kept, summed, workspace.scratch_of(worker)));
  });
  return parts_ == 1 ? peak.load() : join_parts(algebra, result, workspace);
}

double Contraction::join_parts(Algebra algebra, double* result, Workspace& workspace) const {
  std::atomic<double> peak = kLogZero;
  workspace.for_each_task(divide_up(result_size_, kEntriesPerJoin), [&](size_t task, uint32_t /*worker*/) {
    const size_t begin = task * kEntriesPerJoin;
    const size_t end = std::min(begin + kEntriesPerJoin, result_size_);
    with_algebra(algebra, [&]<Algebra kAlgebra>() {
      for (size_t i = begin; i < end; ++i) {
        result[i] = fold<kAlgebra>(parts_, [&](size_t part) { return workspace.scratch[part * result_size_ + i]; });
      }
    });
    raise_to(peak, core::peak({result + begin, result + end}));
  });
  return peak;
}

}  // namespace mrf::core
