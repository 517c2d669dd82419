#include "plugins/enumeration/ranking.h"

#include <utility>

namespace mrf::enumeration {

Ranking::Ranking(const AssignmentTree& tree, uint64_t run_length, size_t count)
    : run_length_(run_length), count_(count), values_(tree.block) {
  heap_.reserve(count + 1);
}

void Ranking::reset() {
  heap_.clear();
  open_ = {core::kLogZero, 0};
}

void Ranking::leaf(const Block& block) {
  const size_t length = std::min<uint64_t>(run_length_, block.logs.size());
  const bool runs_are_whole = length == run_length_;
  const double most_gained = std::log(static_cast<double>(length));
  if (runs_are_whole && block.offset + block.peak + most_gained < threshold()) return;
  for (size_t begin = 0; begin < block.logs.size(); begin += length) {
    const auto logs = block.logs.subspan(begin, length);
    double log_sum = length == 1 ? logs[0] : core::peak(logs);
    if (log_sum == core::kLogZero) continue;
    if (length > 1) log_sum += std::log(core::exp_shifted(logs, log_sum, values_.data()));
    const uint64_t first = (block.first + begin) / run_length_ * run_length_;
    if (first != open_.first) offer(std::exchange(open_, {core::kLogZero, first}));
    open_.log_measure = core::log_add(open_.log_measure, block.offset + log_sum);
  }
}

void Ranking::offer(Candidate candidate) {
  if (candidate.log_measure == core::kLogZero || candidate.log_measure < threshold()) return;
  heap_.push_back(candidate);
  std::push_heap(heap_.begin(), heap_.end());
  if (heap_.size() <= count_) return;
  std::pop_heap(heap_.begin(), heap_.end());
  heap_.pop_back();
}

const std::vector<Ranking::Candidate>& Ranking::finish() {
  offer(open_);
  std::sort_heap(heap_.begin(), heap_.end());
  return heap_;
}

}  // namespace mrf::enumeration
