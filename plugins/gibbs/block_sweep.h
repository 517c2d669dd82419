// Draws each block of a schedule exactly, from its distribution given all other variables.
//
// Eliminating a block's variables in turn leaves each one's conditional given its separator. Drawing from those in
// reverse gives an exact draw of the block; multiplying them in reverse gives its marginals, which vary less than the
// draw does and so are recorded in its place.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/random.h"
#include "plugins/gibbs/schedule.h"
#include "plugins/gibbs/tempered_tables.h"

namespace mrf::gibbs {

// One thread's room for one block.
struct BlockScratch {
  BlockScratch(const Graph& graph, std::span<const Schedule> schedules);

  std::vector<double> entries;
  std::vector<double> upward;    // For each row: its sum.
  std::vector<double> downward;  // For each row: its probability.
  std::vector<double> column_sums;
};

struct BlockSweep {
  const Graph& graph;
  const Schedule& schedule;
  const TemperedTables& tempered;
  const int32_t* evidence;
  BlockScratch& scratch;

  // Adds to the `marginals` of unobserved variables and to the `counts` of factors with a scope, where not null.
  void draw(int32_t* assignment, core::Random& random, double* marginals = nullptr, double* counts = nullptr) const;

  // Moves each block to its best assignment given the rest.
  void maximise(int32_t* assignment) const;

  // By state: the log of its probability given the variables outside its block. Nothing underflows.
  void log_marginals(const int32_t* assignment, double* logs) const;
};

}  // namespace mrf::gibbs
