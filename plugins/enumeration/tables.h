// A query's tables, gathered into the groups of an assignment tree.
#pragma once

#include <cstdint>
#include <vector>

#include "core/aligned.h"
#include "plugins/enumeration/assignment_tree.h"

namespace mrf::enumeration {

// The measure of an assignment is exp(offset), times its entry of `allowed`, times one entry of each group.
struct Factors {
  core::Aligned<double> rows;
  core::Aligned<double> allowed;  // Over the block: one, or zero against the evidence.
  double offset = 0;
};

struct Tables {
  explicit Tables(const AssignmentTree& tree);

  void fill(const AssignmentTree& tree, const mrf_query& query);

  // Sums an array by entry into the groups' rows, under the evidence that `fill` was given.
  void gather(const AssignmentTree& tree, const double* by_entry, std::span<double> rows) const;

  // Fills `scaled` from `logs`, so that an assignment takes a product rather than an exp. It declines if a product
  // could underflow, or if there are about as many entries to convert as assignments.
  bool scale(const AssignmentTree& tree);

  Factors logs;
  Factors scaled;                 // Only the groups as wide as a block are there, each with a greatest entry of 1.
  std::vector<int32_t> evidence;  // With state 0 for a variable that has no other.
};

// Calls body(position in the groups' rows, position in the term's output) for every entry that the term touches.
template <class Body>
void for_each_entry(const Term& term, const int32_t* evidence, const Body& body) {
  const size_t start = term.start + Group::offset_of(term.fixed, evidence);
  size_t position = term.group->start;
  for (const uint32_t row : *term.rows) {
    for (const uint32_t column : *term.columns) body(position++, start + row + column);
  }
}

}  // namespace mrf::enumeration
