// One block of memory for all the tables of a run, in which a table takes the place of those that are dead by then.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "mrf/plugin/context.hpp"

namespace mrf::core {

// Decides where each table goes, before there is any memory. Sizes and offsets are in entries.
class ArenaLayout {
 public:
  size_t take(size_t size);
  void give_back(size_t offset, size_t size);

  // The size of the arena that all this needs.
  size_t size() const { return end_; }

 private:
  static constexpr size_t kSmall = 64;

  void remove_gap(std::map<size_t, size_t>::iterator gap);

  size_t end_ = 0;
  std::array<std::vector<size_t>, kSmall> small_gaps_;  // By size. They are never joined.
  std::map<size_t, size_t> gaps_;                       // From offset to size.
  std::set<std::pair<size_t, size_t>> gaps_by_size_;
};

// Uninitialised entries, aligned to a cache line. A large arena asks for huge pages. A stop is no error here,
// since the caller may have an answer to give.
class Arena {
 public:
  Arena(size_t size, plugin::Context context);

  double* data() const { return entries_.get(); }

  // What an arena of this size takes.
  static double bytes_for(double size);

 private:
  std::unique_ptr<double, void (*)(void*)> entries_;
};

}  // namespace mrf::core
