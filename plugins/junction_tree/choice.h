// Chooses the states of the variables that a node eliminated, given the states of those in its scope.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/elimination/axis.h"
#include "mrf/plugin/graph.hpp"

namespace mrf::junction_tree {

// A number from 0 up to 1 that depends on nothing but its arguments. So a sample is the same in whichever batch, and on
// whichever thread, it is drawn.
inline double uniform_at(uint64_t seed, uint64_t sample, uint64_t draw) {
  // Each round is a step of Steele, Lea and Flood's SplitMix64.
  uint64_t bits = 0;
  for (const uint64_t word : {seed, sample, draw}) {
    bits += (word + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    bits ^= bits >> 31;
  }
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

// The tables of a node's children.
struct ChildTables {
  const double* left;
  const double* right;
  bool logs;
};

class Backpointers {
 public:
  // A node's variables, and the axis of each. Returns the number of its choice.
  uint32_t add(Scope variables, std::span<const core::Axis> axes);

  void choose_best(uint32_t choice, ChildTables tables, int32_t* assignment) const;

  // In proportion to the product of the tables, by `uniform`, which is from 0 up to 1.
  void draw(uint32_t choice, ChildTables tables, double uniform, int32_t* assignment) const;

  size_t bytes() const { return members_.capacity() * sizeof(Member) + choices_.capacity() * sizeof(Choice); }

 private:
  struct Member {
    uint32_t variable;
    int32_t states;
    size_t left_stride;
    size_t right_stride;
  };

  // Its members are the given variables and then the chosen ones.
  struct Choice {
    size_t start;
    uint32_t given;
    uint32_t chosen;
  };

  template <class Visit>
  void scan(const Choice& choice, ChildTables tables, int32_t* assignment, const Visit& visit) const;

  std::vector<Member> members_;
  std::vector<Choice> choices_;
};

}  // namespace mrf::junction_tree
