// Keeps the best few of a range of assignments.
#pragma once

#include <vector>

#include "plugins/enumeration/walk.h"

namespace mrf::enumeration {

// The maximised variables come first in the order, so a candidate is a run of consecutive assignments, over which the
// summed variables take all their states. With none to sum, a run is one assignment.
class Ranking {
 public:
  struct Candidate {
    double log_measure;
    uint64_t first;  // Of its run.

    // Better is less, and a tie goes to the earlier.
    bool operator<(const Candidate& other) const {
      return log_measure != other.log_measure ? log_measure > other.log_measure : first < other.first;
    }
  };

  Ranking(const AssignmentTree& tree, uint64_t run_length, size_t count);

  void reset();
  void leaf(const Block& block);
  void offer(Candidate candidate);

  // Best first. Only `reset` may follow it.
  const std::vector<Candidate>& finish();

 private:
  double threshold() const { return heap_.size() < count_ ? core::kLogZero : heap_.front().log_measure; }

  uint64_t run_length_;
  size_t count_;
  Candidate open_ = {};          // The run that the last block was in.
  std::vector<Candidate> heap_;  // With the worst on top.
  std::vector<double> values_;
};

}  // namespace mrf::enumeration
