// Improves an answer to marginal MAP by one block after another, each of the variables nearest to some centre.
#pragma once

#include "core/random.h"
#include "plugins/belief_propagation/block.h"

namespace mrf::belief_propagation {

class BlockSearch {
 public:
  // `free` are the maximised variables that are not observed.
  BlockSearch(std::vector<uint32_t> free, uint64_t seed, double seconds, plugin::Context context)
      : free_(std::move(free)), random_(seed), seconds_(seconds), context_(context) {}

  // Goes on until no block that costs at most `allowance` gains, or the time is spent. Returns the gain.
  double climb(const HeldModel& model, double allowance);

  bool is_spent() const { return seconds_ <= 0 || context_.should_stop(); }
  bool solved_all() const { return solved_all_; }  // Whether the last block had all the variables.
  size_t largest_block() const { return largest_block_; }

 private:
  std::vector<uint32_t> nearest(const HeldModel& model, uint32_t centre, size_t count);

  std::vector<uint32_t> free_;
  core::Random random_;
  double seconds_;  // What is left, by the guessed cost of the work so far.
  plugin::Context context_;
  std::vector<bool> is_free_;
  double size_ = 4;  // Of the next block. It grows while blocks are cheap enough, and shrinks when one is not.
  size_t largest_block_ = 0;
  bool solved_all_ = false;
};

}  // namespace mrf::belief_propagation
